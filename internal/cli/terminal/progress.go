package terminal

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"spoor/internal/model"
	"spoor/internal/record/event"
)

const (
	frameInterval = 120 * time.Millisecond
	// logInterval is how often the status is printed when the output is not a terminal.
	logInterval = 15 * time.Second

	activityReading = "the model is reading"
)

// Progress shows each call as it happens, and a status line in between. It is safe for concurrent use.
type Progress struct {
	w       io.Writer
	paint   Paint
	animate bool

	mu       sync.Mutex
	activity string
	since    time.Time
	pieces   int
	frame    int
	drawn    bool
	ticker   *time.Timer
	// heading is the model and session that were named last.
	heading string
	// reply is the text that a Stream is in the middle of.
	reply *markdown
	// held collects what is written while a person is asked something.
	held *bytes.Buffer
}

// NewProgress returns a Progress that is idle until its first event.
func NewProgress(w io.Writer) *Progress {
	return &Progress{w: w, paint: PaintFor(w), animate: IsTerminal(w) && os.Getenv("TERM") != "dumb"}
}

// Doing sets the status line. "" removes it, and leaves the cursor on a clean line.
func (p *Progress) Doing(activity string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.setActivity(activity)
}

func (p *Progress) setActivity(activity string) {
	if activity == p.activity {
		return
	}
	p.eraseStatus()
	p.activity, p.since, p.pieces = activity, time.Now(), 0
	switch {
	case p.ticker != nil && activity == "":
		p.ticker.Stop()
	case p.ticker != nil:
		p.ticker.Reset(p.interval())
	case activity != "":
		p.ticker = time.AfterFunc(p.interval(), p.tick)
	}
}

func (p *Progress) interval() time.Duration {
	if p.animate {
		return frameInterval
	}
	return logInterval
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.activity == "" {
		return
	}
	p.ticker.Reset(p.interval())
	if p.held != nil || p.reply != nil && !p.reply.holdsTable() {
		return
	}
	status := fmt.Sprintf("%s, %.0f s", p.activity, time.Since(p.since).Seconds())
	if p.pieces > 0 {
		status += ", " + Count(p.pieces, "token")
	}
	if p.animate {
		frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		p.frame, p.drawn = (p.frame+1)%len(frames), true
		fmt.Fprintf(p.w, "\r\x1b[K%s", p.paint.With(Dim, Line(string(frames[p.frame])+" "+status, Columns(p.w)-1)))
	} else {
		fmt.Fprintln(p.w, Line(status, 0))
	}
}

func (p *Progress) out() io.Writer {
	if p.held != nil {
		return p.held
	}
	return p.w
}

// hold buffers output until release, so that nothing scrolls an approval prompt away.
func (p *Progress) hold() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.held = &bytes.Buffer{}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		_, _ = p.held.WriteTo(p.w) // progress that cannot be shown is no failure
		p.held = nil
	}
}

// erase leaves the cursor on a clean line.
func (p *Progress) erase() {
	if p.reply != nil {
		p.reply.pause()
	}
	p.eraseStatus()
}

func (p *Progress) eraseStatus() {
	if p.drawn {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.drawn = false
	}
}

// Note writes a line that stays.
func (p *Progress) Note(text string) { p.say(Dim, Line(text, 0)) }

func (p *Progress) say(colour Colour, line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	fmt.Fprintln(p.out(), p.paint.With(colour, line))
}

// Waiting says that the turn is queued behind another.
func (p *Progress) Waiting() {
	p.Note("another turn is running on this session; waiting for it")
	p.Doing("waiting for the session")
}

// Event shows the events that matter to a person.
func (p *Progress) Event(session string, e event.Event) {
	columns := Columns(p.w) - 1
	switch data := e.Data.(type) {
	case *event.TurnStarted:
		p.printHeading(data.Model, session)
		p.Doing("the model is loading or reading")
	case *event.Context:
		if data.Mode == model.Constrained {
			p.Note("tool mode: constrained")
		}
	case *event.Trimmed:
		p.Note("older messages no longer fit the window; the record keeps them")
	case *event.ToolCall:
		p.say(Dim, Line("→ "+data.Name+" "+arguments(data.Args), columns))
		p.Doing("running " + data.Name)
	case *event.ToolSearch:
		p.say(Dim, Line("→ tool_search "+data.Query, columns))
		p.Doing(activityReading)
	case *event.ToolResult:
		if !data.Success {
			p.say(Yellow, "  "+Line(string(data.Error)+": "+data.Observation, columns-2))
		}
		p.Doing(activityReading)
	case *event.Rejected:
		p.say(Yellow, Line("draft sent back: "+reasonOf(data), columns))
		p.Doing(activityReading)
	case *event.TurnEnded:
		p.Doing("")
	}
}

// Child shows what a child agent does, and keeps a sign of life while the parent only waits.
func (p *Progress) Child(key string, e event.Event) {
	switch data := e.Data.(type) {
	case *event.ToolCall:
		p.Note(Line(fmt.Sprintf("%s → %s %s", key, data.Name, data.Args), 160))
	case *event.TurnEnded:
		p.Note(fmt.Sprintf("%s: %s, %s", key, data.Stop, data.Verdict))
	}
	p.Doing("a child is working")
}

// printHeading names the model and the session, unless they are those of the turn before.
func (p *Progress) printHeading(heading, session string) {
	if session != "" {
		heading += ", session " + session
	}
	p.mu.Lock()
	known := heading == p.heading
	p.heading = heading
	p.mu.Unlock()
	if !known {
		p.Note(heading)
	}
}

func reasonOf(draft *event.Rejected) string {
	if len(draft.Problems) > 0 {
		return draft.Problems[0].Message
	}
	return string(draft.Verdict)
}

// Delta counts the pieces of a reply. A draft is not shown, since it may yet be rejected.
func (p *Progress) Delta(piece model.Delta) {
	if piece.Retry != "" {
		p.say(Yellow, Line("asking again: "+piece.Retry, Columns(p.w)-1))
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if piece.Thinking != "" {
		p.setActivity("the model is thinking")
	} else {
		p.setActivity("the model is writing")
	}
	p.pieces++
}
