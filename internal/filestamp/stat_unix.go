//go:build unix

package filestamp

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Stat returns the stamp of a file, following symbolic links, and whether it is a regular file.
func Stat(path string) (_ Stamp, regular bool, _ error) { return Folder{unix.AT_FDCWD}.Stat(path) }

// A Folder is an open folder. Looking at files through it saves resolving each one's whole path.
type Folder struct{ fd int }

// OpenFolder opens a folder, following symbolic links. The caller closes it.
func OpenFolder(path string) (Folder, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return Folder{fd}, err
}

// Close closes the folder.
func (f Folder) Close() { _ = unix.Close(f.fd) }

// Stat is the package's Stat for a path below the folder.
func (f Folder) Stat(name string) (_ Stamp, regular bool, _ error) {
	stamp, err := statAt(f.fd, name, 0)
	regular = stamp.Mode&unix.S_IFMT == unix.S_IFREG
	stamp.Mode = 0
	return stamp, regular, err
}

// Lstat returns the stamp of a file or of a symbolic link itself.
func Lstat(path string) (Stamp, error) { return LstatAt(unix.AT_FDCWD, path) }

// LstatAt is Lstat for a name in an open folder, which saves resolving the whole path.
func LstatAt(folder int, name string) (Stamp, error) {
	return statAt(folder, name, unix.AT_SYMLINK_NOFOLLOW)
}

func statAt(folder int, name string, flags int) (Stamp, error) {
	var info unix.Stat_t
	err := unix.Fstatat(folder, name, &info, flags)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(folder, name, &info, flags)
	}
	if err != nil {
		return Stamp{}, &os.PathError{Op: "stat", Path: name, Err: err}
	}
	mode := uint32(info.Mode) //nolint:unconvert // narrower on macOS
	return Stamp{info.Size, info.Mtim.Nano(), info.Ctim.Nano(), info.Ino, mode}, nil
}
