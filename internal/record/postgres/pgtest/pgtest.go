// Package pgtest runs a real PostgreSQL for a test, in a scratch folder on loopback.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Server is a PostgreSQL that ends with its test.
type Server struct {
	t           testing.TB
	bin, folder string
	port        int
}

// Start skips the test unless $SPOOR_TEST_TOOLS has PostgreSQL.
func Start(t testing.TB) *Server {
	t.Helper()
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("set SPOOR_TEST_TOOLS to a folder with postgres/bin")
	}
	s := &Server{t: t, bin: filepath.Join(tools, "postgres", "bin")}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.must(listener.Close())
	s.folder, err = os.MkdirTemp("", "spoor-postgres-") // another user has to reach it
	s.must(err)
	t.Cleanup(func() {
		_ = s.command("pg_ctl", "stop", "-m", "immediate").Run() // it may be stopped already
		_ = os.RemoveAll(s.folder)
	})
	s.must(os.Chmod(s.folder, 0o777))
	s.run("initdb", "-U", "spoor", "-A", "trust", "-E", "UTF8", "--locale", "C", "--no-sync")
	s.Resume()
	return s
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", filepath.Join(s.folder, "data")}, args...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.folder, []string{"HOME=" + s.folder}, unprivileged()
	return cmd
}

func (s *Server) run(program string, args ...string) {
	s.t.Helper()
	if out, err := s.command(program, args...).CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.folder, "log"))
		s.t.Fatalf("%s: %v\n%s%s", program, err, out, log)
	}
}

// Stop ends it in one of pg_ctl's modes. The mode immediate is a crash.
func (s *Server) Stop(mode string) { s.run("pg_ctl", "stop", "-m", mode) }

// Resume starts it again.
func (s *Server) Resume() {
	s.run("pg_ctl", "start", "-w", "-l", "log", "-o", fmt.Sprintf("-p %d -h 127.0.0.1 -k ''", s.port))
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://spoor@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

// NewDatabase returns the URL of an empty one.
func (s *Server) NewDatabase() string {
	name := "d" + strings.ToLower(rand.Text())
	s.must(Exec(s.url("postgres"), "CREATE DATABASE "+name))
	return s.url(name)
}

// Exec runs statements on a connection of their own.
func Exec(url, statements string) error {
	conn, err := pgx.Connect(context.Background(), url)
	if err != nil {
		return err
	}
	defer conn.Close(context.Background())
	_, err = conn.Exec(context.Background(), statements)
	return err
}
