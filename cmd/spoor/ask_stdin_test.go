//go:build unix

package main

import (
	"io"
	"os"
	"strings"
	"testing"

	"spoor/internal/model/modeltest"
)

func TestUnreadInputGetsANoticeAndStaysUnread(t *testing.T) {
	for name, c := range map[string]struct {
		file, before, during string
		closed               bool
		notices              int
	}{
		"a full pipe":          {before: "trace", closed: true, notices: 1},
		"a pipe that is late":  {during: "trace", notices: 1},
		"a pipe that is quiet": {},
		"a closed pipe":        {closed: true},
		"a file":               {file: "testdata/project/src/config.py", notices: 1},
		"the null device":      {file: os.DevNull},
	} {
		t.Run(name, func(t *testing.T) {
			stdin, writer, err := os.Pipe()
			if c.file != "" {
				stdin, err = os.Open(c.file)
			}
			if err != nil {
				t.Fatal(err)
			}
			defer stdin.Close()
			d := newDesk(t, "{}", modeltest.Func(func(modeltest.Request) modeltest.Reply {
				_, _ = writer.WriteString(c.during)
				return modeltest.Say("Because.")
			}))
			if _, _ = writer.WriteString(c.before); c.closed {
				writer.Close()
			}
			cmd := d.command("ask", "--side", "Why?")
			cmd.Stdin = stdin
			out, err := cmd.CombinedOutput()
			if err != nil || strings.Count(string(out), "--attach -") != c.notices {
				t.Errorf("%v, and want %d notices in:\n%s", err, c.notices, out)
			}
			writer.Close()
			if left, _ := io.ReadAll(stdin); (len(left) > 0) != (c.notices > 0) {
				t.Errorf("stdin has %q left", left)
			}
		})
	}
}
