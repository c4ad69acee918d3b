package viewer

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"iter"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

// Mark stands within the first 200 bytes of every exported page.
const Mark = `<meta name="generator" content="Spoor">`

// eventsPerBlock is how many events share an element. The page parses a block only when it is to be shown.
const eventsPerBlock = 100

const pageHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
` + Mark + `
<meta http-equiv="Content-Security-Policy" content="` + lockdown + `; script-src '%s'; style-src '%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s · Spoor</title>
<style>%s</style>
<script type="module">%s</script>
<body>
<noscript>This page needs JavaScript to show the session.</noscript>
`

// WritePage writes a session as one page that needs no other file, an event at a time.
func WritePage(to io.Writer, key string, events iter.Seq2[event.Event, error]) error {
	script, noScript := load("exported.js")
	base, noBase := load("base.css")
	turn, noTurn := load("turn.css")
	if err := errors.Join(noScript, noBase, noTurn); err != nil {
		return err
	}
	style := base + turn
	w := bufio.NewWriterSize(to, 64<<10) // it keeps its first error, which Encode or Flush returns
	fmt.Fprintf(w, pageHead, hashSource(script), hashSource(style), html.EscapeString(key), style, script)

	// The encoder escapes <, so no text can close its element.
	encoder, head := json.NewEncoder(w), Head{Key: key}
	for e, err := range events {
		if err != nil {
			return err
		}
		head.Seq = e.Seq
		switch {
		case e.Seq == 1:
			head.Started = e.Data
		case e.Seq%eventsPerBlock == 1:
			fmt.Fprint(w, "</script>\n")
		}
		if e.Seq%eventsPerBlock == 1 {
			fmt.Fprintf(w, `<script type="application/jsonl" data-first="%d">`, e.Seq)
		}
		head.HasTurns = head.HasTurns || e.Data.Type() == event.TypeTurnStarted
		if err := encoder.Encode(EntryOf(e)); err != nil {
			return err
		}
	}
	if head.Seq == 0 {
		return record.ErrNoSession
	}
	// The head comes last, so a page that was cut short can tell.
	fmt.Fprint(w, "</script>\n"+`<script type="application/json" id="head">`)
	if err := encoder.Encode(head); err != nil {
		return err
	}
	fmt.Fprint(w, "</script>\n")
	return w.Flush()
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
