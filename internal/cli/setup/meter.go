package setup

import (
	"fmt"
	"io"
	"time"

	"spoor/internal/cli/terminal"
)

// Meter says what is happening. A terminal has one line that changes, and a log gets a line now and then.
type Meter struct {
	w       io.Writer
	redraws bool
	doing   string
	shown   time.Time
}

// NewMeter writes to w.
func NewMeter(w io.Writer) *Meter { return &Meter{w: w, redraws: terminal.IsTerminal(w)} }

// Say prints a line that stays.
func (m *Meter) Say(format string, args ...any) {
	m.Clear()
	fmt.Fprintln(m.w, terminal.Line(fmt.Sprintf(format, args...), 0))
}

// Clear removes the line that changes.
func (m *Meter) Clear() {
	if m.redraws && m.doing != "" {
		fmt.Fprint(m.w, "\r\x1b[K")
	}
	m.doing = ""
}

// Show reports progress. A total of 0 means that it has no size.
func (m *Meter) Show(doing string, done, total int64) {
	pause := 10 * time.Second
	if m.redraws {
		pause = 200 * time.Millisecond
	}
	if doing == m.doing && (total == 0 || time.Since(m.shown) < pause) {
		return
	}
	m.doing, m.shown = doing, time.Now()
	if total > 0 {
		doing = fmt.Sprintf("%s: %d%%, %s of %s", doing, 100*done/total, size(done), size(total))
	}
	if m.redraws {
		fmt.Fprint(m.w, "\r\x1b[K", terminal.Line(doing, terminal.Columns(m.w)-1))
	} else {
		fmt.Fprintln(m.w, terminal.Line(doing, 0))
	}
}

func size(bytes int64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
}
