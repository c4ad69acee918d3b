package trajectory

import (
	"cmp"
	"fmt"
	"io"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
)

const (
	atifFile = "trajectory.json"
	// atifMark tells our file from another agent's.
	atifMark = `"notes":"Exported by Spoor.`
	atifHead = `{"schema_version":"ATIF-v1.8",` + atifMark + ` Verdicts are under extra.","steps":[`
)

type object = map[string]any

// WriteATIF writes trajectory.json into dir. It replaces an earlier one of Spoor's there, and nothing else.
func WriteATIF(dir string, s Session) (Export, error) {
	t := &atif{session: s, verdicts: []evidence.Verdict{}}
	files, err := WriteFile(dir, atifFile, atifMark, t.writeAll)
	return Export{Dir: dir, SessionID: t.started.ID, EventCount: t.events, Files: files}, err
}

// atif writes steps as they are finished, and last what is known only at the end.
type atif struct {
	session Session
	// pending are the newest step, and earlier ones with a call that waits for its result.
	pending []*step
	written int

	started  event.SessionStarted
	context  event.Context
	model    string
	usage    event.Usage
	verdicts []evidence.Verdict
	events   int64
}

func (t *atif) writeAll(w io.Writer) error {
	if _, err := io.WriteString(w, atifHead); err != nil {
		return err
	}
	for e, err := range t.session.Events {
		if err != nil {
			return err
		}
		data, err := decode(e.Type, e.Body)
		if err != nil {
			return fmt.Errorf("event %d of the record: %w", e.Seq, err)
		}
		if err := t.flush(w, e.Type == event.TypeTurnStarted); err != nil {
			return err
		}
		t.events++
		t.add(e.Time.UTC().Format(timeLayout), data)
	}
	if t.written+len(t.pending) == 0 { // the format wants one
		t.push(&step{Source: "system", Message: "The session has no steps."})
	}
	if err := t.flush(w, true); err != nil {
		return err
	}
	tail, err := marshal(t.tail())
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "\n],%s\n", tail[1:])
	return err
}

// flush writes the steps that nothing more can be added to, or all.
func (t *atif) flush(w io.Writer, all bool) error {
	for len(t.pending) > 0 && (all || len(t.pending) > 1 && len(t.pending[0].open) == 0) {
		s := t.pending[0]
		t.pending, t.written = t.pending[1:], t.written+1
		s.ID = t.written
		for _, call := range s.open {
			result := call.missingResult()
			s.observe(call.ID, result.Observation, object{"success": false, "executed": result.Executed, "error": result.Error, "derived": true})
		}
		text, err := marshal(s)
		if err != nil {
			return err
		}
		separator := ",\n"
		if s.ID == 1 {
			separator = "\n"
		}
		if _, err := fmt.Fprintf(w, "%s%s", separator, text); err != nil {
			return err
		}
	}
	return nil
}

func (t *atif) tail() object {
	agent := object{"name": "spoor", "version": cmp.Or(t.started.Version, t.session.Version), "extra": object{"id": t.started.Agent}}
	if t.model != "" {
		agent["model_name"] = t.model
	}
	if len(t.context.Tools) > 0 {
		tools := make([]object, len(t.context.Tools))
		for i, tool := range t.context.Tools {
			tools[i] = object{"type": "function", "function": tool}
		}
		agent["tool_definitions"] = tools
	}
	extra := object{"sessionKey": t.session.Key, "root": t.started.Root, "verdicts": t.verdicts}
	if len(t.verdicts) > 0 {
		extra["verdict"] = t.verdicts[len(t.verdicts)-1]
	}
	return object{
		"session_id": t.started.ID, "agent": agent, "extra": extra,
		"final_metrics": object{"total_prompt_tokens": t.usage.InputTokens, "total_completion_tokens": t.usage.OutputTokens, "total_steps": t.written},
	}
}
