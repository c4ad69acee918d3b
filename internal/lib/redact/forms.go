package redact

import (
	"iter"
	"slices"
	"strings"
)

// tokenForm is a prefix, and the least length of the rest, which is letters, digits and the characters in also.
// It is a table and no regular expressions, which would take longer to compile than Spoor takes to start.
type tokenForm struct {
	prefixes string
	least    int
	also     string
}

var tokenForms = []tokenForm{
	{"ghp_ gho_ ghu_ ghs_ ghr_", 30, ""}, {"github_pat_", 40, "_"}, // GitHub
	{"glpat- gldt- glrt- glptt-", 20, "_-."},                                                 // GitLab
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", 20, "-"}, {"hooks.slack.com/services/", 40, "/"}, // Slack
	{"sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- nvapi-", 32, "_-"}, {"sk- gsk_ xai- pplx- hf_ r8_", 32, ""}, // model services
	{"sk_live_ rk_live_ sk_test_ whsec_", 20, ""},             // Stripe
	{"AKIA ASIA", 16, ""}, {"LTAI", 20, ""}, {"AKID", 32, ""}, // AWS, Alibaba, Tencent
	{"AIza", 35, "_-"}, {"GOCSPX-", 24, "_-"}, {"ya29.", 40, "_-."}, {"y0_ AQVN", 35, "_-"}, // Google, Yandex
	{"npm_", 36, ""}, {"pypi-AgE", 40, "_-"}, {"dckr_pat_", 24, "_-"}, // registries
	{"SG.", 60, "_-."}, {"shpat_ shpss_ dop_v1_ dapi sbp_ lin_api_ ntn_", 32, ""}, {"hvs. glsa_ glc_ tskey- ATATT3 sntrys_", 32, "_-="},
	{"AGE-SECRET-KEY-1", 40, ""},
	{"eyJhbGci eyJ0eXAi eyJraWQi", 60, "_-."}, // signed JSON web tokens
}

// places yields each offset of a mark in a text.
func places(text, mark string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(mark) {
			at := strings.Index(text[from:], mark)
			if from += at; at < 0 || !yield(from) {
				return
			}
		}
	}
}

func isAlphanumeric(b byte) bool { return b-'0' < 10 || (b|0x20)-'a' < 26 }

// runEnd returns where the letters, digits and characters in also that begin at from end.
func runEnd(text string, from int, also string) int {
	for from < len(text) && (isAlphanumeric(text[from]) || strings.IndexByte(also, text[from]) >= 0) {
		from++
	}
	return from
}

// startsWord takes an escape, such as \n, %3D or a terminal's colour, for the end of the word before.
func startsWord(text string, at int) bool {
	return at == 0 || !isAlphanumeric(text[at-1]) || at > 1 && text[at-2] == '\\' || at > 2 && text[at-3] == '%' ||
		text[at-1] == 'm' && strings.Contains(text[max(0, at-12):at], "[")
}

func tokens(text string) (found occurrences) {
	for _, form := range tokenForms {
		for prefix := range strings.FieldsSeq(form.prefixes) {
			end := 0
			for at := range places(text, prefix) {
				if at < end || !startsWord(text, at) {
					continue
				}
				end = runEnd(text, at+len(prefix), form.also)
				if rest := strings.TrimRight(text[at+len(prefix):end], "."); form.holds(text[:at], prefix, rest) {
					found = append(found, occurrence{start: at, end: at + len(prefix) + len(rest)})
				}
			}
		}
	}
	return found
}

func (f tokenForm) holds(before, prefix, rest string) bool {
	if runEnd(prefix, 0, "") == len(prefix) && len(prefix) < 6 { // so few letters occur by chance, in names and in base64
		exact := len(rest) <= f.least+4 && !strings.HasSuffix(before, "/") && !strings.HasSuffix(before, "+")
		return len(rest) >= f.least && exact && (strings.ContainsAny(rest, "0123456789") || rest == strings.ToUpper(rest))
	}
	return len(rest) >= f.least && strings.Trim(rest, "xX-_") != "" // x's are a placeholder
}

// maxAddressBytes is how much of a URL is looked at.
const maxAddressBytes = 600

var placeholders = strings.Fields("password passwd pass pwd secret token key apikey api_key changeme example test user username bar")

// passwords finds those in URLs, but for placeholders and templates.
func passwords(text string) (found occurrences) {
	for _, slashes := range []string{"://", `:\/\/`} {
		for at := range places(text, slashes) {
			start := at + len(slashes)
			address := text[start:min(len(text), start+maxAddressBytes)]
			if end := strings.IndexAny(address, " \t\r\n\"'`"); end >= 0 {
				address = address[:end]
			}
			for from, password := range passwordsIn(address) {
				if len(password) >= 4 && !isPlaceholder(password) {
					found = append(found, occurrence{start: start + from, end: start + from + len(password)})
				}
			}
		}
	}
	return found
}

// passwordsIn yields the offset and text of the password before an address's @, and of those in its query.
func passwordsIn(address string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		user, rest, _ := strings.Cut(address, ":")
		if at := strings.IndexByte(rest, '@'); at >= 0 && !strings.ContainsAny(user, `/\?#,[`) && !beginsWithPort(rest) {
			host := rest[at:]
			if end := strings.IndexAny(host, `/\?#,`); end >= 0 {
				host = host[:end]
			}
			if password := rest[:at+strings.LastIndexByte(host, '@')]; password != user && !strings.Contains(password, ":/") && !yield(len(user)+1, password) {
				return
			}
		}
		for _, key := range []string{"?password=", "&password=", ";password="} {
			if at := strings.Index(address, key); at >= 0 {
				value := address[at+len(key):]
				if end := strings.IndexAny(value, `&;#\)`); end >= 0 {
					value = value[:end]
				}
				if !yield(at+len(key), value) {
					return
				}
			}
		}
	}
}

// beginsWithPort spots a host's port, or a template for one, so that a later @ is a part of the path or the query.
func beginsWithPort(text string) bool {
	end := strings.IndexAny(text, `/\?,`)
	return end >= 0 && (strings.Trim(text[:end], "0123456789") == "" || isPlaceholder(text[:end]) || text[0] == '%' && end == 2)
}

func isEnclosed(word string) bool {
	return strings.Contains(word, "{") && strings.Contains(word, "}") || strings.IndexByte("<[", word[0]) >= 0 && strings.ContainsAny(word, ">]")
}

func isPlaceholder(password string) bool {
	word := strings.ToLower(password)
	for _, prefix := range []string{"your", "my", "db", "-", "_"} {
		word = strings.TrimPrefix(word, prefix)
	}
	return slices.Contains(placeholders, word) || strings.Trim(word, "x*.") == "" || strings.Contains(word, Mark) || isEnclosed(word) ||
		word[0] == '$' && !strings.ContainsAny(word, "0123456789!#%*") || strings.HasPrefix(word, "%(") || word[0] == '%' && word[len(word)-1] == '%'
}
