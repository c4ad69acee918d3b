package devbench

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"

	"spoor/internal/lib/redact"
	"spoor/internal/lib/textfile"
)

// maxVersionedSize is the largest file that is read to its end for the sake of a version.
const maxVersionedSize = 8 << 20

// scanned is what a scan learns about a file, besides its text.
type scanned struct {
	size     int64
	encoding textfile.Encoding
	version  string // the hash of the bytes that were read; empty unless that was the whole file
}

// A visitor sees a block of a file of size bytes, and reports whether it wants more.
type visitor func(block textfile.Block, size int64) bool

// Version returns the version that a result would give the file now: a hash of its content.
// It is "" for a file that is missing, hidden, binary or over 8 MiB.
func (b *Bench) Version(path string) string {
	opened, err := b.open()
	if err != nil {
		return ""
	}
	defer opened.close()
	relative, err := opened.clean(path)
	if err != nil {
		return ""
	}
	file, err := opened.scanPath(context.Background(), relative, func(textfile.Block, int64) bool { return false })
	if err != nil {
		return ""
	}
	return file.version
}

func (b *openBench) scanPath(ctx context.Context, relative string, visit visitor) (scanned, error) {
	found, err := b.locate(relative)
	if err != nil {
		return scanned{}, err
	}
	defer found.release()
	return b.scan(ctx, found, sha256.New(), visit)
}

// scan is the only way to a file's text. It shows blocks to visit until that returns false.
// With a digest it then reads on to the end, to give a version.
func (b *openBench) scan(ctx context.Context, e entry, digest hash.Hash, visit visitor) (scanned, error) {
	file, size, err := e.openFile()
	if err != nil {
		return scanned{}, err
	}
	defer file.Close()
	if size > maxVersionedSize {
		digest = nil
	}
	scanner := b.scanners.Get().(*textfile.Scanner)
	defer b.scanners.Put(scanner)
	scanner.Reset(file, size, digest)
	for first, wanted := true, true; scanner.Scan(); first = false {
		if first && isPrivateKey(scanner.Block().Text) {
			return scanned{}, errMissing
		}
		if err := ctx.Err(); err != nil {
			return scanned{}, err
		}
		wanted = wanted && visit(scanner.Block(), size)
		if !wanted && digest == nil {
			break
		}
	}
	result := scanned{size: size, encoding: scanner.Encoding()}
	if digest != nil && scanner.Err() == nil {
		result.version = hex.EncodeToString(digest.Sum(nil)[:12])
	}
	return result, scanner.Err()
}

// masked redacts a block before any line of it is shown, since a line by itself may not look like a part of a key.
func masked(block textfile.Block) textfile.Block {
	block.Text = []byte(redact.Known.Text(string(block.Text)))
	return block
}

// mayShow is false for a file that holds a private key. It costs a read, so it is called
// only for names that are about to be shown.
func (b *openBench) mayShow(ctx context.Context, e entry) bool {
	if e.kind.IsDir() {
		return true
	}
	_, err := b.scan(ctx, e, nil, func(textfile.Block, int64) bool { return false })
	return !errors.Is(err, errMissing) && ctx.Err() == nil
}
