package textfile

import (
	"encoding/binary"
	"unicode/utf8"
)

// isASCII runs over every byte that is searched, hence the wide steps.
func isASCII(data []byte) bool {
	const highBits = 0x8080808080808080
	word := binary.LittleEndian.Uint64
	for ; len(data) >= 64; data = data[64:] {
		if (word(data)|word(data[8:])|word(data[16:])|word(data[24:])|
			word(data[32:])|word(data[40:])|word(data[48:])|word(data[56:]))&highBits != 0 {
			return false
		}
	}
	for _, b := range data {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// wholeRunes is the length of data without a character that its end cuts short.
func wholeRunes(data []byte) int {
	for start := len(data) - 1; start >= 0 && start > len(data)-utf8.UTFMax; start-- {
		if utf8.RuneStart(data[start]) {
			if utf8.FullRune(data[start:]) {
				break
			}
			return start
		}
	}
	return len(data)
}

func validUTF8Prefix(data []byte) bool { return utf8.Valid(data[:wholeRunes(data)]) }
