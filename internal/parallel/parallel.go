// Package parallel spreads a loop over several goroutines.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls f for each index below n, on at most this many workers, and waits for all the calls. Calls with the same
// worker, which is below workers, come one after another.
func For(n, workers int, f func(worker, i int)) {
	var all sync.WaitGroup
	var next atomic.Int64
	for worker := range min(n, workers) {
		all.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				f(worker, i)
			}
		})
	}
	all.Wait()
}
