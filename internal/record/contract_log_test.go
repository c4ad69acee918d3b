package record_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func (c check) roundTrip() {
	const key = `'; DROP TABLE events; -- 會話`
	var written []event.Event
	for i := range int64(1000) {
		written = append(written, event.Event{Seq: i + 1, Time: time.Unix(i, 0).UTC(), Data: &event.Notice{Text: fmt.Sprint("<строка> \x00", i)}})
	}
	c.equal("append", errors.Join(c.tryAdd(key, 0, written[:1]...), c.tryAdd(key, 1, written[1:]...)), nil)
	for _, after := range []int64{0, 1, 999} {
		c.equal("events", c.read(key, after), written[after:])
	}
}

func (c check) staleAppend() {
	c.add("s", 0, 0, &event.Notice{}, &event.Notice{})
	for key, numbers := range map[string][]int64{"s": {0, 1, 3}, "absent": {1}} {
		for _, after := range numbers {
			c.equal(fmt.Sprint(key, after), errors.Is(c.tryAdd(key, after, event.Event{Data: &event.Notice{}}), record.ErrConflict), true)
		}
	}
	c.equal("events", len(c.read("s", 0)), 2)
}

func (c check) last() {
	c.add("s", 0, 0, &event.SessionStarted{}, &event.Notice{}, &event.Notice{}, &event.Reply{})
	for of, want := range map[event.Type]int64{event.TypeSessionStarted: 1, event.TypeNotice: 3, event.TypeTrimmed: 0} {
		c.equal(string(of), must(c.b.Last(c.Context(), "s", of)).Seq, want)
	}
}

func (c check) unknownEvents() {
	skippable := &event.Unknown{Kind: "plan.revised", Body: []byte(`{"z":"<1>","a":1.0}`)}
	c.add("s", 0, 0, &event.SessionStarted{}, skippable, &event.TurnStarted{})
	c.equal("the event", c.read("s", 0)[1].Data, skippable)
	c.equal("turns", len(must(session.Turns(c.Context(), c.b, "s"))), 1)
	c.add("s", 3, 0, &event.Unknown{Kind: "rights.reduced", Body: []byte(`{"essential":true}`)})
	_, err := session.Load(c.Context(), c.b, "s")
	c.equal("an essential one is refused", err != nil, true)
}

func (c check) snapshot() {
	const length = 1000
	fill := func() {
		c.add("s", 0, 0, slices.Repeat([]event.Data{&event.Unknown{Kind: event.TypeNotice, Body: []byte(`{"later":1}`)}}, length)...)
	}
	read := func(meanwhile func()) (count int, err error) {
		for e, err := range c.b.Snapshot(c.Context(), "s") {
			if err != nil {
				return count, err
			}
			if count == 0 {
				c.equal("the body", string(e.Body), `{"later":1}`)
				meanwhile()
			}
			count++
		}
		return count, nil
	}
	_, err := read(nil)
	c.equal("before there is one", err, record.ErrNoSession)
	fill()
	c.equal("while it grows", must(read(func() { c.add("s", length, 0, &event.Notice{}) })), length)
	count, err := read(func() {
		c.equal("delete", c.remove("s"), nil)
		fill()
	})
	c.equal("while it is replaced", errors.Is(err, record.ErrNoSession) || err == nil && count == length+1, true)
}

func (c check) summaries() {
	ended := &event.TurnEnded{Verdict: "verified", Stop: event.StopAnswered}
	c.add("a%/1", 0, 1, &event.SessionStarted{ID: "id1", Agent: "x", Root: "/p", Sender: "ann"}, &event.TurnStarted{}, &event.ChildSpawned{}, ended)
	c.add("a%/貳", 0, 2, &event.SessionStarted{ID: "id2", Parent: "a%/1"}, &event.ChildSpawned{}, &event.ChildReported{}, ended)
	c.add("A%/1", 0, 3, &event.SessionStarted{ID: "id3", Agent: "x"})
	c.add("a%/1", 4, 4, &event.TurnStarted{Agent: "y", Question: "a report", Follows: "Где ЛИМИТ?"})
	c.equal("the summary", must(c.b.Sessions(c.Context(), record.Query{Key: "a%/1"})), []record.Summary{{
		Key: "a%/1", ID: "id1", Agent: "y", Root: "/p", Sender: "ann", Updated: time.Unix(4, 0).UTC(), Events: 5, Question: "Где ЛИМИТ?",
	}})
	for want, queries := range map[string][]record.Query{
		"[a%/1 A%/1 a%/貳]": {{}, {Words: []string{"a%"}}},
		"[a%/1 a%/貳]":      {{Prefix: "a%/"}},
		"[a%/1]":           {{Sender: "ann"}, {Unreported: true}, {Words: []string{"лимит", "ГДЕ"}}, {Limit: 1}},
		"[a%/貳]":           {{Parent: "a%/1"}, {Verdict: "verified"}, {Stops: []string{"error", "answered"}}, {Offset: 2}},
		"[A%/1]":           {{ID: "id3"}, {Agent: "x"}, {Words: []string{"id3"}}},
		"[]":               {{Sender: "ann", Agent: "x"}, {Stops: []string{"error"}}, {Prefix: "a%", Words: []string{"%"}}, {Words: []string{"лимит", "нет"}}},
	} {
		for _, query := range queries {
			var keys []string
			for _, summary := range must(c.b.Sessions(c.Context(), query)) {
				keys = append(keys, summary.Key)
			}
			c.equal(fmt.Sprintf("%+v", query), fmt.Sprint(keys), want)
		}
	}
}

