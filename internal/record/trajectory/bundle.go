// Package trajectory exports a session from the record, and checks such exports.
//
// A bundle is a folder with events.jsonl, in which each line holds the hash of the one before, and a signed [Manifest],
// which holds the hash of the last. [WriteBundle] makes one. [Verify] checks the signature and the chain, replays the
// events to compute every verdict again, and returns a [Verification] with the first [Fault]. Given a project, it also lists
// each cited line that has changed. [WriteATIF] exports to ATIF, a format of evaluation tools, which is not signed.
//
// docs/record.md describes the formats. They are released: fields may be added, never renamed or given another meaning.
package trajectory

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"spoor/internal/record/event"
)

const (
	manifestFile = "manifest.json"
	eventsFile   = "events.jsonl"

	schemaName = "spoor-trajectory"
	// schemaVersion goes up only when an older Spoor would misjudge a bundle, not for a new field or type of event.
	schemaVersion = 1
	timeLayout    = "2006-01-02T15:04:05.000Z"

	maxManifestBytes = 1 << 20
)

// Manifest describes a bundle, and holds the hash of its last line.
type Manifest struct {
	Schema        string `json:"traceSchema"`
	SchemaVersion int    `json:"schemaVersion"`
	// Rules is the exporter's version of the evidence rules. No verdict in the bundle has a later one.
	Rules        int    `json:"evidenceRules"`
	SpoorVersion string `json:"spoorVersion"`
	GeneratedAt  string `json:"generatedAt"`
	SessionID    string `json:"sessionId"`
	SessionKey   string `json:"sessionKey"`
	EventCount   int64  `json:"eventCount"`
	TurnCount    int    `json:"turnCount"`
	LastHash     string `json:"lastHash"`
	PublicKey    string `json:"publicKey"`
	// Signature covers the file's own bytes with this value empty, so that fields added later are covered too.
	Signature string `json:"signature"`
}

// line is one event of a bundle. Its body stays as it was stored, whatever version wrote it.
type line struct {
	Seq        int64      `json:"seq"`
	Time       string     `json:"ts"`
	Source     string     `json:"source"`
	Type       event.Type `json:"type"`
	SessionKey string     `json:"sessionKey"`
	// Derived marks an event that the export added, and that the record does not hold.
	Derived bool            `json:"derived,omitempty"`
	Data    json.RawMessage `json:"data"`
	Prev    string          `json:"prev"`
}

// noHash is the prev of the first line.
func noHash() string { return strings.Repeat("0", 2*sha256.Size) }

func hashOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func (m Manifest) writeSigned(w io.Writer, key ed25519.PrivateKey) error {
	m.PublicKey, m.Signature = FormatKey(key.Public().(ed25519.PublicKey)), ""
	unsigned, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	m.Signature = hex.EncodeToString(ed25519.Sign(key, append(unsigned, '\n')))
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(m)
}

// signs reports whether the manifest, whose file holds text, was signed by the key that it names.
func (m Manifest) signs(text []byte) bool {
	key, keyErr := ParseKey(m.PublicKey)
	signature, err := hex.DecodeString(m.Signature)
	return keyErr == nil && err == nil && hex.EncodeToString(signature) == m.Signature &&
		ed25519.Verify(key, bytes.Replace(text, []byte(m.Signature), nil, 1), signature)
}

// hasDuplicateKey reports whether valid JSON has a name twice, in any case, in its top two levels or in an event's citation.
// Go takes the last, and other readers may not, so they could be shown another value than was checked.
func hasDuplicateKey(text []byte) bool {
	var seen [5]map[string]bool
	var depth, start, end int
	var field string
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '{', '[':
			depth++
			if depth < len(seen) {
				seen[depth] = map[string]bool{}
			}
		case '}', ']':
			depth--
		case '"':
			start = at
			for at++; text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
			end = at + 1
		case ':':
			if depth > 2 && (depth != 4 || field != "citations") { // a model's arguments may repeat a name
				continue
			}
			var name string
			_ = json.Unmarshal(text[start:end], &name) // it is a valid string
			name = strings.ToLower(strings.ToUpper(name))
			if seen[depth][name] {
				return true
			}
			seen[depth][name] = true
			if depth == 2 {
				field = name
			}
		}
	}
	return false
}

var errNotRegular = errors.New("not a regular file")

// openRegular refuses a pipe or a device, on which a read might never end.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &os.PathError{Op: "open", Path: path, Err: errNotRegular}
	}
	return os.Open(path)
}

// readHead returns at most limit bytes from the start of a file.
func readHead(path string, limit int64) ([]byte, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
