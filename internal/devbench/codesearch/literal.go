package codesearch

import (
	"bytes"
	"slices"
)

func withoutComment(text []byte) []byte {
	for at := 1; at < len(text); at++ {
		if (text[at-1] == ' ' || text[at-1] == '\t') && hasAnyPrefix(text[at:], "//", "/*", "# ") {
			return text[:at]
		}
	}
	return text
}

// isShouted reports whether a name is in capitals, as constants are.
func isShouted(name []byte) bool {
	return len(name) > 2 && !slices.ContainsFunc(name, isLower)
}

func holdsLiteral(given []byte) bool {
	return holdsNumber(given) || hasAnyPrefix(bytes.TrimLeft(given, ":= \t[({"), `"`, "'", "`")
}

func startsLiteral(given []byte) bool {
	given = bytes.TrimLeft(given, ":= \t[({-")
	return len(given) > 0 && !isLetter(given[0]) && holdsLiteral(given)
}

// holdsNumber looks for a quantity. A plain zero is more often a counter's start than a setting.
func holdsNumber(given []byte) bool {
	given = withoutComment(given[:min(len(given), maxDeclarationBytes)])
	for at := 0; at < len(given); at++ {
		switch b := given[at]; {
		case b == '"' || b == '\'':
			at = closingQuote(given, at)
		case isDigit(b) && (b != '0' || skipName(given, at) > at+1) && (at == 0 || given[at-1] != '['):
			return true
		case isNameByte(b):
			at = skipName(given, at) - 1
		}
	}
	return false
}
