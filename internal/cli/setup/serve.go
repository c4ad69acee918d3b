package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"spoor/internal/lib/subprocess"
)

const (
	startTime = 2 * time.Minute
	startPoll = 100 * time.Millisecond
)

// serve starts an Ollama that outlives this process.
func (s *Setup) serve(ctx context.Context, program, host string) error {
	log, err := os.OpenFile(s.path("log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(context.WithoutCancel(ctx), program, "serve")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.path(), append(os.Environ(), "OLLAMA_HOST="+host), log, log
	subprocess.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot start %s (%w). Install Ollama anew, or remove that file and run `spoor setup` again", program, err)
	}
	s.Out.Show("starting Ollama", 0, 0)
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	waiting, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	for {
		if version, err := s.Ollama.Version(waiting); err == nil {
			s.Out.Say("Started Ollama %s (%s) at %s. It keeps running as process %d; after a restart, run `spoor setup` again.", version, program, s.Ollama.Base(), cmd.Process.Pid)
			return nil
		}
		select {
		case <-time.After(startPoll):
		case <-ended:
			return fmt.Errorf("%s ended as it started (%s). Its log, %s, says why. If it is broken, remove it and run `spoor setup` again", program, cmd.ProcessState, log.Name())
		case <-waiting.Done():
			_ = cmd.Process.Kill() // it may have ended meanwhile
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fmt.Errorf("%s did not answer within %s. Its log is %s", program, startTime, log.Name())
		}
	}
}
