// Package setup gets a machine from an installed binary to a model that answers. It needs no root, and can be run again.
//
// Run reads from top to bottom: find or install Ollama (install.go), start it (serve.go), and get a model (models.go).
package setup

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"spoor/internal/config"
	"spoor/internal/lib/fail"
	"spoor/internal/model"
	"spoor/internal/model/ollama"
)

// Folder is the one in the home that has all that setup installs or is downloading.
const Folder = "ollama"

// Setup is one run. Its fields must all be set, except Model.
type Setup struct {
	Home   string
	Ollama *ollama.Client
	// Model is the one that is wanted, or "" for the best that fits.
	Model string
	// Memory is the machine's, in bytes, or 0 if that is not known.
	Memory uint64
	// Releases and Hub are the addresses of Ollama's release and of Hugging Face.
	Releases, Hub string
	Release       Release
	// Confirm is asked before anything is downloaded. Its error ends the run.
	Confirm func(ctx context.Context, plan string) error
	Out     *Meter

	agreed []string
	// pullBegan is set once the library has been reached. Then no lesser model takes its place.
	pullBegan bool
}

// Run returns the name of the model that is ready.
func (s *Setup) Run(ctx context.Context) (string, error) {
	if err := os.MkdirAll(s.path(), 0o700); err != nil {
		return "", fmt.Errorf("cannot write to Spoor's home: %w. Check SPOOR_HOME", err)
	}
	lock := flock.New(s.path("lock"))
	if mine, err := lock.TryLock(); err != nil {
		return "", err
	} else if !mine {
		return "", fail.Errorf(fail.Busy, "another `spoor setup` is running on this home; wait for it to end")
	}
	defer lock.Close()
	defer s.Out.Clear()

	if err := s.reachOllama(ctx); err != nil {
		return "", err
	}
	if name, err := s.installedModel(ctx); model.KindOf(err) != model.Missing {
		return name, err
	}
	return s.getModel(ctx)
}

func (s *Setup) path(names ...string) string {
	return filepath.Join(append([]string{s.Home, Folder}, names...)...)
}

func (s *Setup) reachOllama(ctx context.Context) error {
	version, err := s.Ollama.Version(ctx)
	if err == nil {
		s.Out.Say("Ollama %s is running at %s.", version, s.Ollama.Base())
		return nil
	} else if model.KindOf(err) != model.Unreachable {
		return err
	}
	address, _ := url.Parse(s.Ollama.Base()) // the client has parsed it
	if !config.IsLocal(address.Hostname()) || address.Scheme != "http" || address.Path != "" {
		return fmt.Errorf("nothing answers at %s, and Ollama cannot be started there from here. Start it there, or check OLLAMA_HOST and the provider's baseUrl", address)
	}
	if other, err := new(net.Dialer).DialContext(ctx, "tcp", address.Host); err == nil {
		other.Close()
		return fmt.Errorf("a program listens at %s, and does not answer as Ollama. End it, or set OLLAMA_HOST to a free port", address.Host)
	}
	program := s.findOllama()
	if program == "" {
		if program, err = s.installOllama(ctx); err != nil {
			return err
		}
	}
	return s.serve(ctx, program, address.Host)
}

func (s *Setup) installedModel(ctx context.Context) (name string, err error) {
	if s.Model == "" {
		name, _, err = s.Ollama.Best(ctx)
		return name, err
	}
	_, err = s.Ollama.Describe(ctx, s.Model)
	return s.Model, err
}

// source is one way to get something.
type source struct {
	// what says what is downloaded, how large it is and from where.
	what string
	get  func(context.Context) error
}

// firstOf tries sources until one works. It asks once for each, and with the first for whatever will follow.
func (s *Setup) firstOf(ctx context.Context, sources []source, following ...string) (worked bool, _ error) {
	for _, source := range sources {
		plan := slices.DeleteFunc(append([]string{source.what}, following...), func(what string) bool { return slices.Contains(s.agreed, what) })
		if len(plan) > 0 {
			if err := s.Confirm(ctx, "Spoor will download:\n  "+strings.Join(plan, "\n  ")); err != nil {
				return false, err
			}
			s.agreed = append(s.agreed, plan...)
		}
		err := source.get(ctx)
		if err == nil || ctx.Err() != nil {
			return err == nil, ctx.Err()
		}
		s.Out.Say("That did not work: %v", err)
		if _, isLocal := errors.AsType[*os.PathError](err); isLocal { // no other source mends a full disk
			return false, fmt.Errorf("cannot write under %s. Make room or set SPOOR_HOME, and run `spoor setup` again", s.path())
		}
	}
	return false, nil
}
