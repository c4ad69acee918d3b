package setup

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
)

// unpack extracts a .zip, .tgz or .tar.zst into a new folder. No entry can reach outside it.
func unpack(ctx context.Context, archive, folder string) error {
	if filepath.Ext(archive) == ".zip" {
		files, err := zip.OpenReader(archive)
		if err != nil {
			return err
		}
		defer files.Close()
		return os.CopyFS(folder, files)
	}
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := decompressed(file)
	if err != nil {
		return err
	}
	defer plain.Close()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for entries := tar.NewReader(plain); ctx.Err() == nil; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := extract(root, header, entries); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func decompressed(file *os.File) (io.ReadCloser, error) {
	if filepath.Ext(file.Name()) != ".zst" {
		return gzip.NewReader(file)
	}
	decoder, err := zstd.NewReader(file)
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	name := filepath.Clean(header.Name)
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return root.Link(header.Linkname, name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, header.FileInfo().Mode().Perm())
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return nil
}
