// Package hubtest is a scripted hub on the loopback interface, for tests.
package hubtest

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Commit is the only commit of the server's repository.
const Commit = "0123456789abcdef0123456789abcdef01234567"

// A Server holds one repository.
type Server struct {
	URL string

	name  string
	files map[string][]byte

	mu       sync.Mutex
	requests []*http.Request
	fault    func(http.ResponseWriter, *http.Request) bool
}

// New starts a server that lasts as long as the test.
func New(tb testing.TB, name string, files map[string][]byte) *Server {
	s, stop := Start(name, files)
	tb.Cleanup(stop)
	return s
}

// Start is New for a caller that stops the server itself.
func Start(name string, files map[string][]byte) (s *Server, stop func()) {
	s = &Server{name: name, files: files}
	server := httptest.NewServer(s)
	s.URL = server.URL
	return s, server.Close
}

// FilesOf reads a folder as a repository's files.
func FilesOf(dir string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	})
}

// Fault sets a handler that sees each request first, and says whether it answered.
func (s *Server) Fault(fault func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Requests returns those received so far whose path holds part.
func (s *Server) Requests(part string) []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []*http.Request
	for _, request := range s.requests {
		if strings.Contains(request.URL.Path, part) {
			found = append(found, request)
		}
	}
	return found
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r)
	fault := s.fault
	s.mu.Unlock()
	if fault != nil && fault(w, r) {
		return
	}
	data, isFile := s.files[strings.TrimPrefix(r.URL.Path, "/"+s.name+"/resolve/"+Commit+"/")]
	switch api := "/api/models/" + s.name; {
	case isFile:
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	case r.URL.Path == api+"/revision/main":
		_ = json.NewEncoder(w).Encode(map[string]string{"sha": Commit})
	case r.URL.Path == api+"/tree/"+Commit:
		_ = json.NewEncoder(w).Encode(s.tree())
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) tree() []map[string]any {
	var tree []map[string]any
	for name, data := range s.files {
		id := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(data), data))
		file := map[string]any{"type": "file", "path": name, "size": len(data), "oid": fmt.Sprintf("%x", id)}
		if extension := path.Ext(name); extension != ".json" && extension != ".txt" {
			file["lfs"] = map[string]any{"oid": fmt.Sprintf("%x", sha256.Sum256(data))}
		}
		tree = append(tree, file)
	}
	return tree
}
