//go:build unix

package store

import (
	"errors"

	"golang.org/x/sys/unix"
)

func freeSpace(dir string) (int64, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return 0, err
	}
	if fs.Blocks == 0 {
		return 0, errors.ErrUnsupported
	}
	return int64(min(float64(fs.Bavail)*float64(fs.Bsize), 1<<62)), nil
}

func isFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }
