package redact_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"spoor/internal/lib/redact"
)

// These are put together here, so that no scanner takes this file for a leak.
const (
	dummy = "Dummy0123456789dummy0123456789DUMMY0"
	row   = "MIIE" + dummy + "+/" + "0123456789abcdefghijkl"
	begin = "-----BEGIN RSA " + "PRIVATE KEY-----"
	end   = "-----END RSA " + "PRIVATE KEY-----"
)

var secretTexts = map[string]string{
	"a key in YAML":            "key: |\n  " + begin + "\n  <<" + row + ">>\n  <<Zm9vYg==>>\n  " + end + "\nimage: app\n",
	"with CRLF and headers":    begin + "\r\nProc-Type: 4,ENCRYPTED\r\n\r\n<<" + row + ">>\r\n" + end + "\r\n",
	"in one JSON string":       `{"k": "` + begin + `\n<<` + row + `>>\n<<` + row + `>>\n` + end + `\n"}`,
	"in joined strings":        `k = "` + begin + `\n" +` + "\n" + `  "<<` + row + `>>\n" +` + "\n" + `  "` + end + `"`,
	"its start, in a search":   "x509/a1/b2/c3/d4/key.go:7: " + begin + "\nx509/a1/b2/c3/d4/key.go:8: <<" + row + ">>\n",
	"its end, in a page":       "9: <<" + row + ">>\n10: <<Zm9v>>\n11: " + end + "\n12: done",
	"a password":               "DB: postgres://app:<<s3cr3t@x>>@db/app, and redis://:<<hunter2>>@cache:6379",
	"odd passwords":            `a://u:<<ab/c,d[9>>@h/x@y "a:\/\/u:<<$3cr3t9>>@h" jdbc:a://h/d?user=u&password=<<hunter2>>&ssl=1`,
	"in a log":                 "q%3D<<ghp_" + dummy + ">> \x1b[1m<<ghp_" + dummy + ">>",
	"an SSH2 key":              "  ---- BEGIN SSH2 ENCRYPTED " + "PRIVATE KEY ----\n  <<" + row + ">>\n",
	"tokens":                   `A = "<<ghp_` + dummy + `>>"; B=<<sk-ant-api03-` + dummy + `>>.`,
	"a token after an escape":  `"a\n<<glpat-` + dummy + `>>"`,
	"an access key in Chinese": "密钥<<AKIA" + "0123456789ABCDEF>>。",
}

func TestSecretsAreKnownByTheirForm(t *testing.T) {
	for name, marked := range secretTexts {
		var want strings.Builder
		for i, part := range strings.Split(strings.ReplaceAll(marked, ">>", "<<"), "<<") {
			want.WriteString(map[bool]string{true: part, false: redact.Mark}[i%2 == 0])
		}
		if got := redact.Known.Text(strings.NewReplacer("<<", "", ">>", "").Replace(marked)); got != want.String() {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want.String())
		}
	}
}

func TestOrdinaryCodeIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"const header = \"" + begin + "\"\nkey, err := x509.ParsePKCS1PrivateKey(block.Bytes)\nconst footer = \"" + end + "\"",
		"postgres://user:password@localhost", "amqp://guest:guest@mq", "mysql://app:${DB_PASSWORD}@db", `f"redis://:{secret}@{host}"`,
		"https://%s:%s@host", "http://localhost:8080/@scope/name", "ssh://git@host:22/a", "http://host:${PORT}/@a/b", "http://%s:%d/users/@me", "http://[::1]:80/@a", "http://host:80?mail=a@b.org",
		"hf_hub_download(repo)", "npm_package_version", "task-" + dummy, "sk-learn", "ghp_" + strings.Repeat("x", 36), "ASIAN_LANGUAGES",
	} {
		if got := redact.Known.Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzKnown(f *testing.F) {
	for _, text := range secretTexts {
		f.Add(strings.NewReplacer("<<", "", ">>", "").Replace(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := redact.Known.Text(text)
		if strings.Count(got, "\n") != strings.Count(text, "\n") || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("%q became %q", text, got)
		}
	})
}

var corpus = flag.String("corpus", "", "a folder whose redacted lines BenchmarkCorpus prints")

func BenchmarkCorpus(b *testing.B) {
	if *corpus == "" {
		b.Skip("give -corpus a folder")
	}
	lines, redacted := 0, 0
	_ = filepath.WalkDir(*corpus, func(path string, _ fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil && utf8.Valid(content) {
			before := strings.Split(string(content), "\n")
			for i, line := range strings.Split(redact.Known.Text(string(content)), "\n") {
				if lines++; line != before[i] {
					redacted++
					b.Logf("%s:%d: %.200s", path, i+1, line)
				}
			}
		}
		return nil
	})
	b.ReportMetric(float64(lines), "lines")
	b.ReportMetric(float64(redacted), "redacted")
}
