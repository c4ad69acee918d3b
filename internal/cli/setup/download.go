package setup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

const (
	// stallTime is how long a download may go without a byte.
	stallTime = time.Minute
	// maxSmallBytes bounds a file whose size is not known beforehand.
	maxSmallBytes = 64 << 20
)

var errStalled = fmt.Errorf("nothing came for %s", stallTime)

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return parsed.Host
	}
	return address
}

// download completes the file at path, going on after what is there, and checks it. One that is wrong is removed.
func (s *Setup) download(ctx context.Context, address, path string, want Release) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	have, err := file.Seek(0, io.SeekEnd)
	if 0 < have && have < want.Size {
		s.Out.Say("Going on with %s after %s.", want.Name, size(have))
	}
	// A connection that broke is taken up again for as long as that gets further.
	for before := int64(-1); have < want.Size && have > before && ctx.Err() == nil; have, _ = file.Seek(0, io.SeekCurrent) {
		before, err = have, s.fetchRest(ctx, address, file, have, want)
	}
	if have < want.Size {
		return errors.Join(err, context.Cause(ctx))
	}
	s.Out.Show("checking "+want.Name, 0, 0)
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, have)); err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != want.SHA256 {
		return errors.Join(fmt.Errorf("%s has the checksum %s, and not %s, so it was removed unused", want.Name, got, want.SHA256), file.Close(), os.Remove(path))
	}
	return nil
}

func (s *Setup) fetchRest(ctx context.Context, address string, file *os.File, from int64, want Release) error {
	return get(ctx, address, from, func(body io.Reader, begins, length int64) error {
		if length >= 0 && begins+length != want.Size { // such as the login page of a network, which must not become the file's start
			return fmt.Errorf("%s sent %d bytes as %s, which has %d", hostOf(address), begins+length, want.Name, want.Size)
		}
		if _, err := file.Seek(begins, io.SeekStart); err != nil {
			return err
		}
		counted := readerFunc(func(p []byte) (int, error) {
			n, err := body.Read(p)
			begins += int64(n)
			s.Out.Show(want.Name, begins, want.Size)
			return n, err
		})
		_, err := io.CopyN(file, counted, want.Size-begins)
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("%s ended %s short of its size", want.Name, size(want.Size-begins))
		}
		return err
	})
}

func fetchSmall(ctx context.Context, address string) (content []byte, _ error) {
	err := get(ctx, address, 0, func(body io.Reader, _, _ int64) (err error) {
		content, err = io.ReadAll(io.LimitReader(body, maxSmallBytes))
		return err
	})
	return content, err
}

// get passes on a file from an offset, or from its start if the server cannot do that. A length of -1 is unknown.
func get(ctx context.Context, address string, from int64, use func(body io.Reader, begins, length int64) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTime, func() { cancel(errStalled) })
	defer stall.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		from = 0
	} else if response.StatusCode != http.StatusPartialContent {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	body := response.Body
	return use(readerFunc(func(p []byte) (int, error) {
		stall.Reset(stallTime)
		return body.Read(p)
	}), from, response.ContentLength)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
