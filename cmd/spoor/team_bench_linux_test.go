package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"spoor/internal/model/modeltest"
	"spoor/internal/record/postgres/pgtest"
)

func timed(work func()) time.Duration {
	started := time.Now()
	work()
	return time.Since(started)
}

func benchTeam(b *testing.B) (w *team, url string) {
	w, url = newTeam(b, b.TempDir(), nil), pgtest.Start(b).NewDatabase()
	w.configure(fmt.Sprintf(`store: {url: %q}`, url), ownTools)
	w.client = &http.Client{}
	w.addGateway(b.TempDir())
	return w, url
}

// BenchmarkWarmTurnOnPostgreSQL compares a turn with its floor: its own two requests, and five commits.
func BenchmarkWarmTurnOnPostgreSQL(b *testing.B) {
	w, url := benchTeam(b)
	w.callThenAnswer("lab__read_file", `{"path":"src/config.py"}`)
	w.must(pgtest.Exec(url, "CREATE TABLE floor (data text)"))
	conn, err := pgx.Connect(b.Context(), url)
	w.must(err)
	defer conn.Close(b.Context())
	turn := func() {
		if answer := w.send(w.gateways[0], "ann", http.MethodPost, "/v1/turns", `{"message": "Where?"}`); !bytes.Contains(answer, []byte(`"verified"`)) {
			b.Fatalf("got %s", answer)
		}
	}
	turn()
	requests := w.model.Requests()
	floor := func() {
		for _, request := range requests {
			response, err := w.client.Post(w.model.URL+"/api/chat", "application/json", bytes.NewReader(request.Body))
			w.must(err)
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
		for range 5 {
			_, err := conn.Exec(b.Context(), "INSERT INTO floor VALUES ($1)", strings.Repeat("x", 1000))
			w.must(err)
		}
	}
	var turns, floors []time.Duration
	for b.Loop() {
		turns, floors = append(turns, timed(turn)), append(floors, timed(floor))
	}
	median := func(all []time.Duration) float64 {
		return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
	}
	var bytesEach float64
	w.must(conn.QueryRow(b.Context(), `SELECT (pg_total_relation_size('spoor_events') + pg_total_relation_size('spoor_sessions') +
		pg_total_relation_size('spoor_texts')) / count(*) FROM spoor_sessions`).Scan(&bytesEach))
	b.ReportMetric(median(turns), "ms/turn")
	b.ReportMetric(median(floors), "ms/floor")
	b.ReportMetric(median(turns)/median(floors), "ratio")
	b.ReportMetric(bytesEach, "stored-B/turn")
}

// BenchmarkTakeOver times the next turn on a session whose gateway is killed or frozen in the middle of one.
func BenchmarkTakeOver(b *testing.B) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		b.Run(name, func(b *testing.B) {
			w, _ := benchTeam(b)
			for b.Loop() {
				b.StopTimer()
				w.addGateway(b.TempDir())
				doomed := w.gateways[len(w.gateways)-1]
				w.model.Reset(modeltest.Reply{DelayMs: 60_000}, modeltest.Say("Done."))
				go w.send(doomed, "ann", http.MethodPost, "/v1/turns", `{"message": "Wait.", "session": "s"}`)
				w.eventually(func() string { return map[bool]string{true: "no request"}[len(w.model.Requests()) == 0] })
				w.must(doomed.cmd.Process.Signal(signal))
				b.StartTimer()
				if w.send(w.gateways[0], "ann", http.MethodPost, "/v1/turns", `{"message": "Go on.", "session": "s"}`) == nil {
					b.Fatal("the session was not taken over")
				}
			}
		})
	}
}
