package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"spoor/internal/lib/subprocess"
)

// Version is the Ollama that Spoor is tested with.
const Version = "0.24.0"

// Releases is where Ollama publishes that version.
const Releases = "https://github.com/ollama/ollama/releases/download/v" + Version

// Release is a file whose content is known beforehand.
type Release struct {
	Name, SHA256 string
	Size         int64
}

// ReleaseFor returns Ollama's archive for a platform, or the zero value if there is none.
func ReleaseFor(goos, goarch string) Release {
	switch goos + "/" + goarch {
	case "linux/amd64":
		return Release{"ollama-linux-amd64.tar.zst", "15c5f8d66ba06e0d3b4719df8868612dbd66e14e82760929bb3552e1657cdcdb", 1198635318}
	case "linux/arm64":
		return Release{"ollama-linux-arm64.tar.zst", "6e9a3ce5f64e93312902e39c420ec336255f078a368ca25e99b339d08a6dfa4b", 1323731537}
	case "darwin/amd64", "darwin/arm64":
		return Release{"ollama-darwin.tgz", "e6d5e8b4bc0cb2a35ff7901c58d81ca2170403a819c4726f58798155fa682e38", 133395504}
	case "windows/amd64":
		return Release{"ollama-windows-amd64.zip", "40c523d3eeba6f4647c5ca58fe47f15b8dee79f7675ebf573458890064f424c7", 2069313829}
	case "windows/arm64":
		return Release{"ollama-windows-arm64.zip", "f248475a81a7dcd841a32e1f6c06c83310c893c49c4bdf7da8c10f3eef27231a", 24673830}
	}
	return Release{}
}

func firstProgram(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

func (s *Setup) findOllama() string {
	own := []string{s.path("release", "bin", "ollama"), s.path("release", "ollama")}
	if _, err := os.Stat(s.path("conda", "unfinished")); err != nil {
		own = append(own, s.path("conda", "env", "bin", "ollama"))
	}
	return cmp.Or(firstProgram("ollama", "/Applications/Ollama.app/Contents/Resources/ollama"), firstProgram(own...))
}

// installOllama prefers a package manager, which the user knows how to update and remove it with.
func (s *Setup) installOllama(ctx context.Context) (program string, _ error) {
	var sources []source
	add := func(what string, get func(context.Context) error) {
		sources = append(sources, source{what, func(ctx context.Context) error {
			if err := get(ctx); err != nil {
				return err
			} else if program = s.findOllama(); program == "" {
				return errors.New("it installed no program named ollama that is on PATH")
			}
			return nil
		}})
	}
	if brew := firstProgram("brew"); brew != "" {
		add("Ollama, about 100 MB, with Homebrew", func(ctx context.Context) error { return s.run(ctx, brew, "install", "ollama") })
	}
	if conda := firstProgram("micromamba", "mamba", "conda"); conda != "" && runtime.GOOS != "windows" {
		spec, about := "ollama="+Version, "100 MB"
		if runtime.GOOS == "linux" && firstProgram("nvidia-smi") == "" {
			spec += "=cpu*"
		} else if runtime.GOOS == "linux" {
			about = "2 GB with CUDA"
		}
		add(fmt.Sprintf("Ollama %s, about %s, from conda-forge into %s", Version, about, s.path()), func(ctx context.Context) error { return s.fromConda(ctx, conda, spec) })
	}
	if s.Release.Name != "" {
		add(fmt.Sprintf("Ollama %s, %s, from %s into %s", Version, size(s.Release.Size), hostOf(s.Releases), s.path()), s.fromRelease)
	}
	worked, err := s.firstOf(ctx, sources, s.fromLibrary().what)
	if err == nil && !worked {
		err = errors.New("could not get Ollama. Check the network and run `spoor setup` again, which goes on where it stopped; or install it from https://ollama.com/download")
	}
	return program, err
}

// fromConda marks its work, since an environment cannot be made elsewhere and then moved into place.
func (s *Setup) fromConda(ctx context.Context, conda, spec string) error {
	mark := s.path("conda", "unfinished")
	if err := errors.Join(os.RemoveAll(s.path("conda", "env")), os.MkdirAll(s.path("conda"), 0o700), os.WriteFile(mark, nil, 0o600)); err != nil {
		return err
	}
	if err := s.run(ctx, conda, "create", "--yes", "--quiet", "--prefix", s.path("conda", "env"), "--override-channels", "--channel", "conda-forge", spec); err != nil {
		return err
	}
	return os.Remove(mark)
}

func (s *Setup) fromRelease(ctx context.Context) error {
	archive, unpacked := s.path("downloads", s.Release.Name), s.path("release.part")
	if err := s.download(ctx, strings.TrimRight(s.Releases, "/")+"/"+s.Release.Name, archive, s.Release); err != nil {
		return err
	}
	s.Out.Show("unpacking Ollama", 0, 0)
	if err := errors.Join(os.RemoveAll(unpacked), os.RemoveAll(s.path("release"))); err != nil {
		return err
	}
	if err := unpack(ctx, archive, unpacked); err != nil {
		return err
	}
	if err := os.Rename(unpacked, s.path("release")); err != nil {
		return err
	}
	return os.Remove(archive)
}

// run lets a package manager show its own progress.
func (s *Setup) run(ctx context.Context, program string, args ...string) error {
	s.Out.Say("Running %s %s", program, strings.Join(args, " "))
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.Out.w, s.Out.w, subprocess.Grace
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed (%s)", program, err.Error())
	}
	return nil
}
