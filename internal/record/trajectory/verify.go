package trajectory

import (
	"bufio"
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
)

// maxLineBytes is many times the largest question, reply or result.
const maxLineBytes = 64 << 20

// The values of Fault.Code.
const (
	FaultDamaged   = "damaged"
	FaultTruncated = "truncated"
	FaultTooLarge  = "too_large"
	FaultNewer     = "newer_version"
	FaultSignature = "signature"
	FaultSigner    = "wrong_signer"
	FaultChain     = "chain"
	FaultVerdict   = "verdict"
)

// Fault is the first thing in a bundle that does not check out.
type Fault struct {
	Code string `json:"code"`
	// Line is in events.jsonl. It is 0 for a fault of the manifest or of a whole file.
	Line    int64  `json:"line,omitempty"`
	Message string `json:"message"`
}

func (f *Fault) Error() string { return f.Message }

func faultf(code string, line int64, format string, args ...any) error {
	return &Fault{Code: code, Line: line, Message: fmt.Sprintf(format, args...)}
}

// Options are further checks.
type Options struct {
	// Signer is the key that must have signed. Without one, any will do.
	Signer ed25519.PublicKey
	// Root is a project whose files are compared with the cited lines.
	Root *os.Root
	// Version returns the version that devbench gives a file of Root now. A file that has none is not read, since
	// a bundle from a stranger can cite any file, such as .env.
	Version func(name string) string
}

// Verification is what a check found. With a Fault it holds nothing else, since nothing else can be trusted.
type Verification struct {
	OK         bool   `json:"ok"`
	Fault      *Fault `json:"fault"`
	SessionKey string `json:"sessionKey,omitempty"`
	SessionID  string `json:"sessionId,omitempty"`
	PublicKey  string `json:"publicKey,omitempty"`
	Pinned     bool   `json:"pinned"`
	EventCount int64  `json:"eventCount"`
	CallCount  int    `json:"callCount"`
	// UnknownEvents are of types that a later version added. They are in the chain, and affect no verdict.
	UnknownEvents int           `json:"unknownEvents"`
	Turns         []CheckedTurn `json:"turns"`
	Files         *Files        `json:"files,omitempty"`
}

// CheckedTurn is one turn's outcome, recomputed from its events.
type CheckedTurn struct {
	// Seq is its turn.started. Question is cut at 200 bytes.
	Seq      int64            `json:"seq"`
	Question string           `json:"question"`
	Finished bool             `json:"finished"`
	Verdict  evidence.Verdict `json:"verdict"`
	Stop     event.Stop       `json:"stop"`
	// EarlierVerdict is what an earlier version of the rules gave, when today's give another.
	EarlierVerdict evidence.Verdict `json:"earlierVerdict,omitempty"`
}

// Verify checks the bundle in dir, in one pass. An error means that it could not be read, and says nothing of the bundle.
func Verify(ctx context.Context, dir string, options Options) (Verification, error) {
	report, err := verify(ctx, dir, options, evidence.Rules)
	if fault, ok := errors.AsType[*Fault](err); ok {
		return Verification{Fault: fault, Turns: []CheckedTurn{}}, nil
	}
	return report, err
}

func verify(ctx context.Context, dir string, options Options, rules int) (Verification, error) {
	manifest, err := readManifest(dir, rules)
	if err != nil {
		return Verification{}, err
	}
	if options.Signer != nil && FormatKey(options.Signer) != manifest.PublicKey {
		return Verification{}, faultf(FaultSigner, 0, "it is signed by %s, not by %s", manifest.PublicKey, FormatKey(options.Signer))
	}
	file, err := openRegular(filepath.Join(dir, eventsFile))
	if err != nil {
		return Verification{}, unreadable(eventsFile, err)
	}
	defer file.Close()
	r := newReplay(manifest, options, rules)
	if err := walkChain(ctx, file, manifest, r.add); err != nil {
		return Verification{}, err
	}
	return r.finish()
}

func unreadable(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNotRegular) {
		return faultf(FaultDamaged, 0, "there is no file %s; a bundle is a folder with %s and %s", name, manifestFile, eventsFile)
	}
	return fmt.Errorf("cannot read the bundle: %w", err)
}

