package evidence

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/seen"
	"spoor/internal/evidence/internal/token"
)

// maxWarnings keeps a long answer's warnings readable, and its look-up short.
const maxWarnings = 20

// languageNames have the shape of a project's names, and are the languages' own.
const languageNames = " KeyError ValueError TypeError IndexError AttributeError ImportError ModuleNotFoundError RuntimeError OSError " +
	"FileNotFoundError PermissionError TimeoutError ConnectionError AssertionError NotImplementedError UnicodeDecodeError " +
	"KeyboardInterrupt StopIteration SystemExit RangeError ReferenceError SyntaxError NullPointerException IllegalArgumentException " +
	"IllegalStateException IOException setTimeout setInterval setImmediate toString NODE_ENV node_modules "

// standardModules qualify names that are the languages' own.
const standardModules = " os sys re json asyncio logging http net fmt io time context strings errors sync " +
	"fs process console Object JSON Math Promise Buffer std "

// checkAsides looks at what is no part of a claim.
// It only earns a warning, and only if it has the shape of something in the project and is found nowhere.
func (c *checker) checkAsides() {
	var fenced strings.Builder // what the answer itself defines or uses in its proposals
	for _, s := range c.sentences {
		if s.block.Kind == answer.Fence && len(s.Quotes) > 0 && !c.used[s.Quotes[0]] && !c.checkFence(s) {
			fenced.WriteString(s.Quotes[0].Text + "\n")
		}
	}
	for _, s := range c.sentences {
		for _, name := range c.namesIn(s) {
			if !strings.Contains(fenced.String(), name) && !strings.Contains(languageNames, " "+name+" ") && !c.isBuilt(name) {
				c.lookFor(name)
			}
		}
	}
}

// citedAbove returns the citations of the block that leads into a fence.
func (c *checker) citedAbove(fence *sentence) (claims []*claim) {
	above := c.within(fence, -1)
	for _, s := range above {
		if s.block == above[0].block {
			claims = append(claims, s.claims...)
		}
	}
	return claims
}

// checkDiffs holds a diff's old lines to the file that it names, or else to one that was shown. A document shows only what it cites.
func (c *checker) checkDiffs() {
	for _, s := range c.sentences {
		if s.block.Kind != answer.Fence || len(s.Quotes) == 0 || !s.Quotes[0].Diff || c.used[s.Quotes[0]] {
			continue
		}
		q, cited, files := s.Quotes[0], c.citedAbove(s), c.record.Files()
		if c.Document && cited == nil || slices.ContainsFunc(files, func(f *seen.File) bool { return c.place(q, f).runs != nil }) {
			continue
		}
		if slices.ContainsFunc(cited, func(cl *claim) bool { return cl.Commit && c.stands(q, cl, cl.End) }) {
			continue
		}
		if lead := c.sentences[max(s.index-1, 0)]; cited != nil && (len(lead.claims) > 0 || c.isFrom(q, cited[0].file)) {
			c.mismatch(q, cited[len(cited)-1])
			continue
		}
		if c.Document || !c.record.IsFile(q.Path) && !c.hasAlteredLine(q) {
			continue // it changes the asker's own code
		}
		lines := linesOf(q)
		at := max(slices.IndexFunc(lines, c.isUnseen), 0)
		c.problem(CodeQuoteMismatch, "The diff has %s, which no tool showed in %s.", code(lines[at]), clip(cmp.Or(q.Path, "that place")))
	}
}

// checkFence warns of a fence that is given as the project's code and is found nowhere. It reports whether it did.
func (c *checker) checkFence(s *sentence) bool {
	q, lead, cited := s.Quotes[0], c.sentences[max(s.index-1, 0)], c.citedAbove(s)
	presented := lead.LeadsIn || q.Path != "" && c.record.IsFile(q.Path) || cited != nil && lead.Introduces() && !c.isForeign(q, cited[0])
	if q.Diff || lead.Proposes() || !presented && !c.isProjectCode(q) {
		return false
	}
	for _, line := range linesOf(q) {
		if c.isUnseen(line) {
			c.lookFor(line)
			return true
		}
	}
	return false
}

func (c *checker) isUnseen(line string) bool { return token.HasWord(line) && !c.record.Shows(line) }

func (c *checker) hasAlteredLine(q *answer.Quote) bool {
	return slices.ContainsFunc(linesOf(q), func(line string) bool {
		return c.isUnseen(line) && c.isProjectCode(&answer.Quote{Text: line})
	})
}

