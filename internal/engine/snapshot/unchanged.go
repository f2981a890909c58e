package snapshot

import (
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/filestamp"
)

// batchSize is how many files a processor checks between two uses of the cache's lock.
const batchSize = 128

// Unchanged checks the stamps of many files in one folder, which is faster than a Digest of each. The folder's
// path must be clean, and name gives the path of file i below it. Unchanged sets refs[i] only for a file whose stamp is
// the cached one. The caller looks at the others, which are all of them if there are few.
func (c *Cache) Unchanged(folder string, name func(i int) string, refs []item.Ref) {
	var workers sync.WaitGroup
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(refs)/batchSize) {
		workers.Go(func() {
			// Each worker opens the folder itself, because threads that share a descriptor slow each other down.
			open, err := filestamp.OpenFolder(folder)
			if err != nil {
				return // The caller meets the error when it looks at the files one by one.
			}
			defer open.Close()
			for {
				from := int(next.Add(batchSize)) - batchSize
				if from >= len(refs) {
					return
				}
				batch := refs[from:min(from+batchSize, len(refs))]
				c.checkBatch(open, folder, func(i int) string { return name(from + i) }, batch)
			}
		})
	}
	workers.Wait()
}

func (c *Cache) checkBatch(open filestamp.Folder, folder string, name func(i int) string, refs []item.Ref) {
	var cached [batchSize]*cachedFile
	prefix := append(append(make([]byte, 0, 512), folder...), filepath.Separator)
	c.mu.Lock()
	for i := range refs {
		cached[i] = c.files[string(append(prefix, filepath.FromSlash(name(i))...))]
	}
	c.mu.Unlock()
	for i, file := range cached {
		if file == nil {
			continue
		}
		if now, regular, err := open.Stat(name(i)); err == nil && regular && now == file.Stamp {
			refs[i] = item.Ref{Digest: file.Digest, Size: now.Size}
		} else {
			cached[i] = nil
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, file := range cached {
		if file != nil {
			file.used = true
		}
	}
}