func readManifest(dir string, rules int) (m Manifest, err error) {
	text, err := readHead(filepath.Join(dir, manifestFile), maxManifestBytes+1)
	if err != nil {
		return m, unreadable(manifestFile, err)
	}
	// A field of another type leaves the rest decoded, so a newer version is still told from damage.
	switch err := json.Unmarshal(text, &m); {
	case len(text) > maxManifestBytes:
		return m, faultf(FaultTooLarge, 0, "%s is over the limit of %d MiB", manifestFile, maxManifestBytes>>20)
	case m.Schema == schemaName && (m.SchemaVersion > schemaVersion || m.Rules > rules):
		return m, faultf(FaultNewer, 0, "a newer version of Spoor wrote it (format %d, rules %d; this one knows format %d, rules %d). Upgrade Spoor to check it",
			m.SchemaVersion, m.Rules, schemaVersion, rules)
	case err != nil:
		return m, faultf(FaultDamaged, 0, "%s is damaged or cut short: %s", manifestFile, brief(err.Error()))
	case m.Schema != schemaName || m.SchemaVersion < 1:
		return m, faultf(FaultDamaged, 0, "%s is not a manifest of Spoor's: its traceSchema is %q, version %d", manifestFile, brief(m.Schema), m.SchemaVersion)
	case hasDuplicateKey(text):
		return m, faultf(FaultDamaged, 0, "%s has a field twice", manifestFile)
	case !m.signs(text):
		return m, faultf(FaultSignature, 0, "%s does not match its signature, so it was changed after export%s", manifestFile, lineEndHint(text))
	}
	return m, nil
}

func lineEndHint(text []byte) string {
	if bytes.Contains(text, []byte("\r")) {
		return ". Its line ends were converted, perhaps by Git; copy the bundle as binary files"
	}
	return ""
}

// walkChain passes a line to each only after its hash was found in the next line, or in the manifest.
func walkChain(ctx context.Context, events io.Reader, m Manifest, each func(line) error) error {
	var held line
	hash, lines := noHash(), bufio.NewScanner(events)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(splitKeepingEnds)
	for lines.Scan() {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		next, err := nextLine(lines.Bytes(), held.Seq+1, hash, m)
		if err == nil && held.Seq > 0 {
			err = each(held)
		}
		if err != nil {
			return err
		}
		held, hash = next, hashOf(bytes.TrimSuffix(lines.Bytes(), []byte("\n")))
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return faultf(FaultTooLarge, held.Seq+1, "line %d of %s is over the limit of %d MiB", held.Seq+1, eventsFile, maxLineBytes>>20)
	case err != nil:
		return unreadable(eventsFile, err)
	case held.Seq < max(m.EventCount, 1):
		return faultf(FaultTruncated, held.Seq+1, "%s is cut short: it has %d of its %d events", eventsFile, held.Seq, m.EventCount)
	case hash != m.LastHash:
		return faultf(FaultChain, held.Seq, "line %d of %s (%s) was changed: the manifest holds another hash for it", held.Seq, eventsFile, brief(string(held.Type)))
	}
	return each(held)
}

func splitKeepingEnds(data []byte, atEnd bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n') + 1; end > 0 {
		return end, data[:end], nil
	} else if atEnd && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func nextLine(text []byte, number int64, prev string, m Manifest) (l line, err error) {
	switch err := json.Unmarshal(text, &l); {
	case number > m.EventCount:
		return l, faultf(FaultChain, number, "line %d of %s was added: the manifest counts %d events", number, eventsFile, m.EventCount)
	case !bytes.HasSuffix(text, []byte("\n")):
		return l, faultf(FaultTruncated, number, "%s is cut short in line %d of %d", eventsFile, number, m.EventCount)
	case err != nil || bytes.HasSuffix(text, []byte("\r\n")):
		return l, faultf(FaultDamaged, number, "line %d of %s is not an event as Spoor writes it%s", number, eventsFile, lineEndHint(text))
	case hasDuplicateKey(text):
		return l, faultf(FaultDamaged, number, "line %d of %s has a field twice", number, eventsFile)
	case l.Seq != number:
		return l, faultf(FaultChain, number, "line %d of %s holds event %d: events were dropped, added or moved", number, eventsFile, l.Seq)
	case l.Prev != prev && number == 1:
		return l, faultf(FaultChain, 1, "line 1 of %s does not begin a chain", eventsFile)
	case l.Prev != prev:
		return l, faultf(FaultChain, number-1, "line %d of %s was changed: line %d holds another hash for it", number-1, eventsFile, number)
	case l.SessionKey != m.SessionKey:
		return l, faultf(FaultChain, number, "line %d of %s is from another session than the manifest", number, eventsFile)
	}
	return l, nil
}
