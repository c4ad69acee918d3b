//go:build unix

package devbench

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// handle is an open folder. It opens one name at a time, and the kernel refuses a name that is
// a link. os.Root would follow it, and ruling that out afterwards doubles the cost of a search.
type handle int

func openHandle(root *os.Root) (handle, error) {
	top, err := root.Open(".")
	if err != nil {
		return 0, err
	}
	defer top.Close()
	return handle(top.Fd()).openFolder(".")
}

func (h handle) close() { unix.Close(int(h)) }

func (h handle) open(name string, flags int) (int, error) {
	return retryOnEINTR(func() (int, error) {
		return unix.Openat(int(h), name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	})
}

func (h handle) openFolder(name string) (handle, error) {
	fd, err := h.open(name, unix.O_DIRECTORY)
	return handle(fd), err
}

// listing has its own position, so that calls can list one folder at the same time.
func (h handle) listing() (*os.File, error) {
	fd, err := h.open(".", unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "."), nil
}

// kind is the type of name itself, not of what it links to.
func (h handle) kind(name string) (fs.FileMode, error) {
	var stat unix.Stat_t
	_, err := retryOnEINTR(func() (int, error) { return 0, unix.Fstatat(int(h), name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return 0, err
	case unix.S_IFDIR:
		return fs.ModeDir, err
	case unix.S_IFLNK:
		return fs.ModeSymlink, err
	}
	return fs.ModeIrregular, err
}

// stamp is that of name itself, or zero if it is gone.
func (h handle) stamp(name string) stamp {
	var stat unix.Stat_t
	if err := unix.Fstatat(int(h), name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return stamp{}
	}
	return stamp{size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(), inode: stat.Ino}
}

// openFile does not wait for a writer if a pipe has taken the file's place.
func (h handle) openFile(name string) (openedFile, int64, error) {
	fd, err := h.open(name, unix.O_NONBLOCK)
	if err != nil {
		return nil, 0, err
	}
	var stat unix.Stat_t
	if _, err = retryOnEINTR(func() (int, error) { return 0, unix.Fstat(fd, &stat) }); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = errSpecial
	}
	if err != nil {
		unix.Close(fd)
		return nil, 0, err
	}
	return descriptor(fd), stat.Size, nil
}

// descriptor spares each file the system calls and the finalizer of an os.File.
type descriptor int

func (d descriptor) Close() error { return unix.Close(int(d)) }

func (d descriptor) ReadAt(buffer []byte, offset int64) (int, error) {
	done := 0
	for done < len(buffer) {
		n, err := retryOnEINTR(func() (int, error) { return unix.Pread(int(d), buffer[done:], offset+int64(done)) })
		if err != nil {
			return done, err
		}
		if n == 0 {
			return done, io.EOF
		}
		done += n
	}
	return done, nil
}

func retryOnEINTR(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
