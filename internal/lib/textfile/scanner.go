package textfile

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

const (
	// BlockSize is the most text that a Scanner holds, and so the longest line that it keeps whole.
	BlockSize = 256 << 10
	// pieceOverlap is shared by the pieces of a longer line, so that no short match is cut in two.
	pieceOverlap = 8 << 10
	// headSize is read first, so that little of a binary is read at all. The buffer grows past it
	// only for a larger file.
	headSize = 32 << 10
)

// Block is a run of whole lines, or one piece of a line that is longer than BlockSize.
type Block struct {
	FirstLine int
	// Text is valid UTF-8 with "\n" or "\r\n" line ends. The next Scan overwrites it.
	Text []byte
	// Resumes marks a piece of a line after its first. It overlaps the piece before.
	Resumes bool
}

// Lines yields the number and the text of each line, without its end.
func (b Block) Lines() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := b.FirstLine
		for line := range bytes.Lines(b.Text) {
			if !yield(number, bytes.TrimRight(line, "\r\n")) {
				return
			}
			number++
		}
	}
}

// LastLine is the number of the last line that the block holds, whole or in part.
func (b Block) LastLine() int {
	return b.FirstLine + bytes.Count(bytes.TrimSuffix(b.Text, newline), newline)
}

var newline = []byte{'\n'}

// Scanner reads a file block by block in fixed memory. Reset lets it serve many files.
type Scanner struct {
	setting Encoding
	buffer  []byte
	pass
}

// pass is the state of reading one file.
type pass struct {
	source io.Reader // the file, decoded once its encoding is settled
	unread []byte    // the part of the buffer that no block has used up

	encoding Encoding
	settled  bool // ASCII reads the same in every encoding, so the choice waits for other bytes
	started  bool
	drained  bool
	endsInCR bool // lines end in a lone CR, as on classic Mac OS
	inLine   bool // unread begins in the middle of a line

	linesDone int
	block     Block
	err       error
}

// NewScanner returns a Scanner that reads files which are not Unicode in the setting's encoding,
// or by a guess when setting is the zero Encoding.
func NewScanner(setting Encoding) *Scanner {
	return &Scanner{setting: setting, buffer: make([]byte, headSize)}
}

// Reset starts on the first size bytes of file. If raw is not nil, it gets the very bytes
// that the blocks are made from.
func (s *Scanner) Reset(file io.ReaderAt, size int64, raw io.Writer) {
	s.pass = pass{source: io.NewSectionReader(file, 0, size), encoding: Encoding{Name: "UTF-8"}}
	if raw != nil {
		s.source = io.TeeReader(s.source, raw)
	}
}

// Block returns what the last Scan read.
func (s *Scanner) Block() Block { return s.block }

// Encoding is how the blocks so far were read.
func (s *Scanner) Encoding() Encoding { return s.encoding }

// Err is why Scan stopped before the end: a read error, a *BinaryError or ErrUndecodable.
func (s *Scanner) Err() error { return s.err }

// Scan reads the next block and reports whether there is one.
func (s *Scanner) Scan() bool {
	first := !s.started
	if first {
		s.start()
	}
	s.fill(BlockSize)
	if s.err == nil && !s.settled {
		s.detect()
	}
	if s.err != nil || len(s.unread) == 0 {
		return false
	}
	if first {
		s.endsInCR = s.hasOnlyCR()
	}
	if s.endsInCR {
		s.replaceLoneCR()
	}
	s.block = Block{FirstLine: s.linesDone + 1, Resumes: s.inLine}
	s.block.Text = s.repair(s.cut())
	if !s.drained || len(s.unread) > 0 {
		s.linesDone += bytes.Count(s.block.Text, newline)
	}
	return true
}

func (s *Scanner) start() {
	s.started = true
	s.fill(headSize)
	if s.err != nil {
		return
	}
	found, skip, err := sniff(s.unread, s.setting)
	s.unread, s.err = s.unread[skip:], err
	if found.Name != "" {
		s.settle(found)
	}
}

// fill reads until there are want unread bytes, or no more.
func (s *Scanner) fill(want int) {
	if s.drained || s.err != nil {
		return
	}
	if len(s.buffer) < want {
		s.buffer = make([]byte, want)
	}
	kept := copy(s.buffer, s.unread)
	n, err := io.ReadFull(s.source, s.buffer[kept:want])
	s.unread = s.buffer[:kept+n]
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		s.drained = true
	} else {
		s.err = err
	}
}

// detect settles the encoding of a file without a byte-order mark, if the next block is not all ASCII.
func (s *Scanner) detect() {
	end, _ := s.blockEnd()
	switch text := s.unread[:end]; {
	case isASCII(text):
		return
	case utf8.Valid(text):
		s.settle(Encoding{Name: "UTF-8"})
	case s.setting.Basis == Configured && !s.setting.isUTF16():
		s.settle(s.setting)
	default:
		s.settle(guess(sampleOf(s.unread)))
	}
	s.fill(BlockSize)
}

// settle fixes the encoding, and sends the unread bytes through its decoder again.
func (s *Scanner) settle(found Encoding) {
	s.encoding, s.settled = found, true
	if found.codec != nil {
		raw := io.MultiReader(bytes.NewReader(bytes.Clone(s.unread)), s.source)
		s.source = transform.NewReader(raw, found.codec.NewDecoder())
		s.unread, s.drained = nil, false
	}
}

// hasOnlyCR leaves a CR alone in a file that also has LF, where grep and compilers do not count it.
func (s *Scanner) hasOnlyCR() bool {
	text := s.unread
	if !s.drained {
		text = text[:len(text)-1]
	}
	return bytes.IndexByte(s.unread, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0
}

func (s *Scanner) replaceLoneCR() {
	last := len(s.unread) - 1
	for i, b := range s.unread {
		if b == '\r' && (i < last && s.unread[i+1] != '\n' || i == last && s.drained) {
			s.unread[i] = '\n'
		}
	}
}

// blockEnd returns where the next block ends in the unread bytes, and whether that is inside a line.
func (s *Scanner) blockEnd() (end int, inLine bool) {
	switch {
	case s.inLine:
		end = bytes.IndexByte(s.unread, '\n') + 1
	case !s.drained:
		end = bytes.LastIndexByte(s.unread, '\n') + 1
	}
	switch {
	case end > 0:
		return end, false
	case s.drained:
		return len(s.unread), false
	}
	return wholeRunes(s.unread), true
}

// cut takes the next block from the unread bytes.
func (s *Scanner) cut() []byte {
	text := s.unread
	end, inLine := s.blockEnd()
	used := end
	if inLine {
		used = wholeRunes(text[:len(text)-pieceOverlap])
	}
	s.unread, s.inLine = text[used:], inLine
	return text[:end]
}

// repair replaces what is not valid UTF-8, and makes sure that the encoding's note says so.
func (s *Scanner) repair(text []byte) []byte {
	switch {
	case !s.settled || s.encoding.codec != nil:
		return text
	case s.encoding.Basis == Unknown:
		// What looks like UTF-8 here does so by chance.
		for i, b := range text {
			if b >= utf8.RuneSelf {
				text[i] = 0xFF
			}
		}
	case utf8.Valid(text):
		return text
	default:
		s.encoding.Basis = DamagedUTF8
	}
	return bytes.ToValidUTF8(text, replacement)
}
