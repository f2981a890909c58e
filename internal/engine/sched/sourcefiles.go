package sched

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/internal/parallel"
	"github.com/flow/flow/store"
)

// sourceFiles gives a corpus's source access to its files and downloads. It implements stage.Reader.
type sourceFiles struct {
	runner *runner
	// names are the files that the source listed. refs and errs hold each one's digest, or why it has none.
	names []string
	refs  []item.Ref
	errs  []error
	// index and byDigest find a file's position in names. They are built on first use.
	index    func() map[string]int
	byDigest func() map[store.Digest]int
	// inPlace means that a large file is read where it is.
	inPlace bool
	// readUnlistedFile means that the source read a file that it had not listed. The corpus's key does not cover that
	// file, so the corpus must not be reused whole.
	readUnlistedFile atomic.Bool
}

// newSourceFiles finds the digests of the listed files, in parallel.
func (r *runner) newSourceFiles(names []string) *sourceFiles {
	f := &sourceFiles{runner: r, names: names, refs: make([]item.Ref, len(names)), errs: make([]error, len(names))}
	f.index = sync.OnceValue(func() map[string]int {
		index := make(map[string]int, len(names))
		for i, name := range names {
			index[name] = i
		}
		return index
	})
	f.byDigest = sync.OnceValue(func() map[store.Digest]int {
		index := make(map[store.Digest]int, len(names))
		for i, ref := range f.refs {
			index[ref.Digest] = i
		}
		return index
	})
	look := r.Files.Look
	if source, ok := r.node.Source.(chunk.TableSource); ok && source.ParsesTable() {
		look, f.inPlace = r.Files.LookIfSmall, true
	}
	if folder, skip, ok := CommonFolder(r.node.Dir, names); ok {
		r.Files.Unchanged(folder, func(i int) string { return names[i][skip:] }, f.refs)
	}
	var unknown []int
	for i := range f.refs {
		if f.refs[i].Digest == (store.Digest{}) {
			unknown = append(unknown, i)
		}
	}
	parallel.For(len(unknown), runtime.GOMAXPROCS(0), func(_, n int) {
		i := unknown[n]
		f.refs[i], f.errs[i] = look(ResolvePath(r.node.Dir, names[i]))
	})
	return f
}

// ResolvePath returns the path of a file that the corpus in dir, a clean path, listed.
func ResolvePath(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	if runtime.GOOS != "windows" && name != "." && len(dir) > 1 && fs.ValidPath(name) {
		return dir + "/" + name // faster than filepath.Join, and this runs for every file
	}
	return filepath.Join(dir, name)
}

// CommonFolder returns the path of a folder that holds all the files that the corpus in dir listed, and how many bytes
// at the start of each name lead to that folder. It returns false if a name might lead elsewhere.
func CommonFolder(dir string, names []string) (folder string, skip int, ok bool) {
	if len(names) == 0 {
		return "", 0, false
	}
	prefix, _ := path.Split(names[0])
	for _, name := range names {
		for !strings.HasPrefix(name, prefix) {
			prefix, _ = path.Split(prefix[:len(prefix)-1])
		}
	}
	for _, name := range names {
		if rest := name[len(prefix):]; strings.Contains(rest, "..") || filepath.IsAbs(rest) {
			return "", 0, false
		}
	}
	return ResolvePath(dir, prefix), len(prefix), true
}

func (f *sourceFiles) Dir() string   { return f.runner.node.Dir }
func (f *sourceFiles) Offline() bool { return f.runner.Offline }

func (f *sourceFiles) Warn(format string, args ...any) {
	f.runner.Observer.Warn(f.runner.node.Name, "", fmt.Sprintf(format, args...))
}

func (f *sourceFiles) Snapshot(name string) (stage.Value, error) {
	st := f.runner.Store
	i, listed := f.index()[name]
	switch {
	case listed && f.errs[i] != nil:
		return stage.Value{}, f.errs[i]
	case listed:
		return f.refs[i].Value(f), nil
	}
	f.readUnlistedFile.Store(true)
	ref, err := f.runner.Files.Keep(ResolvePath(f.Dir(), name))
	return ref.Value(st), err
}

// fetch stores a listed file again if gc has dropped it. Callers wait until they need the file's bytes, since after an
// edit they need those of few files.
func (f *sourceFiles) fetch(digest store.Digest) error {
	i, listed := f.byDigest()[digest]
	if !listed || f.runner.Store.Has(digest) {
		return nil
	}
	ref, err := f.runner.Files.Keep(ResolvePath(f.Dir(), f.names[i]))
	if err == nil && ref.Digest != digest {
		return changedError(f.names[i])
	}
	return err
}

// A changedError names a file that no longer has the digest that the run found. It counts as store.ErrNotFound, which
// makes the engine start the run again.
type changedError string

func (name changedError) Error() string   { return string(name) + " changed while it was read" }
func (changedError) Is(target error) bool { return target == store.ErrNotFound }

// OpenBlob implements item.Opener.
func (f *sourceFiles) OpenBlob(digest store.Digest) (io.ReadCloser, error) {
	if i, listed := f.byDigest()[digest]; listed && f.inPlace && f.refs[i].Size > snapshot.MaxCopiedTable {
		return snapshot.OpenChecked(ResolvePath(f.Dir(), f.names[i]), digest, changedError(f.names[i]))
	}
	if err := f.fetch(digest); err != nil {
		return nil, err
	}
	return f.runner.Store.OpenBlob(digest)
}

func (f *sourceFiles) Download(name string, fetch func() ([]byte, error)) (stage.Value, error) {
	st := f.runner.Store
	if downloaded := f.runner.Downloaded; downloaded != nil {
		// An archive's copy is not recorded as a download, since other projects may share the store and not trust the
		// archive.
		if data, err := downloaded(name); data != nil || err != nil {
			return stage.FromBytes(data), err
		}
	}
	ref, found, err := history.Get[item.Ref](st, history.Downloads, []byte(name))
	switch {
	case err != nil:
		return stage.Value{}, err
	case found && st.Has(ref.Digest):
		return ref.Value(st), nil
	case f.runner.Plan:
		return stage.Value{}, errPending
	}
	data, err := fetch()
	if err != nil {
		return stage.Value{}, err
	}
	if ref, err = item.Save(st, stage.FromBytes(data)); err != nil {
		return stage.Value{}, err
	}
	return ref.Value(st), history.Set(st, history.Downloads, []byte(name), ref)
}
