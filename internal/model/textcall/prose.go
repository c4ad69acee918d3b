package textcall

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// proseWindow is how much of the text next to a call is read to judge it.
const proseWindow = 400

// Words by which a model says that it is about to act, and words by which it shows or quotes something.
var (
	acting = lazyPattern(`(?i)\b(let me|let['’]s|let us|(i|we)['’]ll|(i|we|this) will|(i|we) (need|should|must|have to|can use)|going to|moment|` +
		`calling|reading|searching|checking|looking|listing|opening|sure|okay|ok|certainly)\b|` +
		`让我|我来|我将|我会|我需要|我先|我要|稍等|正在|好的|давай|сейчас|прочита|прочту|посмотр|поищ|провер|откро|вызову|мне нужно|секунд|минут`)
	showing = lazyPattern(`(?i)\b(example|for instance|e\.g|looks? like|like (this|so)|such as|syntax|format|would|could|you (can|may|send|write|call)|` +
		`says|reads:|writes?|written|emits?|quoted?|never|don['’]t|do not|won['’]t|will not)\b|\b(contains|holds|has)( this\w*)?:|\.\w+:\d+|` +
		`例如|比如|示例|例子|格式|写着|内容是|内容如下|пример|выгляд|формат|написано|содержит`)
	// introducing matches a sentence ending, such as "for example:", after which a call is always a quotation.
	introducing = lazyPattern(`(?i)\b((is|was|as|contains|includes|holds|has|text|string)|(example|like( this| so)?|says)[:,]?)$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// announces reports whether the prose around an unmarked call leaves no doubt that it is meant to run.
func announces(before, after string) bool {
	if !endsLine(after) {
		return false
	}
	prose := strings.TrimSpace(tail(before) + "\n" + after[:min(len(after), proseWindow)])
	return prose == "" || acting().MatchString(prose) && !showing().MatchString(prose)
}

// quotes reports whether a marked call is only shown: in quotation marks, in the middle of a sentence, or after words such as "for example:".
func quotes(before, after string) bool {
	before = tail(before)
	line := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
	if strings.HasPrefix(line, ">") || strings.Count(line, `"`)%2 == 1 || strings.HasSuffix(line, "“") || strings.HasSuffix(line, "«") {
		return true
	}
	sentence := openSentence(before)
	return sentence != "" && (introducing().MatchString(sentence) ||
		!acting().MatchString(sentence) && (showing().MatchString(sentence) || line != "" && !endsLine(after)))
}

// openSentence returns the sentence that the text leaves unfinished, if any.
func openSentence(text string) string {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	if last, _ := utf8.DecodeLastRuneInString(text); strings.ContainsRune(".!?。！？…", last) {
		return ""
	}
	for _, end := range []string{"\n", ". ", "! ", "? ", "。"} {
		if at := strings.LastIndex(text, end); at >= 0 {
			text = text[at+len(end):]
		}
	}
	return text
}

func endsLine(after string) bool {
	after = strings.TrimLeft(after, " \t\r")
	return after == "" || after[0] == '\n'
}

func tail(text string) string { return text[max(0, len(text)-proseWindow):] }
