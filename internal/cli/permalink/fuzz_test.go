package permalink

import (
	"net/url"
	"testing"
)

func FuzzRemote(f *testing.F) {
	f.Add("git@github.com:a/b.git", "")
	f.Add("https://me:pw@git.example.org:8443/a/b", "gitlab")
	f.Fuzz(func(t *testing.T, remote, forge string) {
		if s, ok := parseRemote(remote, forge); ok {
			if link, err := url.Parse(s.link("abc", "a b.py", 1, 2)); err != nil || link.User != nil || link.Scheme != "https" && link.Scheme != "http" {
				t.Errorf("%q gave %v, %v", remote, link, err)
			}
		}
	})
}
