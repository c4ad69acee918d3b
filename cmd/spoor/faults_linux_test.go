package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"spoor/internal/record/postgres/pgtest"
)

var (
	faultSeed   = flag.Uint64("faults.seed", 1, "chooses the faults and their moments")
	faultRounds = flag.Int("faults.rounds", 20, "how many faults are injected")
)

// A fault begins when it is called, and ends when its result is.
type fault func(*team) (heal func())

func killGateway(w *team) func() {
	g := w.anyGateway()
	g.kill()
	return func() { w.start(g) }
}

func killServers(w *team) func() {
	for _, pid := range w.liveServers() {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
	return func() {}
}

func killModel(w *team) func() {
	w.modelDown.Store(true)
	w.model.Disconnect()
	return func() { w.modelDown.Store(false) }
}

// failWrites lets the gateway write only the first bytes of any file.
func failWrites(w *team) func() {
	pid := w.anyGateway().cmd.Process.Pid
	limit := func(bytes uint64) {
		w.must(unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	limit(w.random.Uint64N(400_000))
	return func() { limit(unix.RLIM_INFINITY) }
}

func fillDisk(w *team) func() {
	filler := filepath.Join(w.home, "filler")
	if err := os.WriteFile(filler, make([]byte, diskBytes), 0o600); !errors.Is(err, unix.ENOSPC) {
		w.Fatalf("the disk did not fill: %v", err)
	}
	return func() { w.must(os.Remove(filler)) }
}

const diskBytes = 128 << 20

// smallDisk returns a folder that can be filled, or "" where this user may not mount one.
func smallDisk(t *testing.T) string {
	folder := t.TempDir()
	if unix.Mount("tmpfs", folder, "tmpfs", 0, fmt.Sprint("size=", diskBytes)) != nil {
		return ""
	}
	t.Cleanup(func() { _ = unix.Unmount(folder, unix.MNT_DETACH) })
	return folder
}

func TestFaultsLoseNoTurnRepeatNoCallAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	faults := map[string]fault{"gateway": killGateway, "server": killServers, "model": killModel, "writes": failWrites}
	home := smallDisk(t)
	if home != "" {
		faults["disk"] = fillDisk
	} else {
		t.Run("a full disk", func(t *testing.T) { t.Skip("this user may not mount a tmpfs") })
		home = t.TempDir()
	}
	w := newTeam(t, home, rand.New(rand.NewPCG(*faultSeed, 0)))
	w.configure("", w.localServer())
	w.addGateway(w.home)
	w.endure(slices.Repeat(slices.Sorted(maps.Keys(faults)), max(1, *faultRounds/len(faults))), faults)
}

func TestThreeGatewaysAndANodeEndureKillsAFreezeAndRestartsOfPostgreSQL(t *testing.T) {
	t.Parallel()
	database := pgtest.Start(t)
	w := newTeam(t, t.TempDir(), rand.New(rand.NewPCG(*faultSeed, 0)))
	w.configure(fmt.Sprintf(`store: {url: %q}`, database.NewDatabase()), `{node: "desk"}`)
	for range 3 {
		w.addGateway(t.TempDir())
	}
	node := w.addNode("testdata/project", `{nodeHost: {mcp: {servers: {lab: `+w.localServer()+`}}}}`)
	plan := slices.Concat(slices.Repeat([]string{"gateway", "node"}, *faultRounds/2), slices.Repeat([]string{"database"}, max(2, *faultRounds/20)), []string{"freeze"})
	w.endure(plan, map[string]fault{
		"gateway": killGateway, "freeze": freezeGateway,
		"node": func(w *team) func() {
			node.kill()
			return func() { w.start(node) }
		},
		"database": func(w *team) func() {
			database.Stop([]string{"immediate", "fast"}[w.random.IntN(2)])
			return database.Resume
		},
	})
	bundle := filepath.Join(t.TempDir(), "bundle")
	for key := range w.lengths {
		w.run(w.anyGateway(), "sessions", "export-trajectory", "--session-key", key, "--output", bundle)
		w.run(w.anyGateway(), "verify", bundle)
	}
}

// freezeGateway stops a gateway in the middle of a turn, until another has gone on with that session.
func freezeGateway(w *team) func() {
	frozen, other, ended := w.gateways[0], w.gateways[1], make(chan []byte)
	w.freeze.Store(int64(frozen.cmd.Process.Pid))
	go func() {
		ended <- w.send(frozen, "owner", http.MethodPost, "/v1/turns", `{"message": "Freeze", "session": "cold"}`)
	}()
	w.eventually(func() string { return map[bool]string{true: "the turn did not begin"}[w.freeze.Load() != 0] })
	if w.send(other, "owner", http.MethodPost, "/v1/turns", `{"message": "Take over", "session": "cold"}`) == nil {
		w.Error("the session was not taken over")
	}
	return func() {
		w.must(frozen.cmd.Process.Signal(unix.SIGCONT))
		if answer := <-ended; answer != nil {
			w.Errorf("the thawed gateway went on: %s", answer)
		}
	}
}

// endure injects faults into the senders' traffic in a shuffled order, and checks everything after each.
func (w *team) endure(plan []string, faults map[string]fault) {
	w.random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	for round, name := range plan {
		stop := w.traffic(round)
		w.awaitTurns(1 + w.random.IntN(8))
		time.Sleep(time.Duration(w.random.IntN(4000)) * time.Microsecond)
		heal := faults[name](w)
		time.Sleep(time.Duration(20+w.random.IntN(60)) * time.Millisecond)
		heal()
		w.awaitTurns(4)
		stop()
		w.checkAtRest()
		if w.Failed() {
			w.Fatalf("seed %d, round %d, fault: %s", *faultSeed, round, name)
		}
	}
	w.Logf("%d rounds: %d turns acknowledged, %d refused or cut off, %d children, %d calls", len(plan), w.answered.Load(), w.refused.Load(), w.children(), len(w.calls))
	if w.refused.Load() == 0 || w.children() == 0 {
		w.Error("the faults did not fall among turns and children, so they prove nothing")
	}
}

// leftovers names what an idle gateway should not have open.
func leftovers(pid int) (open []string) {
	const spare = 24 // its record, its log, one server, and the runtime's own
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	sockets := 0
	for _, link := range links {
		switch target, _ := os.Readlink(link); {
		case strings.Contains(target, "/locks/"):
			return []string{target}
		case strings.HasPrefix(target, "socket:"):
			sockets++
		default:
			open = append(open, target)
		}
	}
	if len(open) <= spare && sockets <= 2*spare { // idle connections are kept for a while
		return nil
	}
	return append(open, fmt.Sprint(sockets, " sockets"))
}

func isAlive(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return err == nil && strings.Contains(string(status), "-mcptest.serve")
}
