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

// sharedWeights holds a model's weights from their first use until everyone who opened the model has closed it.
type sharedWeights struct {
	users int // guarded by weightCache

	mu      sync.Mutex
	net     *network
	release func()
	err     error
}

// weightCache keeps one copy of each model's weights, however many stages use the model.
var weightCache struct {
	sync.Mutex
	byKey map[weightsKey]*sharedWeights
}

type weightsKey struct {
	digest string
	// int8 names the kernels that quantized the weights, and is empty for float32.
	int8 string
}

// weights is one user's reference to a sharedWeights.
type weights struct {
	source  *Source
	build   func(*loader) *network
	kernels *kernel.Set
	key     weightsKey
	shared  *sharedWeights
}

func acquireWeights(source *Source, build func(*loader) *network) (*weights, error) {
	kernels, err := kernel.Choose()
	if err != nil {
		return nil, err
	}
	key := weightsKey{digest: source.Digest}
	if source.Int8 {
		key.int8 = kernels.Name
	}
	weightCache.Lock()
	defer weightCache.Unlock()
	if weightCache.byKey == nil {
		weightCache.byKey = map[weightsKey]*sharedWeights{}
	}
	shared := weightCache.byKey[key]
	if shared == nil {
		shared = &sharedWeights{}
		weightCache.byKey[key] = shared
	}
	shared.users++
	return &weights{source, build, kernels, key, shared}, nil
}

// Load downloads and packs the weights now, for a caller that handles a failure to load separately.
func (w *weights) Load(ctx context.Context, work Work) error {
	_, err := w.network(ctx, work)
	return err
}

// network loads the weights the first time. A failure is remembered, so that each item does not try the download again.
func (w *weights) network(ctx context.Context, work Work) (*network, error) {
	shared := w.shared
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.release == nil && shared.err == nil {
		var err error
		shared.release, err = w.source.load(ctx, work, func(l *loader) {
			if w.source.Int8 {
				l.int8 = w.kernels
			}
			shared.net = w.build(l)
			shared.net.int8 = w.source.Int8
		})
		if err != nil && ctx.Err() != nil {
			return nil, err
		}
		shared.err = err
	}
	return shared.net, shared.err
}

// Close frees the weights if nobody else holds them. The model must not be in use, or be used again.
func (w *weights) Close() error {
	weightCache.Lock()
	defer weightCache.Unlock()
	shared := w.shared
	if shared == nil {
		return nil
	}
	w.shared = nil
	shared.users--
	if shared.users == 0 {
		delete(weightCache.byKey, w.key)
		if shared.release != nil {
			shared.release()
		}
	}
	return nil
}
