package store

import (
	"bufio"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	socketName = "flow.sock"
	// socketPrefix starts the name of a socket's folder outside the store.
	socketPrefix = "flow-socket-"
	// maxSocketPath is what macOS allows, the least of the three systems.
	maxSocketPath = 103
)

// A request is one call of the catalogue. None depends on an earlier one, so each can be repeated elsewhere.
type request struct {
	Op         operation
	Key, Other []byte
}

type operation int

const (
	opGet operation = iota + 1
	opPage
	opDrop
)

type response struct {
	Bytes   []byte // the value, or where the next page starts
	Pairs   []pair
	Dropped bool
}

func (r request) answer(c catalogue) (a response, err error) {
	switch {
	case len(r.Key) == 0:
		err = errors.ErrUnsupported
	case r.Op == opGet:
		a.Bytes, err = c.get(r.Key)
	case r.Op == opPage:
		a.Pairs, a.Bytes, err = c.page(r.Key, r.Other)
	case r.Op == opDrop:
		a.Dropped, err = c.drop(r.Key, r.Other)
	default:
		err = errors.ErrUnsupported
	}
	return a, err
}

// A server names the holder of a store to other processes, and answers them from its index.
type server struct {
	timer   *time.Timer
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func serveSoon(dir, command string, c catalogue) *server {
	ctx, cancel := context.WithCancel(context.Background())
	s, since := &server{cancel: cancel}, time.Now()
	s.running.Add(1)
	s.timer = time.AfterFunc(announceAfter, func() {
		defer s.running.Done()
		s.serve(ctx, dir, thisProcess(command, since), c)
	})
	return s
}

// serve does what it can: without a socket, readers wait as writers do.
func (s *server) serve(ctx context.Context, dir string, holder Holder, c catalogue) {
	listener, path := listen(ctx, dir)
	defer removeSocket(path)
	if text, err := json.Marshal(announcement{holder, path}); err == nil {
		_ = replaceFile(filepath.Join(dir, holderFile), text)
	}
	defer withdrawAnnouncement(dir)
	if listener == nil {
		<-ctx.Done()
		return
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			_ = pause(ctx)
			continue
		}
		s.running.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			converse(conn, c)
		})
	}
}

func converse(conn net.Conn, c catalogue) {
	in, out := gob.NewDecoder(bufio.NewReader(conn)), gob.NewEncoder(conn)
	for {
		var r request
		if in.Decode(&r) != nil {
			return
		}
		if a, err := r.answer(c); err != nil || out.Encode(a) != nil {
			return
		}
	}
}

func (s *server) stop() {
	if s.timer.Stop() {
		s.running.Done()
	}
	s.cancel()
	s.running.Wait()
}

// listen makes a socket in a folder that only this user can enter: in the store, or
// among the temporary files where that path is too long or its file system has no sockets.
func listen(ctx context.Context, dir string) (net.Listener, string) {
	folders := []func() (string, error){
		func() (string, error) {
			own := filepath.Join(dir, socketDir)
			return own, errors.Join(os.RemoveAll(own), os.Mkdir(own, 0o700))
		},
		func() (string, error) { return os.MkdirTemp("", socketPrefix) },
		func() (string, error) { return os.MkdirTemp("/tmp", socketPrefix) },
	}
	for _, makeFolder := range folders {
		folder, err := makeFolder()
		if err != nil {
			continue
		}
		if path, err := filepath.Abs(filepath.Join(folder, socketName)); err == nil && len(path) <= maxSocketPath {
			if listener, err := new(net.ListenConfig).Listen(ctx, "unix", path); err == nil {
				_ = os.Chmod(path, 0o600) // the folder guards it already
				return listener, path
			}
		}
		_ = os.Remove(folder)
	}
	return nil, ""
}

// removeSocket removes only what listen makes, since the path may come from a file.
func removeSocket(path string) {
	folder := filepath.Dir(path)
	if name := filepath.Base(folder); filepath.Base(path) != socketName || (name != socketDir && !strings.HasPrefix(name, socketPrefix)) {
		return
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
		_ = os.Remove(path)
	}
	_ = os.Remove(folder)
}
