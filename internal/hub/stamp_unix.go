//go:build unix

package hub

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// inodeAndChange gives what still tells of an edit when the modification time has been set back.
func inodeAndChange(path string, _ fs.FileInfo) (uint64, time.Time) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return 0, time.Now()
	}
	return stat.Ino, time.Unix(stat.Ctim.Unix())
}
