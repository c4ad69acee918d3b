package textfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	traditional = "主力模型設定在這個檔案裡面，請不要修改其他的內容"
	simplified  = "主力模型设置在这个文件里面，请不要修改其他的内容"
	inRussian   = "Основная модель задана в этом файле, не меняйте остальное"
	inJapanese  = "モデルはこのファイルで設定します"
	inFrench    = "Le modèle préféré est défini ici, à côté"
)

func encode(t *testing.T, name, text string) string {
	t.Helper()
	setting, err := ParseSetting(name)
	if err != nil {
		t.Fatal(err)
	}
	raw, err := setting.codec.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

// decode returns the lines of raw; of a line that comes in pieces, the first piece.
func decode(t *testing.T, raw, settingName string) ([]string, Encoding, error) {
	t.Helper()
	setting, err := ParseSetting(settingName)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	var hashed bytes.Buffer
	s := NewScanner(setting)
	s.Reset(strings.NewReader(raw), int64(len(raw)), &hashed)
	for s.Scan() {
		for number, line := range s.Block().Lines() {
			if !s.Block().Resumes {
				lines = append(lines, string(line))
			}
			if number != len(lines) || !utf8.Valid(line) {
				t.Fatalf("line %d came as number %d: %.80q", len(lines), number, line)
			}
		}
	}
	if s.Err() == nil && hashed.String() != raw {
		t.Fatal("the raw writer did not get the file's bytes")
	}
	return lines, s.Encoding(), s.Err()
}

func TestTextIsDecodedAndTheReasonGiven(t *testing.T) {
	isUTF16, _ := utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewEncoder().String(simplified)
	padding := strings.Repeat("x = 1\n", BlockSize/5)
	for _, c := range []struct {
		name, raw, setting, last, encoding string
		basis                              Basis
	}{
		{"UTF-8 with a mark and CRLF", "\uFEFF" + traditional + "\r\n", "", traditional, "UTF-8", Marked},
		{"lone CR", "a\rb\r", "", "b", "UTF-8", ValidUTF8},
		{"UTF-16 with a mark", encode(t, "utf-16be", "\uFEFFa\r\n"+inRussian), "gbk", inRussian, utf16BE, Marked},
		{"UTF-16 without one", encode(t, "utf-16le", "a = 1\nb = 2\n"), "", "b = 2", utf16LE, Guessed},
		{"UTF-32", isUTF16, "", simplified, "UTF-32LE", Marked},
		{"Big5", encode(t, "big5", traditional), "", traditional, "Big5", Guessed},
		{"GBK", encode(t, "gbk", simplified), "", simplified, "GBK", Guessed},
		{"CP1251", encode(t, "cp1251", strings.Repeat(inRussian+"\n", 40)), "", inRussian, "CP1251", Guessed},
		{"one comment", encode(t, "gbk", "x = 1\n# "+simplified), "", "# " + simplified, "GBK", Guessed},
		{"GBK after a block of ASCII", padding + encode(t, "gbk", simplified), "", simplified, "GBK", Guessed},
		{"the setting", encode(t, "koi8-r", inRussian), "KOI8_R", inRussian, "KOI8-R", Configured},
		{"UTF-8 before the setting", inRussian, "cp1251", inRussian, "UTF-8", ValidUTF8},
		{"the setting before a guess", encode(t, "gbk", "é"), "latin-1", "¨¦", "CP1252", Configured},
		{"UTF-16 by the setting", encode(t, "utf-16be", simplified+"\n"), "utf-16be", simplified, utf16BE, Configured},
		{"a stray byte, with UTF-8 as the setting", "\xE9\n" + inRussian, "utf-8", inRussian, "UTF-8", Configured},
		{"a stray byte in a later block", "é\n" + padding + "\xE9", "", "\uFFFD", "UTF-8", DamagedUTF8},
		{"GBK that starts at the edge of a block", strings.Repeat("\n", BlockSize-1) + encode(t, "gbk", "模"+simplified), "", "模" + simplified, "GBK", Guessed},
		{"KOI8-R", encode(t, "koi8-r", inRussian), "", inRussian, "KOI8-R", Guessed},
		{"Shift_JIS", encode(t, "sjis", inJapanese), "", inJapanese, "Shift_JIS", Guessed},
		{"Latin-1", encode(t, "latin-1", inFrench), "", inFrench, "CP1252", Guessed},
		{"no guess", "x = 1\n\x81\xFF\x90\xFF\x8D", "", "\uFFFD", "", Unknown},
	} {
		t.Run(c.name, func(t *testing.T) {
			lines, got, err := decode(t, c.raw, c.setting)
			if err != nil || lines[len(lines)-1] != c.last || got.Name != c.encoding || got.Basis != c.basis {
				t.Errorf("got %q as %s (%d), %v", lines[max(0, len(lines)-1):], got.Name, got.Basis, err)
			}
		})
	}
}

func TestDecodeHonoursOnlyAByteOrderMark(t *testing.T) {
	for raw, want := range map[string]string{
		"": "", "a": "a", "\uFEFFé\r\n": "é\r\n", "\xFF\xFE\xE9\x00": "é", "\xFE\xFF\x00\xE9": "é", "caf\xE9": "caf\xE9", "\uFEFF\xE9": "\xE9",
	} {
		if got := string(Decode([]byte(raw))); got != want {
			t.Errorf("%q gave %q", raw, got)
		}
	}
}

func TestACharacterAcrossAnyEdgeIsStillUTF8(t *testing.T) {
	for _, edge := range []int{sniffSize, headSize, 64 << 10, BlockSize} {
		raw := strings.Repeat("a\n", edge/2-1) + "a模\nend"
		lines, got, err := decode(t, raw, "")
		if err != nil || got.Note() != "" || strings.Join(lines, "\n") != raw {
			t.Errorf("at %d: %q, %v", edge, got.Note(), err)
		}
	}
}

func TestAVeryLongLineKeepsTheNumbersAfterIt(t *testing.T) {
	lines, got, err := decode(t, "first\n"+strings.Repeat("模", BlockSize)+"\nlast", "")
	if err != nil || got.Note() != "" || len(lines) != 3 || lines[2] != "last" {
		t.Errorf("%d lines, %q, %v", len(lines), got.Note(), err)
	}
}

func TestAShortBinaryIsNotTakenForUTF16(t *testing.T) {
	_, _, err := decode(t, "\x00\x01\x02\x03", "")
	if _, binary := errors.AsType[*BinaryError](err); !binary {
		t.Errorf("got %v", err)
	}
}

func TestABinaryGivesItsTypeAndIsNotDecoded(t *testing.T) {
	for raw, want := range map[string]string{
		"\x89PNG\r\n\x1A\n\x00\x00\x00\x0D\xFF":    "image/png",
		"\x1F\x8B\x08\x00\xDC\xDC\x41\x42\x43\x44": "application/x-gzip",
	} {
		for _, setting := range []string{"", "gbk", "utf-16le"} {
			lines, got, err := decode(t, raw, setting)
			if binary, ok := errors.AsType[*BinaryError](err); !ok || binary.Type != want || lines != nil || got.Note() != "" {
				t.Errorf("%s with %q: got %q, %q, %v", want, setting, lines, got.Note(), err)
			}
		}
	}
}

type failingFile struct{}

func (failingFile) ReadAt([]byte, int64) (int, error) { return 0, iotest.ErrTimeout }

func TestAReadErrorIsReported(t *testing.T) {
	s := NewScanner(Encoding{})
	if s.Reset(failingFile{}, 10, io.Discard); s.Scan() || !errors.Is(s.Err(), iotest.ErrTimeout) {
		t.Errorf("got %v", s.Err())
	}
}

func TestAnUnknownSettingIsRefusedWithExamples(t *testing.T) {
	if _, err := ParseSetting("klingon"); err == nil || !strings.Contains(err.Error(), "big5") {
		t.Errorf("got %v", err)
	}
}

// Whatever the bytes, lines are valid UTF-8 and numbered in order, and without a note or a mark they are the file's own.
func FuzzNothingIsMisreadSilently(f *testing.F) {
	settings := []string{"", "gbk", "big5", "cp1251", "utf-16le", "sjis"}
	for i, seed := range []string{"a\r\nb", "\xFF\xFEa\x00\n\x00", "\xD6\xF7\xC1\xA6\xC4\xA3\xD0\xCD", "\xEF\xBB\xBF\xFF", "a\rb\r", "模\xE6"} {
		f.Add(seed, uint8(i))
	}
	f.Fuzz(func(t *testing.T, raw string, choice uint8) {
		lines, got, err := decode(t, raw, settings[int(choice)%len(settings)])
		if err != nil || got.Note() != "" || got.Basis == Marked || len(raw) >= BlockSize {
			return
		}
		isEnd := func(r rune) bool { return r == '\r' || r == '\n' }
		if !slices.Equal(strings.FieldsFunc(strings.Join(lines, "\n"), isEnd), strings.FieldsFunc(raw, isEnd)) {
			t.Errorf("%q was read as %q without a note", raw, lines)
		}
	})
}
