package store

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A visitor reads a store through the process that holds it. When that one ends, it asks the next, or takes the store itself.
type visitor struct {
	view
	ctx     context.Context //nolint:containedctx // Reader's methods take none, and may have to wait
	dir     string
	options Options

	mu     sync.Mutex
	own    *Store
	hangUp func()
	in     *gob.Decoder
	out    *gob.Encoder
	closed bool
}

// OpenReader reads the store in dir: directly if it is free, and else through its holder.
// A direct reader holds the store until it is closed. ctx bounds every wait, later ones too.
func OpenReader(ctx context.Context, dir string, options Options) (Reader, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	current, err := checkFormat(dir)
	if err != nil {
		return nil, err
	}
	if !current && !exists(filepath.Join(dir, lockFile)) {
		return nil, noStore(dir)
	}
	v := &visitor{ctx: ctx, dir: dir, options: options}
	if err := v.connect(); err != nil {
		return nil, err
	}
	if v.own != nil {
		return v.own, nil
	}
	v.view = view{
		catalogue: v,
		packs:     &packs{dir: filepath.Join(dir, packsDir)},
		records:   &recordLog{path: filepath.Join(dir, recordsFile), shared: true},
	}
	return v, nil
}

type noStore string

func (dir noStore) Error() string { return fmt.Sprintf("there is no store in %s", string(dir)) }

func (noStore) Unwrap() error { return ErrNotFound }

// connect takes the store or reaches its holder, whichever can be done first.
func (v *visitor) connect() error {
	host, _ := os.Hostname()
	for start := time.Now(); v.ctx.Err() == nil; {
		lock, err := tryLock(v.dir)
		if err != nil {
			return err
		}
		if lock != nil {
			v.own, err = openLocked(v.dir, lock, v.options)
			return err
		}
		a, _ := readAnnouncement(v.dir)
		if a.Host == host && filepath.Base(a.Socket) == socketName && v.dial(a.Socket) {
			_, err := checkFormat(v.dir) // the holder may be a newer flow
			if err != nil {
				v.disconnect()
			}
			return err
		}
		if v.options.Waiting != nil && time.Since(start) > patience {
			v.options.Waiting(a.Holder)
			v.options.Waiting = nil
		}
		_ = pause(v.ctx) // the loop ends with it
	}
	return v.ctx.Err()
}

func (v *visitor) dial(path string) bool {
	conn, err := new(net.Dialer).DialContext(v.ctx, "unix", path)
	if err != nil {
		return false
	}
	stop := context.AfterFunc(v.ctx, func() { _ = conn.Close() })
	v.hangUp = func() {
		stop()
		_ = conn.Close()
	}
	v.in, v.out = gob.NewDecoder(bufio.NewReader(conn)), gob.NewEncoder(conn)
	return true
}

func (v *visitor) disconnect() {
	if v.hangUp != nil {
		v.hangUp()
		v.hangUp = nil
	}
}

func (v *visitor) ask(r request) (response, error) {
	const maxTries = 100
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		return response{}, errClosed
	}
	var err error
	for range maxTries {
		if v.own == nil && v.hangUp == nil {
			if err := v.connect(); err != nil {
				return response{}, err
			}
		}
		if v.own != nil {
			return r.answer(v.own)
		}
		var a response
		if err = v.out.Encode(r); err == nil {
			if err = v.in.Decode(&a); err == nil {
				return a, nil
			}
		}
		v.disconnect()
		_ = pause(v.ctx) // connect reports it
	}
	return response{}, fmt.Errorf("the process that holds %s does not answer: %s", v.dir, err.Error())
}

func (v *visitor) get(key []byte) ([]byte, error) {
	a, err := v.ask(request{Op: opGet, Key: key})
	return a.Bytes, err
}

func (v *visitor) page(prefix, from []byte) ([]pair, []byte, error) {
	a, err := v.ask(request{opPage, prefix, from})
	return a.Pairs, a.Bytes, err
}

func (v *visitor) drop(key, value []byte) (bool, error) {
	a, err := v.ask(request{opDrop, key, value})
	return a.Dropped, err
}

func (v *visitor) Close() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		return nil
	}
	v.closed = true
	v.disconnect()
	err := v.records.close()
	if v.own != nil {
		err = errors.Join(err, v.own.Close())
	}
	return err
}
