package answer

import (
	"net/url"
	"path"
	"slices"
	"sort"
	"strings"
)

// link is a Markdown link to a local file. Its text is text[start:target.start].
type link struct {
	start  int
	target *mention
}

func (r *prose) readLinkTargets() []link {
	var links []link
	opener := -1
	for c := (cursor{r.text, 0}); c.at < len(r.text); c.at++ {
		if c.peek(0) == '[' {
			opener = c.at
		}
		if opener < 0 || c.peek(0) != ']' || c.peek(1) != '(' {
			continue
		}
		end := c.move(2)
		for depth := 1; end.at < len(r.text) && end.peek(0) != '['; end.at++ {
			if end.peek(0) == '(' {
				depth++
			} else if end.peek(0) == ')' {
				depth--
				if depth == 0 {
					break
				}
			}
		}
		if end.peek(0) == ')' {
			if target := r.linkTarget(string(r.text[c.at+2 : end.at])); target != nil {
				r.add(target, c.at, end.at+1)
				links = append(links, link{opener, target})
			}
		}
		opener = -1
	}
	return links
}

func (r *prose) linkTarget(target string) *mention {
	target, _, _ = strings.Cut(target, ` "`)
	target = strings.TrimPrefix(strings.Trim(target, "<> "), "file://")
	if unescaped, err := url.PathUnescape(target); err == nil {
		target = unescaped
	}
	if strings.Contains(target, "://") {
		return nil
	}
	text := fold(target)
	for i := range text {
		if _, ranges, _ := (cursor{text, i}).linesAfterPath(false); ranges != nil {
			return &mention{path: string(text[:i]), likelihood: surelyFile, ranges: ranges}
		}
	}
	name, _, _ := strings.Cut(string(text), "#")
	if r.likelihood(name) < maybeFile {
		return nil
	}
	return &mention{path: name, likelihood: surelyFile}
}

// mergeLinks makes one citation of each link. The reader sees the text and follows the target,
// so the two must agree.
func (r *prose) mergeLinks(links []link) {
	merged := map[*mention]bool{}
	for _, l := range links {
		first := sort.Search(len(r.mentions), func(i int) bool { return r.mentions[i].start >= l.start })
		for _, m := range r.mentions[first:] {
			if m == l.target {
				break
			}
			if m.ranges != nil || m.likelihood == surelyFile {
				l.target.absorb(m)
				merged[m], l.target.start = true, min(l.target.start, m.start)
			}
		}
	}
	r.mentions = slices.DeleteFunc(r.mentions, func(m *mention) bool { return merged[m] })
}

func (m *mention) absorb(text *mention) {
	switch {
	case text.path == "" || hasTail(m.path, text.path):
	case m.path == "" || hasTail(text.path, m.path):
		m.path = text.path
	default:
		m.contradicted = true
	}
	switch {
	case text.ranges == nil:
	case m.ranges == nil || m.ranges[0].Start == text.ranges[0].Start && m.ranges[0].End <= text.ranges[0].End && len(m.ranges) == 1:
		m.ranges = text.ranges
	case len(text.ranges) > 1 || text.ranges[0].Start != m.ranges[0].Start:
		m.contradicted = true
	}
}

func hasTail(whole, tail string) bool {
	clean := func(name string) string { return path.Clean("/" + strings.ReplaceAll(name, `\`, "/")) }
	return strings.HasSuffix(clean(whole), clean(tail))
}