// isProjectCode reports whether code has a line that was observed, or an altered copy of one.
func (c *checker) isProjectCode(q *answer.Quote) bool {
	return slices.ContainsFunc(c.record.Files(), func(f *seen.File) bool { return c.isFrom(q, f) })
}

// namesIn returns the names of several words and the called names in a sentence's asides and plain words, and its lines of code.
func (c *checker) namesIn(s *sentence) (names []string) {
	if s.block.Kind == answer.Fence {
		return nil
	}
	for _, q := range s.Quotes {
		fields := strings.Fields(q.Text)
		isCommand := len(fields) > 1 && !strings.ContainsAny(fields[0], "(=:.[{") && !strings.ContainsAny(fields[1], "(=:")
		if c.used[q] || q.Word.Denied || isCommand || c.record.Shows(q.Text) {
			continue
		}
		onSelf := strings.HasPrefix(q.Text, "self.") || strings.HasPrefix(q.Text, "this.")
		if c.isCode(q) && !s.Proposes() && (onSelf || c.isProjectCode(q)) {
			names = append(names, q.Text)
			continue
		}
		for _, word := range answer.SplitWords(q.Text) {
			names = append(names, namesOf(word, true)...)
		}
	}
	for _, word := range s.Words() {
		if !word.Denied {
			names = append(names, namesOf(word.Text, false)...)
		}
	}
	return names
}

// namesOf returns the parts of a word that could be a project's own names. In plain text, JavaScript and macOS are not.
func namesOf(word string, inSpan bool) (names []string) {
	if sortOf(word) == flag {
		return []string{word}
	}
	dotted := strings.FieldsFunc(word, func(r rune) bool { return r == '.' || r == ':' })
	if strings.ContainsAny(word, "/-") || len(dotted) == 2 && strings.Contains(standardModules, " "+dotted[0]+" ") {
		return nil
	}
	for _, name := range dotted {
		bare, called := strings.CutSuffix(name, "()")
		parts := splitName(bare)
		shaped := inSpan || strings.Contains(bare, "_") || unicode.IsLower(rune(name[0])) && len(slices.MinFunc(append(parts, name), byLength)) > 2
		if len(parts) > 0 && !unicode.IsDigit(rune(name[0])) && (called || len(parts) > 1 && shaped) {
			names = append(names, bare)
		}
	}
	return names
}

func byLength(a, b string) int { return len(a) - len(b) }

// splitName cuts a name at underscores, dashes and where a capital follows a small letter.
func splitName(name string) []string {
	var spaced strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			spaced.WriteByte('_')
		}
		spaced.WriteRune(r)
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return r == '_' || r == '-' })
}

// isBuilt reports whether the observed code has the start of a name as a prefix, as "LAB_" is for LAB_MODEL.
func (c *checker) isBuilt(name string) bool {
	prefix, rest, _ := strings.Cut(name, "_")
	return rest != "" && prefix != "" && c.record.Shows(prefix+"_") && c.record.Matches(Finder(rest))
}

// lookFor warns of a name or a line that is neither in the observations nor known to be in the project.
func (c *checker) lookFor(text string) {
	found, lookedUp := c.InProject[text]
	if found || len(c.result.Warnings) >= maxWarnings || slices.Contains(c.result.Unseen, text) || c.record.Matches(Finder(text)) {
		return
	}
	where := "anything that a tool showed"
	if lookedUp {
		where = "the project"
	}
	c.result.Unseen = append(c.result.Unseen, text)
	c.result.Warnings = append(c.result.Warnings, fmt.Sprintf("%s is not in %s.", code(text), where))
}

// Finder returns a test of whether some text has a name, in any naming style, or a line of code, however it is spaced.
func Finder(sought string) func(text string) bool {
	parts, between := splitName(sought), `[_-]?`
	if strings.ContainsFunc(sought, func(r rune) bool { return r != '-' && !token.InWord(r) }) {
		parts, between = nil, `\s*`
		for _, t := range token.Split(sought) {
			parts = append(parts, t.Text)
		}
	}
	longest, quoted := strings.ToLower(slices.MaxFunc(append(parts, ""), byLength)), make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = strings.ReplaceAll(regexp.QuoteMeta(strings.ToLower(part)), token.Mark, "[\"'`]")
	}
	pattern, err := regexp.Compile(`(?:^|[^a-z0-9])` + strings.Join(quoted, between) + `(?:$|[^a-z0-9])`)
	return func(text string) bool {
		if text = strings.ToLower(text); err != nil || !strings.Contains(text, longest) {
			return false
		}
		for line := range strings.Lines(text) {
			if strings.Contains(line, longest) && pattern.MatchString(line) {
				return true
			}
		}
		return false
	}
}
