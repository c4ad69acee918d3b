package answer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"spoor/internal/evidence/internal/token"
)

// Word is a word or a span that could be a value or a name, such as 45, v1.2, /etc/app, --verbose or load_all().
type Word struct {
	Text   string
	InSpan bool
	// Spelled is set for a small number that is written as a word. Its Text is the digit.
	Spelled bool
	// After is the capitalised word that comes before it, in small letters.
	After string
	// AfterIs is set when "is" comes before it, Minus when a dash does, and Unit when a word or % follows.
	AfterIs, Minus, Unit bool
	// Size is 1 for a number of KB, 2 for MB and 3 for GB.
	Size int
	// Scaled is set when a unit follows that the code may count in another way, such as minutes or million.
	Scaled, Seconds bool
	// Stated is false for a word that is proposed, given as an example or denied.
	Stated, Denied bool
}

var wordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{1,3}(?: \d{3})+\b|(?:\B--|\B[~.]*/)?\w+(?:[.:/-]+\w+|,\d+\b)*(?:\(\))?`)
})

// numberWords has the words for each digit. Those for one are mostly articles and pronouns.
var numberWords = [...]string{
	"zero ноль", "", "two twice 兩 两 два две двух", "three 三 три трёх трех", "four 四 четыре четырёх", "five 五 пять пяти",
	"six 六 шесть", "seven 七 семь", "eight 八 восемь", "nine 九 девять",
}

var spelledPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\w\p{Cyrillic}-]+|[第一二兩两三四五六七八九十百千]+`)
})

// SplitWords returns what would be the Words of any text.
func SplitWords(text string) []string { return wordPattern().FindAllString(text, -1) }

// Words returns the sentence's words outside its spans and citations, except those of small letters alone.
func (s *Sentence) Words() (found []Word) {
	text, at, done := string(s.plain()), s.start, 0
	for _, match := range wordPattern().FindAllStringIndex(text, -1) {
		word := text[match[0]:match[1]]
		at, done = at+utf8.RuneCountInString(text[done:match[0]]), match[0]
		if strings.Trim(word[1:], "abcdefghijklmnopqrstuvwxyz") != "" || isDigit(rune(word[0])) {
			found = append(found, s.wordAt(word, at, at+len(word)))
		}
	}
	at, done = s.start, 0
	for _, match := range spelledPattern().FindAllStringIndex(text, -1) {
		at, done = at+utf8.RuneCountInString(text[done:match[0]]), match[0]
		// One that opens its sentence counts what the sentence is about: "Two limits apply".
		if digit := slices.IndexFunc(numberWords[:], func(list string) bool { return among(text[match[0]:match[1]], list) }); digit >= 0 && done > 0 {
			word := s.wordAt(strconv.Itoa(digit), at, at)
			word.Spelled = true
			found = append(found, word)
		}
	}
	return found
}

func (s *Sentence) wordAt(text string, start, end int) Word {
	from := start
	for from > max(s.start, start-4*maxGap) && !(cursor{s.text, from - 1}).on(",;|\n") {
		from--
	}
	clause, next := s.text[from:start], cursor{s.text, end}.skipSpace()
	before, last := words(clause), ""
	if fields := strings.Fields(string(clause)); len(fields) > 0 {
		last = fields[len(fields)-1]
	}
	for len(before) > 1 && among(before[len(before)-1], "currently now still") {
		before = before[:len(before)-1]
	}
	denied := slices.ContainsFunc(before[max(len(before)-3, 0):], func(word string) bool { return among(word, denialWords) })
	denied = denied && !hasWord(clause, "than exceed 超 больше более меньше менее дольше чаще выше ниже") // "no more than 5" states the 5
	after := strings.ToLower(last)
	if after == last || strings.HasSuffix(last, ":") {
		after = ""
	}
	unit := append(words(append([]rune(strings.TrimLeft(text, "0123456789.,_- ")), s.text[end:min(end+12, len(s.text))]...)), "")[0]
	return Word{
		Size: 1 + slices.IndexFunc([]string{"kb kib кб", "mb mib мб", "gb gib гб"}, func(list string) bool { return among(unit, list) }),
		Scaled: among(unit, "s m h d w k b ms hr hrs с мс ч 毫 秒 分 小 個 个 天 日 周 週 万 萬 千 字") || slices.ContainsFunc(
			strings.Fields("nano micro milli sec min hour day week byte bit kilo mega giga thousand billion милли сек мин час дн день сут недел байт тыс млн"),
			func(stem string) bool { return strings.HasPrefix(unit, stem) }),
		Seconds: unit == "秒" || strings.HasPrefix(unit, "sec") || strings.HasPrefix(unit, "сек"),
		Text:    text, Denied: denied, Stated: !denied && !advises(clause), Unit: token.HasWord(string(next.peek(0))) || next.on("%"),
		After: after, Minus: strings.HasSuffix(last, "-") || among(last, "− minus negative минус") || strings.HasPrefix(text, "-"),
		AfterIs: last == "—" || len(before) > 0 && among(before[len(before)-1], "is are 是 為 为 равно равен равна это"),
	}
}

// denialWords show that what follows them is absent, or was only looked for.
const denialWords = "no not t never nor without lacks rather instead searched searching 沒 没 無 无 不 未 非 搜 нет не ни без вместо искал"

// Advice is told by a phrase anywhere, or by a verb that opens its clause or follows a word such as "to".
// Single words would not do: "the lower limit" and 请求 state facts.
const (
	advicePhrases = "you can|you could|you may|you might|you need|you want|if you|yourself|should|would|consider|suggest|suggested|recommend|" +
		"example|e g|such as|unlike|raising|increasing|lowering|changing|" +
		"可 以|可 改|建 議|建 议|改 成|改 為|改 为|改 到|調 到|调 到|調 大|调 大|調 小|调 小|調 高|调 高|例 如|比 如|請 把|请 把|請 將|请 将|即 可|" +
		"можно|можете|например|попробуйте|увеличьте|увеличить|уменьшите|уменьшить|измените|изменить|замените|поставьте|добавьте|укажите|задайте"
	adviceVerbs = "try fix patch change replace raise increase lower reduce bump add set use run pass"
)

func advises(text []rune) bool {
	all := words(text)
	for i, word := range all {
		if among(word, adviceVerbs) && (i == 0 || among(all[i-1], "to then so just please or and can could possible")) {
			return true
		}
	}
	spaced := " " + strings.Join(all, " ") + " "
	if strings.Contains(spaced, " can see ") || strings.Contains(spaced, " 看 到 ") || strings.Contains(spaced, "видеть ") {
		return false
	}
	return slices.ContainsFunc(strings.Split(advicePhrases, "|"), func(phrase string) bool { return strings.Contains(spaced, " "+phrase+" ") })
}

// Advises reports whether the sentence is advice or an example. Proposes also takes a condition.
func (s *Sentence) Advises() bool {
	return slices.ContainsFunc(strings.FieldsFunc(string(s.text[s.start:s.end]), func(r rune) bool { return strings.ContainsRune(",;:—", r) }),
		func(clause string) bool { return advises([]rune(clause)) })
}

// Proposes reports whether the sentence speaks of what could be.
func (s *Sentence) Proposes() bool {
	return s.Advises() || hasWord(s.text[s.start:s.end], "you your if when unless setting 你 您 若 果 當 当 вы если когда чтобы")
}
