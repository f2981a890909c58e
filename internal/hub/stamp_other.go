//go:build !unix

package hub

import (
	"io/fs"
	"time"
)

func inodeAndChange(_ string, info fs.FileInfo) (uint64, time.Time) { return 0, info.ModTime() }
