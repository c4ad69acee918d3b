package json5

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	decimalDigits = "0123456789"
	hexDigits     = "0123456789abcdefABCDEF"
)

func startsIdentifier(r rune) bool {
	return r == '$' || r == '_' || unicode.IsLetter(r) || unicode.Is(unicode.Nl, r)
}

func continuesIdentifier(r rune) bool {
	return startsIdentifier(r) || r == '\u200c' || r == '\u200d' || unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc)
}

func (p *parser) identifier() (string, error) {
	var name strings.Builder
	for fits := startsIdentifier; ; fits = continuesIdentifier {
		start := p.at
		r := p.next()
		if r == '\\' && p.accept("u") {
			var err error
			if r, err = p.hexRune(4); err != nil {
				return "", err
			}
		}
		if !fits(r) {
			p.at = start
			break
		}
		name.WriteRune(r)
	}
	if name.Len() == 0 {
		return "", p.expected("a key or }")
	}
	return name.String(), nil
}

func (p *parser) quoted() (string, error) {
	start := p.at
	quote := p.next()
	var text strings.Builder
	for {
		switch r := p.next(); r {
		case quote:
			return text.String(), nil
		case endOfInput, '\n', '\r':
			return "", failAt(start, "this string is not closed on its line")
		case '\\':
			if err := p.escape(&text); err != nil {
				return "", err
			}
		default:
			text.WriteRune(r)
		}
	}
}

func (p *parser) escape(text *strings.Builder) error {
	start := p.at - 1
	r := p.next()
	var err error
	switch simple := strings.IndexRune("bfnrtv", r); {
	case isLineEnd(r):
		if r == '\r' {
			p.accept("\n")
		}
		return nil
	case simple >= 0:
		r = rune("\b\f\n\r\t\v"[simple])
	case r == '0' && !strings.ContainsRune(decimalDigits, p.peek()):
		r = 0
	case r >= '0' && r <= '9':
		err = failAt(start, `\%c is no escape; write a backslash as \\`, r)
	case r == 'x':
		r, err = p.hexRune(2)
	case r == 'u':
		r, err = p.unicodeEscape()
	}
	text.WriteRune(r)
	return err
}

func (p *parser) unicodeEscape() (rune, error) {
	high, err := p.hexRune(4)
	if afterHigh := p.at; err == nil && utf16.IsSurrogate(high) && p.accept(`\u`) {
		low, err := p.hexRune(4)
		if pair := utf16.DecodeRune(high, low); err != nil || pair != unicode.ReplacementChar {
			return pair, err
		}
		p.at = afterHigh
	}
	return high, err
}

func (p *parser) hexRune(digits int) (rune, error) {
	end := min(p.at+digits, len(p.source))
	code, err := strconv.ParseUint(string(p.source[p.at:end]), 16, 16)
	if err != nil || end-p.at < digits {
		return 0, failAt(p.at-2, `this escape needs %d hex digits; write a backslash as \\`, digits)
	}
	p.at = end
	return rune(code), nil
}

func (p *parser) run(of string) int {
	start := p.at
	for strings.ContainsRune(of, p.peek()) {
		p.at++
	}
	return p.at - start
}

func (p *parser) number() (float64, error) {
	sign := 1.0
	if p.accept("-") {
		sign = -1
	} else {
		p.accept("+")
	}
	start, exponent := p.at, ""
	switch {
	case p.accept("Infinity"):
		return math.Inf(int(sign)), nil
	case p.accept("NaN"):
		return math.NaN(), nil
	case p.accept("0x") || p.accept("0X"):
		if p.run(hexDigits) == 0 {
			return 0, p.expected("hex digits")
		}
		exponent = "p0" // ParseFloat reads hex only with one
	default:
		if err := p.decimal(); err != nil {
			return 0, err
		}
	}
	// The syntax is checked, and a value out of range becomes infinity, as in JavaScript.
	value, _ := strconv.ParseFloat(string(p.source[start:p.at])+exponent, 64)
	return sign * value, nil
}

func (p *parser) decimal() error {
	start := p.at
	digits := p.run(decimalDigits)
	if digits > 1 && p.source[start] == '0' {
		return failAt(start, "a number may not begin with 0")
	}
	if p.accept(".") {
		digits += p.run(decimalDigits)
	}
	if digits == 0 {
		p.at = start
		return p.expected("a value (text needs quotes)")
	}
	if p.accept("e") || p.accept("E") {
		_ = p.accept("+") || p.accept("-")
		if p.run(decimalDigits) == 0 {
			return p.expected("an exponent")
		}
	}
	return nil
}