func (c check) deletion() {
	c.add("kept", 0, 0, &event.SessionStarted{})
	c.add("gone", 0, 0, &event.SessionStarted{ID: "old"}, &event.Notice{})
	c.equal("delete", c.remove("gone"), nil)
	c.equal("second delete", c.remove("gone"), record.ErrNoSession)
	c.add("gone", 0, 0, &event.SessionStarted{ID: "new"})
	c.equal("events", len(c.read("gone", 0))+len(c.read("kept", 0)), 2)
	c.equal("summaries", len(must(c.b.Sessions(c.Context(), record.Query{ID: "old"}))), 0)
}

func (c check) watching() {
	changed := c.b.Watch(c.Context(), "s")
	go c.add("s", 0, 0, &event.Notice{})
	for len(c.read("s", 0)) == 0 || len(must(c.b.Holders(c.Context(), "s"))) > 0 {
		c.await("the event, and the lease's end", changed)
	}
}

func (c check) observing() {
	var heard []int64
	s := must(session.Recorder{Store: c.a, Observe: func(s *session.Session, e event.Event) {
		heard = append(heard, c.read(s.Key, e.Seq-1)[0].Seq)
	}}.Open(c.Context(), "s", nil))
	defer s.Close()
	s.Stage(&event.SessionStarted{})
	c.equal("commit", s.Commit(c.Context(), &event.Notice{}), nil)
	c.equal("revoke", c.revoke(), nil)
	c.equal("a failed commit", record.IsFault(s.Commit(c.Context(), &event.Notice{})), true)
	c.equal("heard", heard, []int64{1, 2})
}

func (c check) searching() {
	c.add("sender:ann:old", 0, 1, &event.SessionStarted{ID: "0a-1b", Sender: "ann"}, &event.TurnStarted{Question: "Где задаётся лимит? \x00"},
		&event.TurnEnded{Answer: "超时设置在 maxRetries 里, marker17."})
	c.add("sender:ann:old", 3, 2, &event.TurnStarted{Question: "And the timeouts?"})
	c.add("gone", 0, 3, &event.SessionStarted{}, &event.TurnStarted{Question: "лимит"})
	c.equal("delete", c.remove("gone"), nil)
	for n := range int64(520) {
		c.add(fmt.Sprint("new", n), 0, 10+n, &event.SessionStarted{}, &event.TurnStarted{Question: "A common question"})
	}
	for words, count := range map[string]int{
		"ЛИМИТА": 1, "задается": 1, "超时": 1, "设": 1, "超时设置": 1, "retries": 1, "maxretries timeout": 1, "marker17": 1, "old": 1, "0A-1B": 1,
		"超设": 0, "marker1": 0, "ann": 0, "лимит common": 0, "'\"*\x00": 0, "common": 520, "ommo": 500,
	} {
		c.equal(words, len(must(c.b.Sessions(c.Context(), record.Query{Words: strings.Fields(words)}))), count)
	}
	page := must(c.b.Sessions(c.Context(), record.Query{Words: []string{"common"}, Offset: 510, Limit: 2}))
	c.equal("a late page", []string{page[0].Key, page[1].Key}, []string{"new9", "new8"})
	c.equal("another sender's", len(must(c.b.Sessions(c.Context(), record.Query{Sender: "bo", Words: []string{"лимит"}}))), 0)
}
