package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

func TestOnlyFilesWithTheCachedStampAreUnchanged(t *testing.T) {
	const files, edited, removed, unseen = 2*batchSize + 5, 3, batchSize, 2*batchSize + 1
	cache, dir, then := newCache(t), t.TempDir(), time.Unix(1000, 5)
	name := func(i int) string { return fmt.Sprintf("sub/%03d", i) }
	write := func(i int, text string) {
		must(t, os.WriteFile(filepath.Join(dir, name(i)), []byte(text), 0o666))
		must(t, os.Chtimes(filepath.Join(dir, name(i)), then, then))
	}
	must(t, os.Mkdir(filepath.Join(dir, "sub"), 0o777))
	for i := range files {
		write(i, name(i))
	}
	time.Sleep(60 * time.Millisecond)
	for i := range files {
		if i != unseen {
			_, err := cache.Digest(filepath.Join(dir, name(i)))
			must(t, err)
		}
	}
	saved, err := cache.Save(true)
	must(t, err)
	if runtime.GOOS == "windows" {
		write(edited, "another size")
	} else {
		write(edited, "sub/new") // Only the change time shows this edit.
	}
	must(t, os.Remove(filepath.Join(dir, name(removed))))

	cache = Open(cache.store, saved)
	refs := make([]item.Ref, files)
	cache.Unchanged(dir, name, refs)
	for i, ref := range refs {
		want, unchanged := store.Digest{}, i != edited && i != removed && i != unseen
		if unchanged {
			want = store.Sum([]byte(name(i)))
		}
		if ref.Digest != want {
			t.Errorf("%s has the digest %v, and not %v", name(i), ref.Digest, want)
		}
		if file := cache.files[filepath.Join(dir, name(i))]; unchanged && !file.used {
			t.Errorf("%s would be pruned", name(i))
		}
	}
}
