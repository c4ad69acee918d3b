package subprocess

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// launcher starts a grandchild that ignores everything, as a careless npx or sh -c does.
const launcher = `trap '' TERM HUP IO; sleep 60 & echo ready; `

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "-be.spoor" {
		cmd := exec.Command("sh", "-c", "read go; "+launcher+"wait")
		cmd.Stdout = os.Stdout
		input, _ := cmd.StdinPipe()
		process, err := Start(cmd)
		if err == nil {
			fmt.Fprintln(input) // so that "ready" comes after Start has returned
			err = process.Wait()
		}
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	goleak.VerifyTestMain(m)
}

// watch gives cmd a stdout, starts it and waits for its first line. The function that it returns
// fails the test unless every process that shares that stdout ends.
func watch(t *testing.T, cmd *exec.Cmd, start func() error) (allGone func()) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	if err := start(); err != nil {
		t.Fatal(err)
	}
	w.Close()
	_ = r.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return func() {
		t.Helper()
		if _, err := io.ReadAll(r); err != nil {
			t.Fatalf("a process is still running: %v", err)
		}
	}
}

func shell(t *testing.T, script string) (process *Process, pid int, allGone func()) {
	cmd := exec.Command("sh", "-c", script)
	allGone = watch(t, cmd, func() (err error) { process, err = Start(cmd); return err })
	return process, cmd.Process.Pid, allGone
}

func TestStopKillsGrandchildrenToo(t *testing.T) {
	process, _, allGone := shell(t, launcher+"wait")
	process.Stop(10 * time.Millisecond)
	allGone()
}

func TestWhatAProgramLeavesBehindEndsWithIt(t *testing.T) {
	process, _, allGone := shell(t, launcher+"exit 0")
	process.Stop(time.Hour)
	if err := process.Wait(); err != nil {
		t.Error(err)
	}
	allGone()
}

func TestGrandchildrenDieWhenSpoorIsKilled(t *testing.T) {
	spoor := exec.Command(os.Args[0], "-be.spoor")
	allGone := watch(t, spoor, spoor.Start)
	if err := spoor.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = spoor.Wait()
	allGone()
}

func TestAChildIsOutsideTheTerminalsProcessGroup(t *testing.T) {
	process, pid, _ := shell(t, launcher+"wait")
	defer process.Stop(0)
	if group, err := syscall.Getpgid(pid); err != nil || group != pid {
		t.Errorf("process %d is in group %d: %v", pid, group, err)
	}
}

func TestAChildOutlivesTheThreadThatAskedForIt(t *testing.T) {
	started := make(chan *Process)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		process, err := Start(exec.Command("sleep", "0.2"))
		if err != nil {
			t.Error(err)
		}
		started <- process
	}()
	if process := <-started; process != nil && process.Wait() != nil {
		t.Error(process.Wait())
	}
}
