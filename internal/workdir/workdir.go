// Package workdir keeps a folder that programs run in equal to a list of files,
// whatever the programs did to it, without writing again what is still intact.
//
// Files are private copies, never hard links: a program may overwrite any of them.
package workdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/internal/filestamp"
)

// An Entry is a file, link or empty folder that must be there.
type Entry struct {
	// Name is a path below the folder, with slashes.
	Name string
	// Identity is equal only for equal contents. A file without one is written every time.
	Identity string
	// Write gives a file's contents. Link is a path to point at. With neither, the entry is a folder.
	Write      func(io.Writer) error
	Link       string
	Executable bool
}

// A Folder is a path and what was last written below it. One goroutine uses it at a time.
type Folder struct {
	Path string
	// Created counts the times that Sync had to make the folder itself.
	Created int
	written map[string]writtenFile
	changed bool
	// loading ends when Open has filled written, which it does while the caller lists its entries.
	loading sync.WaitGroup
}

// A writtenFile records a file's contents and its stamp at the time when it was written.
type writtenFile struct {
	Identity string
	Stamp    filestamp.Stamp
}

// Files are dated long ago, so that a program's write changes the stamp even within the same clock tick as flow's.
var longAgo = time.Unix(946684800, 0)

// New returns a Folder that trusts nothing at path.
func New(path string) *Folder { return &Folder{Path: path, written: map[string]writtenFile{}} }

// Sync makes the folder hold the entries and nothing else.
func (f *Folder) Sync(entries []Entry) error {
	p, err := newPlan(entries)
	f.loading.Wait()
	if err != nil {
		return err
	}
	if err := f.clean(p, "."); err != nil {
		// The folder itself is missing, or a program made it unusable.
		if err := errors.Join(RemoveAll(f.Path), os.MkdirAll(f.Path, 0o700)); err != nil {
			return err
		}
		f.Created++
		clear(p.intact)
		clear(p.present)
	}
	for name := range f.written {
		if i, wanted := p.files[name]; !wanted || !p.intact[i] {
			delete(f.written, name)
			f.changed = true
		}
	}
	for i, entry := range entries {
		if !p.intact[i] {
			if err := f.writeEntry(p, entry); err != nil {
				return fmt.Errorf("laying out %s: %w", entry.Name, err)
			}
		}
	}
	return nil
}

// A plan is the wanted tree, and how much of it was found.
type plan struct {
	entries []Entry
	files   map[string]int
	folders map[string]bool

	intact  []bool          // for each entry, whether it is already correct on disk
	present map[string]bool // the folders that exist
}

func (e Entry) isFolder() bool { return e.Write == nil && e.Link == "" }

func newPlan(entries []Entry) (*plan, error) {
	p := &plan{
		entries: entries, files: make(map[string]int, len(entries)), folders: map[string]bool{},
		intact: make([]bool, len(entries)), present: map[string]bool{},
	}
	for i, entry := range entries {
		if !IsName(entry.Name) {
			return nil, fmt.Errorf("%q cannot be the name of a file", entry.Name)
		}
		folder := entry.Name
		if !entry.isFolder() {
			if _, twice := p.files[entry.Name]; twice {
				return nil, fmt.Errorf("two files would be named %s", entry.Name)
			}
			p.files[entry.Name], folder = i, path.Dir(entry.Name)
		}
		for ; folder != "." && !p.folders[folder]; folder = path.Dir(folder) {
			p.folders[folder] = true
		}
	}
	for _, entry := range entries {
		if !entry.isFolder() && p.folders[entry.Name] {
			return nil, fmt.Errorf("%s would be both a file and a folder", entry.Name)
		}
	}
	return p, nil
}

// IsName reports whether name is a clean path, with slashes, that stays below a folder.
func IsName(name string) bool {
	return name != "." && fs.ValidPath(name) && filepath.IsLocal(name) && !strings.ContainsRune(name, 0)
}

// clean marks the files in a folder that are intact, and removes the others.
func (f *Folder) clean(p *plan, folder string) error {
	listing, err := list(f.locate(folder))
	if err != nil {
		return err
	}
	defer listing.close()
	for _, name := range f.markIntact(p, listing, folder) {
		if p.folders[name] && f.clean(p, name) == nil {
			p.present[name] = true
			continue
		}
		if p.folders[name] {
			return fmt.Errorf("%s is no longer a usable folder", name)
		}
		if err := RemoveAll(f.locate(name)); err != nil {
			return err
		}
	}
	return nil
}

// filesPerWorker is how many files make it worth looking at them on another processor.
const filesPerWorker = 1024

// markIntact marks the files in a folder that are as they were written, and returns the other names.
func (f *Folder) markIntact(p *plan, l *listing, folder string) []string {
	prefix := folder + "/"
	if folder == "." {
		prefix = ""
	}
	workers := min(1+len(l.names)/filesPerWorker, runtime.GOMAXPROCS(0))
	others := make([][]string, workers)
	checkFiles := func(worker int) {
		for _, base := range l.names[worker*len(l.names)/workers : (worker+1)*len(l.names)/workers] {
			name := prefix + base
			if i, wanted := p.files[name]; wanted && p.entries[i].Identity != "" {
				if now, err := l.lstat(base); err == nil && f.written[name] == (writtenFile{p.entries[i].Identity, now}) {
					p.intact[i] = true
					continue
				}
			}
			others[worker] = append(others[worker], prefix+base)
		}
	}
	var checking sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		checking.Go(func() { checkFiles(worker) })
	}
	checkFiles(0)
	checking.Wait()
	return slices.Concat(others...)
}

func (f *Folder) locate(name string) string { return filepath.Join(f.Path, filepath.FromSlash(name)) }

func (f *Folder) writeEntry(p *plan, entry Entry) error {
	folder := entry.Name
	if !entry.isFolder() {
		folder = path.Dir(entry.Name)
	}
	if folder != "." && !p.present[folder] {
		if err := os.MkdirAll(f.locate(folder), 0o700); err != nil {
			return err
		}
		p.present[folder] = true
	}
	if entry.isFolder() {
		return nil
	}
	target := f.locate(entry.Name)
	if err := create(target, entry); err != nil {
		return err
	}
	if entry.Identity == "" {
		return nil
	}
	now, err := filestamp.Lstat(target)
	if err == nil {
		f.written[entry.Name], f.changed = writtenFile{entry.Identity, now}, true
	}
	return err
}

func create(target string, entry Entry) error {
	if entry.Link != "" {
		return link(entry.Link, target)
	}
	mode := fs.FileMode(0o644)
	if entry.Executable {
		mode = 0o755
	}
	// O_EXCL catches two names that differ only in case, where the file system takes them for one.
	file, err := createNew(target, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(entry.Write(file), file.Close()); err != nil {
		return err
	}
	return os.Chtimes(target, longAgo, longAgo)
}

// RemoveAll is os.RemoveAll that also removes folders which a program made read-only.
func RemoveAll(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // if it fails, so does the removal
		}
		return nil
	})
	return os.RemoveAll(root)
}
