package store

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// announceAfter spares a short run the cost of a holder file and a socket.
	announceAfter = 50 * time.Millisecond
	lockPoll      = 10 * time.Millisecond
	// patience is how long a holder may stay silent before it is reported as unknown or unreachable.
	patience = 2 * time.Second
)

// A Holder is the process that has a store open.
type Holder struct {
	PID     int       `json:"pid"`
	Host    string    `json:"host"`
	User    string    `json:"user"`
	Command string    `json:"command"`
	Since   time.Time `json:"since"`
}

func (h Holder) String() string {
	if h.PID == 0 {
		return "another process"
	}
	who, command := h.Host, h.Command
	if h.User != "" {
		who = h.User + "@" + h.Host
	}
	if command == "" {
		command = "flow"
	}
	return fmt.Sprintf("`%s` (pid %d, %s, since %s)", command, h.PID, who, h.Since.Local().Format(time.DateTime))
}

// An announcement is the content of the holder file.
type announcement struct {
	Holder
	Socket string `json:"socket,omitempty"`
}

func thisProcess(command string, since time.Time) Holder {
	host, _ := os.Hostname()
	user := os.Getenv("USER")
	if user == "" {
		user = os.Getenv("USERNAME")
	}
	return Holder{PID: os.Getpid(), Host: host, User: user, Command: command, Since: since}
}

func readAnnouncement(dir string) (a announcement, ok bool) {
	data, err := os.ReadFile(filepath.Join(dir, holderFile))
	if err != nil || json.Unmarshal(data, &a) != nil {
		return announcement{}, false
	}
	return a, true
}

// withdrawAnnouncement removes the holder file and the socket, also those of a killed process.
func withdrawAnnouncement(dir string) {
	if a, ok := readAnnouncement(dir); ok {
		removeSocket(a.Socket)
	}
	_ = removeIfThere(filepath.Join(dir, holderFile)) // a stale one only misnames the holder
}

// tryLock returns nil if another process holds the store. The system frees the lock when its process ends.
func tryLock(dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the store %s (--store can put it on a local disk): %w", dir, err)
	}
	if !locked {
		return nil, nil //nolint:nilnil // held by another
	}
	return lock, nil
}

func waitForLock(ctx context.Context, dir string, waiting func(Holder)) (*flock.Flock, error) {
	for start := time.Now(); ; {
		if lock, err := tryLock(dir); lock != nil || err != nil {
			return lock, err
		}
		if waiting != nil {
			if a, ok := readAnnouncement(dir); ok || time.Since(start) > patience {
				waiting(a.Holder)
				waiting = nil
			}
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(lockPoll):
		return nil
	}
}
