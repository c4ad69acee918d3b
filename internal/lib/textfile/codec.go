package textfile

import "golang.org/x/text/encoding"

// Codec is for a caller that edits a file in its own encoding. It passes a byte-order mark through.
func (e Encoding) Codec() encoding.Encoding {
	if e.codec == nil {
		return encoding.Nop
	}
	return e.codec
}
