// Package subprocess runs other programs so that neither they nor what they start outlive Spoor.
package subprocess

import (
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Grace is how long Stop lets a process end by itself.
const Grace = 2 * time.Second

// Process is a running program and everything that it starts.
type Process struct {
	killGroup func()
	done      chan struct{}
	err       error
}

// Start runs cmd in a process group of its own, out of reach of the terminal's Ctrl-C.
// When the program ends, the rest of its group is killed. On Linux and Windows the group
// also dies when Spoor is killed.
//
// Start calls cmd.Wait, which closes the pipes of cmd.StdoutPipe under their reader:
// give cmd the ends of an os.Pipe instead.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so keep the thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		kill, untie, err := startGroup(cmd)
		p.killGroup = kill
		started <- err
		if err != nil {
			return
		}
		p.err = cmd.Wait()
		kill()
		untie()
		close(p.done)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// CloseAll closes the files that a program was given, or the other ends of its pipes.
func CloseAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // nothing is buffered, and a nil file only says so
	}
}

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the program to end and returns what exec.Cmd.Wait did.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop waits for a program that was told to end, as by closing its input, and kills its
// group after grace. It returns as soon as the program has gone.
func (p *Process) Stop(grace time.Duration) {
	select {
	case <-p.done:
	case <-time.After(grace):
		p.killGroup()
		<-p.done
	}
}

// inherited names what programs need to run at all. Proxy settings are not among them,
// because they may hold a password.
const inherited = `PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR TMP TEMP
	LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	APPDATA LOCALAPPDATA COMSPEC HOMEDRIVE HOMEPATH PATHEXT PROCESSOR_ARCHITECTURE
	PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR`

// Env returns the few variables of Spoor's own that a subprocess gets: path, home, temp, locale and certificate
// settings. extra follows, and therefore wins in an exec.Cmd. The result is never nil, which os/exec takes as "everything".
func Env(extra map[string]string) []string {
	env := []string{}
	for name := range strings.FieldsSeq(inherited) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		env = append(env, name+"="+extra[name])
	}
	return env
}
