package gateway

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"spoor/internal/door/mcptest"
)

const concurrentSessions = 200

// crowd runs a turn on each session. None is answered before all have reached the model.
func (r *rig) crowd() {
	release, before := r.hold(), len(r.model.Requests())
	var turns sync.WaitGroup
	for i := range concurrentSessions {
		turns.Go(func() {
			r.ask(owner, fmt.Sprintf(`{"message": "Where?", "session": "s%d"}`, i)).is(200, "verdict", "verified", "calls.#", "1")
		})
	}
	r.waitForModel(before + concurrentSessions)
	release()
	turns.Wait()
}

func TestTwoHundredSessionsAtOnceLeaveNoGoroutineOrProcess(t *testing.T) {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
	server := mcptest.New(t, mcptest.Options{})
	r := newRig(t, `mcp: {servers: {devbench: {builtin: "devbench"}, lab: {`+launchKeys(server)+"}}}")
	r.crowd()
	if r.scheduler.Requests() > 0 {
		t.Error("work is left over")
	}
	r.stop()
	started := server.Received("started")
	if len(started) != 1 || len(server.Received("tools/list")) != 1 {
		t.Fatalf("the server was started %d times, or listed again", len(started))
	}
	if runtime.GOOS != "windows" && must(os.FindProcess(started[0].PID)).Signal(syscall.Signal(0)) == nil {
		t.Error("the server outlived the gateway")
	}
}

func BenchmarkTwoHundredConcurrentSessions(b *testing.B) {
	r := newRig(b, "")
	for b.Loop() {
		r.crowd()
	}
	b.ReportMetric(float64(b.N*concurrentSessions)/b.Elapsed().Seconds(), "turns/s")
}

func BenchmarkWarmTurn(b *testing.B) {
	r := newRig(b, "")
	r.ask(owner, question)
	for b.Loop() {
		r.ask(owner, question).is(200)
	}
}
