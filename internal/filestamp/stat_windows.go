package filestamp

import (
	"os"
	"path/filepath"
	"syscall"
)

// Stat returns the stamp of a file, following symbolic links, and whether it is a regular file.
func Stat(path string) (_ Stamp, regular bool, _ error) {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}, false, err
	}
	return fromInfo(info), info.Mode().IsRegular(), nil
}

// A Folder is a folder whose files are looked at. Windows needs their whole paths.
type Folder struct{ path string }

// OpenFolder returns the Folder at path. The caller closes it.
func OpenFolder(path string) (Folder, error) { return Folder{path}, nil }

// Close does nothing.
func (Folder) Close() {}

// Stat is the package's Stat for a path below the folder.
func (f Folder) Stat(name string) (_ Stamp, regular bool, _ error) {
	return Stat(filepath.Join(f.path, name))
}

// Lstat returns the stamp of a file or of a symbolic link itself.
func Lstat(path string) (Stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Stamp{}, err
	}
	stamp := fromInfo(info)
	stamp.Mode = uint32(info.Mode())
	return stamp, nil
}

func fromInfo(info os.FileInfo) Stamp {
	stamp := Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if attributes, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		stamp.Changed = attributes.CreationTime.Nanoseconds()
	}
	return stamp
}
