// Package viewer holds the web viewer's files. It serves them, and writes them with one session as a single page.
package viewer

import (
	"embed"
	"io"
	"net/http"
	"path"
	"strings"
)

//go:embed web/*.html web/*.css web/*.js web/*.svg
var web embed.FS

// lockdown is the part of the content security policy that the served page and the exported one share.
// Trusted Types with no policy make the browser refuse every way of turning a string into markup.
const lockdown = "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

const servedPolicy = lockdown + "; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-ancestors 'none'"

// Serve writes the static file of that name, and reports whether there is one.
func Serve(w http.ResponseWriter, name string) bool {
	content, err := load(name)
	if err != nil {
		return false
	}
	header := w.Header()
	header.Set("Content-Type", contentTypes[path.Ext(name)])
	header.Set("Content-Security-Policy", servedPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	_, _ = io.WriteString(w, content) // a client that has gone cannot be told
	return true
}

// load returns a file's text. A module comes with all that it imports, as one script: the exported page
// needs that, and the served one saves a request for each.
func load(name string) (string, error) {
	var text strings.Builder
	err := link(&text, name, map[string]bool{})
	return text.String(), err
}

// link takes imports of one line each, without renaming, and top-level names that no two modules share.
func link(text *strings.Builder, name string, linked map[string]bool) error {
	if linked[name] {
		return nil
	}
	linked[name] = true
	source, err := web.ReadFile("web/" + name)
	if err != nil {
		return err
	}
	// A Windows checkout has carriage returns, which a browser drops before it hashes an element.
	for line := range strings.Lines(strings.ReplaceAll(string(source), "\r", "")) {
		_, from, found := strings.Cut(line, ` from "./`)
		if !found || !strings.HasPrefix(line, "import ") {
			text.WriteString(strings.TrimPrefix(line, "export "))
		} else if err := link(text, strings.TrimSuffix(from, "\";\n"), linked); err != nil {
			return err
		}
	}
	return nil
}

// contentTypes stands in for package mime, which believes whatever the Windows registry says of .js.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}
