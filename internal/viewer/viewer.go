// Package viewer holds the web viewer's files. It serves them, and writes them with one session as a single page.
package viewer

import (
	"embed"
	"net/http"
	"path"
)

//go:embed web/*.html web/*.css web/*.js web/*.svg
var web embed.FS

// lockdown is the part of the content security policy that the served page and the exported one share.
// Trusted Types with no policy make the browser refuse every way of turning a string into markup.
const lockdown = "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

const servedPolicy = lockdown + "; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-ancestors 'none'"

// Serve writes the static file of that name, and reports whether there is one.
func Serve(w http.ResponseWriter, name string) bool {
	content, err := web.ReadFile("web/" + name)
	if err != nil {
		return false
	}
	header := w.Header()
	header.Set("Content-Type", contentType(name))
	header.Set("Content-Security-Policy", servedPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	_, _ = w.Write(content) // a client that has gone cannot be told
	return true
}

// contentType does not ask package mime, which believes whatever the Windows registry says of .js.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/html; charset=utf-8"
}
