package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

const formatVersion = 1

// The names in a store's folder. docs/store.md describes each.
const (
	formatFile  = "format"
	ignoreFile  = ".gitignore"
	lockFile    = "lock"
	holderFile  = "holder"
	suspectFile = "suspect"
	recordsFile = "records.log"
	indexDir    = "index"
	packsDir    = "packs"
	socketDir   = "socket"
	workDir     = "work"
)

// formatText states the version twice, so that one flipped byte cannot pass for a newer store.
func formatText(version int) string {
	return strings.Repeat(fmt.Sprintf("flow store %d\n", version), 2)
}

// statedVersion is the lowest number in a format file, or 0 if it has none.
func statedVersion(text string) int {
	lowest := 0
	for word := range strings.FieldsSeq(text) {
		if n, err := strconv.Atoi(word); err == nil && n > 0 && (lowest == 0 || n < lowest) {
			lowest = n
		}
	}
	return lowest
}

// checkFormat refuses a newer store, and says whether the format file is as it should be.
func checkFormat(dir string) (current bool, err error) {
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if string(text) == formatText(formatVersion) {
		return true, nil
	}
	if version := statedVersion(string(text)); version > formatVersion {
		return false, fmt.Errorf("%s: %w (format %d; this flow reads format %d): upgrade flow, or name another store with --store",
			dir, ErrNewer, version, formatVersion)
	}
	return false, nil
}

// claimFolder makes the store's folder. It refuses one that holds someone's files, which gc might remove.
func claimFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if filepath.Base(dir) == ".flow" || exists(filepath.Join(dir, lockFile)) {
		return nil
	}
	for _, f := range files {
		if name := f.Name(); !strings.HasPrefix(name, ".") && name != "lost+found" {
			return fmt.Errorf("%s is not a store, and holds other files such as %s: name a new or empty folder", dir, name)
		}
	}
	return nil
}

// layOut gives a new store its files, and puts back any that an old one has lost.
func layOut(dir string) error {
	current, err := checkFormat(dir)
	if err != nil {
		return err
	}
	if !current {
		if err := replaceFile(filepath.Join(dir, formatFile), []byte(formatText(formatVersion))); err != nil {
			return err
		}
	}
	if ignore := filepath.Join(dir, ignoreFile); !exists(ignore) {
		if err := replaceFile(ignore, []byte("*\n")); err != nil {
			return err
		}
	}
	return os.MkdirAll(filepath.Join(dir, workDir), 0o777)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// replaceFile never shows half a file. Only the lock's holder calls it, so one temporary name is enough.
func replaceFile(path string, data []byte) error {
	if err := os.WriteFile(path+".new", data, 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func removeIfThere(path string) error {
	if !exists(path) {
		return nil
	}
	return os.Remove(path)
}

// syncFolder makes the names in a folder durable. Windows has no such call, and needs none.
func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// folderSize is the size of the files below dir; those that vanish meanwhile count for nothing.
func folderSize(dir string) (int64, error) {
	var total int64
	err := filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		if info, err := d.Info(); err == nil {
			total += info.Size()
		}
		return nil
	})
	return total, err
}
