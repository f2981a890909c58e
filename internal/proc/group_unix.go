//go:build unix

package proc

import (
	"fmt"
	"os"
	"sync"
	"syscall"
)

// startGroup starts a program in a process group of its own, which the watchdog
// knows of until kill is called.
func startGroup(c Command, files []*os.File) (handle *os.Process, kill func(), err error) {
	dog, err := theWatchdog()
	if err != nil {
		return nil, nil, fmt.Errorf("starting the watchdog that cleans up after programs: %w", err)
	}
	if handle, err = spawn(c, files, groupAttributes()); err != nil {
		return nil, nil, err
	}
	group := handle.Pid
	line, err := dog.watch(group)
	kill = func() {
		_ = syscall.Kill(-group, syscall.SIGKILL) // fails when the group has ended by itself
		dog.forget(line)
	}
	if err != nil {
		kill()
		_, _ = handle.Wait()
		return nil, nil, fmt.Errorf("telling the watchdog of a program: %w", err)
	}
	return handle, kill, nil
}

// The watchdog is a shell, so it needs nothing of the binary that starts it. It
// sleeps on a pipe that closes when this process ends, however that happens, and
// then kills the groups listed in a file. The list is a file so that keeping it
// up to date wakes nobody.
const watchdogScript = `trap '' HUP INT QUIT TERM
read -r _
while read -r group; do [ -z "$group" ] || kill -s KILL -- "-$group"; done <&3`

const lineWidth = 12

type watchdog struct {
	lifeline *os.File // never written, and never closed
	list     *os.File

	mu    sync.Mutex
	lines int
	free  []int
}

var theWatchdog = sync.OnceValues(func() (*watchdog, error) {
	list, err := os.CreateTemp("", "flow-groups-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(list.Name()); err != nil {
		return nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer closeAll(null)
	ended, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(ended)
	shell := Command{Path: "/bin/sh", Args: []string{"flow-watchdog", "-c", watchdogScript}, Dir: "/", Env: []string{}}
	handle, err := spawn(shell, []*os.File{ended, null, null, list}, &syscall.SysProcAttr{Setpgid: true})
	if err != nil {
		return nil, err
	}
	return &watchdog{lifeline: lifeline, list: list}, handle.Release()
})

// watch lists a group, and returns its line.
func (w *watchdog) watch(group int) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	line := w.lines
	if last := len(w.free) - 1; last >= 0 {
		line, w.free = w.free[last], w.free[:last]
	} else {
		w.lines++
	}
	return line, w.write(line, group)
}

func (w *watchdog) forget(line int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.write(line, "") // in place, so it needs no new space
	w.free = append(w.free, line)
}

func (w *watchdog) write(line int, entry any) error {
	_, err := w.list.WriteAt(fmt.Appendf(nil, "%*v\n", lineWidth-1, entry), int64(line*lineWidth))
	return err
}
