package neural

import (
	"context"
	"sync"

	"github.com/flow/flow/internal/neural/kernel"
)

// Work is what a model needs of the task that uses it.
type Work interface {
	// Parallel calls f(0) to f(n-1) on whatever cores can be spared.
	Parallel(n int, f func(i int) error) error
	Progress(done, total int, note string)
}

// A residence holds a model's weights from their first use until all who opened the model have closed it.
type residence struct {
	users int // guarded by residences

	mu      sync.Mutex
	net     *network
	release func()
	err     error
}

// residences keeps one copy of each model's weights, however many stages use it.
var residences struct {
	sync.Mutex
	byDigest map[string]*residence
}

// weights is one user's hold on a residence.
type weights struct {
	source    *Source
	build     func(*loader) *network
	kernels   *kernel.Set
	residence *residence
}

func hold(source *Source, build func(*loader) *network) (*weights, error) {
	kernels, err := kernel.Choose()
	if err != nil {
		return nil, err
	}
	residences.Lock()
	defer residences.Unlock()
	if residences.byDigest == nil {
		residences.byDigest = map[string]*residence{}
	}
	r := residences.byDigest[source.Digest]
	if r == nil {
		r = &residence{}
		residences.byDigest[source.Digest] = r
	}
	r.users++
	return &weights{source, build, kernels, r}, nil
}

// Load fetches and packs the weights now, for a caller that treats a failure to do so apart.
func (w *weights) Load(ctx context.Context, work Work) error {
	_, err := w.network(ctx, work)
	return err
}

// network loads the weights the first time. A failure is remembered, so that each item does not try the download again.
func (w *weights) network(ctx context.Context, work Work) (*network, error) {
	r := w.residence
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.release == nil && r.err == nil {
		var err error
		if r.release, err = w.source.load(ctx, work, func(l *loader) { r.net = w.build(l) }); err != nil && ctx.Err() != nil {
			return nil, err
		}
		r.err = err
	}
	return r.net, r.err
}

// Close frees the weights if nobody else holds them. The model must not be in use, or be used again.
func (w *weights) Close() error {
	residences.Lock()
	defer residences.Unlock()
	r := w.residence
	if r == nil {
		return nil
	}
	w.residence = nil
	if r.users--; r.users == 0 {
		delete(residences.byDigest, w.source.Digest)
		if r.release != nil {
			r.release()
		}
	}
	return nil
}
