package trajectory

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"spoor/internal/evidence"
	"spoor/internal/lib/plainjson"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const noResultText = "The record had no result for this call when it was exported: Spoor was killed, or the call was still running. Its outcome is unknown."

// Session is what is to be exported.
type Session struct {
	Key    string
	Events iter.Seq2[event.Stored, error]
	// Version is the exporting Spoor's.
	Version string
}

// Export says what was written.
type Export struct {
	Dir        string   `json:"outputDir"`
	SessionID  string   `json:"sessionId"`
	EventCount int64    `json:"eventCount"`
	Files      []string `json:"files"`
	PublicKey  string   `json:"publicKey,omitempty"`
}

// WriteBundle writes a signed bundle into dir. It replaces an earlier bundle there, and nothing else.
func WriteBundle(dir string, s Session, key ed25519.PrivateKey) (Export, error) {
	now := time.Now().UTC().Format(timeLayout)
	c := &chain{Manifest: Manifest{
		Schema: schemaName, SchemaVersion: schemaVersion, Rules: evidence.Rules,
		SpoorVersion: s.Version, GeneratedAt: now, SessionKey: s.Key, LastHash: noHash(),
	}}
	files, err := publish(dir, holdsBundle(dir),
		output{eventsFile, func(w io.Writer) error { return c.writeAll(w, s.Events) }},
		output{manifestFile, func(w io.Writer) error { return c.writeSigned(w, key) }},
	)
	return Export{dir, c.SessionID, c.EventCount, files, FormatKey(key.Public().(ed25519.PublicKey))}, err
}

func holdsBundle(dir string) bool {
	var manifest Manifest
	text, err := readHead(filepath.Join(dir, manifestFile), maxManifestBytes)
	return err == nil && json.Unmarshal(text, &manifest) == nil && manifest.Schema == schemaName
}

// chain writes lines, and keeps the manifest up with them.
type chain struct {
	Manifest
	open openCalls
}

func (c *chain) writeAll(w io.Writer, events iter.Seq2[event.Stored, error]) error {
	for e, err := range events {
		if err != nil {
			return err
		}
		if err := c.note(e); err != nil {
			return fmt.Errorf("event %d of the record is damaged: %w", c.EventCount+1, err)
		}
		if err := c.write(w, line{Time: e.Time.UTC().Format(timeLayout), Type: e.Type, Data: e.Body}); err != nil {
			return err
		}
	}
	// Missing results go last, so that every stored event keeps its number: trims refer to them.
	for _, call := range c.open {
		body, err := plainjson.Marshal(call.missingResult())
		if err != nil {
			return err
		}
		if err := c.write(w, line{Time: c.GeneratedAt, Type: event.TypeToolResult, Derived: true, Data: body}); err != nil {
			return err
		}
	}
	return nil
}

func (c *chain) note(e event.Stored) error {
	if e.Seq != c.EventCount+1 {
		return fmt.Errorf("it is missing, and event %d stands in its place", e.Seq)
	}
	var err error
	var call callRef
	switch e.Type {
	case event.TypeSessionStarted:
		var started event.SessionStarted
		err = json.Unmarshal(e.Body, &started)
		c.SessionID = started.ID
	case event.TypeTurnStarted:
		c.TurnCount++
	case event.TypeToolCall:
		err = json.Unmarshal(e.Body, &call)
		c.open = append(c.open, call)
	case event.TypeApproval:
		var approval event.Approval
		err = json.Unmarshal(e.Body, &approval)
		c.open.decide(&approval)
	case event.TypeToolResult:
		err = json.Unmarshal(e.Body, &call)
		c.open.settle(call.ID)
	}
	return err
}

func (c *chain) write(w io.Writer, l line) error {
	c.EventCount++
	l.Seq, l.Source, l.SessionKey, l.Prev = c.EventCount, "runtime", c.SessionKey, c.LastHash
	text, err := marshal(l)
	if err != nil {
		return fmt.Errorf("event %d of the record is damaged: %w", l.Seq, err)
	}
	c.LastHash = hashOf(text)
	_, err = w.Write(append(text, '\n'))
	return err
}

// marshal writes one line that strict readers accept too. A model's arguments may hold any bytes.
func marshal(value any) ([]byte, error) {
	text, err := plainjson.Marshal(value)
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	for _, r := range "\u0085\u2028\u2029" { // Python's splitlines, among others, would break the line at these
		if bytes.ContainsRune(text, r) {
			text = bytes.ReplaceAll(text, []byte(string(r)), fmt.Appendf(nil, `\u%04x`, r))
		}
	}
	return text, err
}

type callRef struct {
	ID   string `json:"toolCallId"`
	Name string `json:"name"`
	// Unapproved is set while the call waits for a person's yes.
	Unapproved bool `json:"needsApproval"`
}

func (call callRef) missingResult() event.ToolResult {
	result := event.ToolResult{ID: call.ID, Name: call.Name, Executed: true, Error: event.Interrupted, Observation: noResultText}
	if call.Unapproved {
		result.Executed, result.Observation = false, session.UnapprovedText
	}
	return result
}

// openCalls are the calls that have no result so far.
type openCalls []callRef

// decide notes a person's decision, which is always on the newest call.
func (open openCalls) decide(approval *event.Approval) {
	if last := len(open) - 1; last >= 0 && open[last].ID == approval.ID {
		open[last].Unapproved = !approval.Approved
	}
}

// settle removes the newest call with an id, and reports whether there was one.
func (open *openCalls) settle(id string) bool {
	for i, call := range slices.Backward(*open) {
		if call.ID == id {
			*open = slices.Delete(*open, i, i+1)
			return true
		}
	}
	return false
}
