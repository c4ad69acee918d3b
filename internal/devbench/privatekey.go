package devbench

import "bytes"

// keyHeadSize leaves room for a chain of certificates before the key.
const keyHeadSize = 32 << 10

// isPrivateKey reports whether text, the start of a file, is a key file under whatever name.
// Source code that has a key in a string is not one.
func isPrivateKey(text []byte) bool {
	text = bytes.TrimSpace(text[:min(len(text), keyHeadSize)])
	if hasPrefix(text, "{") {
		return isJSONKey(text)
	}
	for line := range bytes.Lines(text) {
		line = bytes.TrimRight(line, " \t\r\n")
		switch {
		case hasPrefix(line, "-----BEGIN ") || hasPrefix(line, "---- BEGIN "):
			if bytes.Contains(line, []byte("PRIVATE KEY")) || bytes.Contains(line, []byte("OpenVPN Static key")) {
				return true
			}
		case hasPrefix(line, "PuTTY-User-Key-File-") || hasPrefix(line, "AGE-SECRET-KEY-1"):
			return true
		case !mayPrecedeKey(line):
			return false
		}
	}
	return false
}

// isJSONKey finds a cloud service account.
func isJSONKey(text []byte) bool {
	_, value, found := bytes.Cut(text, []byte(`"private_key"`))
	return found && hasPrefix(bytes.TrimLeft(value, ": \t\r\n"), `"-----BEGIN `)
}

// mayPrecedeKey accepts what tools write above a key: other PEM blocks, attributes and comments.
func mayPrecedeKey(line []byte) bool {
	if len(line) == 0 || bytes.IndexByte([]byte("# \t-"), line[0]) >= 0 {
		return true
	}
	for _, label := range []string{"Bag Attributes", "Key Attributes", "subject=", "issuer=", "RSA Private-Key"} {
		if hasPrefix(line, label) {
			return true
		}
	}
	firstWord, _, several := bytes.Cut(line, []byte(" "))
	return !several || bytes.HasSuffix(firstWord, []byte(":"))
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
