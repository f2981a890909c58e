// Package heap tunes the garbage collector when it is imported. It leaves a user's GOGC alone.
//
// It imports only the standard library, so that Go initialises it before the libraries whose own initialisation fills
// the heap.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// startGCPercent puts off the first collection until the heap has 16 MB. Go's own 4 MB is used up during start-up,
	// and a run with nothing to do on 10,000 files needs about 11.
	startGCPercent = 400
	// spareHeap is how much garbage may gather between collections, once the heap is larger than that.
	spareHeap = 48 << 20
	// spareStep, times the square of the number of collections so far, is the room that a smaller heap gets.
	spareStep = 256 << 10
	// leastGCPercent keeps the collector's share of the time bounded, however large the heap.
	leastGCPercent = 25
)

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(startGCPercent)
		tuneAfterEachGC(0)
	}
}

// tuneAfterEachGC lets a large heap grow by a quarter between collections, where Go would let it double. A small heap
// gets more room with each collection, up to spareHeap. So a short command stays small, and a long one that keeps
// little does not collect after every few megabytes.
func tuneAfterEachGC(collections uint64) {
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		live := max(1, sample[0].Value.Uint64())
		spare := min(spareHeap, max(live, collections*collections*spareStep))
		debug.SetGCPercent(max(leastGCPercent, int(100*spare/live)))
		tuneAfterEachGC(collections + 1)
	}, struct{}{})
}
