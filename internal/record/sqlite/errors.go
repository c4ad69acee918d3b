package sqlite

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"spoor/internal/record"
)

func code(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

func isDiskFault(err error) bool {
	return code(err) == codes.SQLITE_FULL || code(err) == codes.SQLITE_IOERR ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// explain adds the file's name, the trouble and the next step to an error.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	_, aboutFile := errors.AsType[*os.PathError](err)
	said := func(advice string) error { return fmt.Errorf("cannot use the record %s: %w. %s", s.path, err, advice) }
	switch code := code(err); {
	case isDiskFault(err):
		err = fmt.Errorf("%w (%w)", record.Full, err)
		return said("What was recorded before is safe; free some space, or run `spoor sessions cleanup`, and try again")
	case code == codes.SQLITE_NOTADB, code == codes.SQLITE_CORRUPT, errors.Is(err, record.Damaged):
		if code != 0 {
			err = fmt.Errorf("%w (%w)", record.Damaged, err)
		}
		err = said("The file is left as it is. Stop every Spoor that uses it, then restore a backup, or move it away to start afresh")
		s.damage.CompareAndSwap(nil, &err)
		return err
	case errors.Is(err, record.Replaced):
		return said("Start Spoor again")
	case code == codes.SQLITE_BUSY:
		return said("Another program holds it; close that program and try again")
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return said("Raise the limit on open files, as with `ulimit -n 4096`")
	case code == codes.SQLITE_READONLY, code == codes.SQLITE_CANTOPEN, code == codes.SQLITE_PERM, aboutFile:
		return said("Check its permissions, or set SPOOR_HOME to a folder that you can write")
	}
	return fmt.Errorf("cannot use the record %s: %w", s.path, err)
}
