//go:build unix

package proc

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// startGroup starts a program in a process group of its own, which the watchdog
// knows of until kill is called.
func startGroup(c Command, files []*os.File) (handle *os.Process, kill, hunt func(), err error) {
	dog, err := theWatchdog()
	if err != nil {
		return nil, nil, nil, fmt.Errorf("starting the watchdog that cleans up after programs: %w", err)
	}
	pipe, err := pipeName(files[2])
	if err != nil {
		return nil, nil, nil, err
	}
	// The program may have children before its group is listed. Until then, they are known by the mark.
	line, err := dog.watch(dog.markName)
	if err == nil {
		handle, err = spawn(c, append(files[:3:3], dog.mark), groupAttributes())
	}
	if err != nil {
		dog.forget(line)
		return nil, nil, nil, err
	}
	group := handle.Pid
	kill = func() {
		_ = syscall.Kill(-group, syscall.SIGKILL) // fails when the group has ended by itself
		dog.forget(line)
	}
	if err := dog.write(line, fmt.Sprint(pipe, " ", group)); err != nil {
		kill()
		_, _ = handle.Wait()
		return nil, nil, nil, fmt.Errorf("telling the watchdog of a program: %w", err)
	}
	return handle, kill, func() { killWriters(pipe) }, nil
}

// pipeName is how /proc shows a pipe.
func pipeName(f *os.File) (string, error) {
	var stat syscall.Stat_t
	err := syscall.Fstat(int(f.Fd()), &stat)
	return fmt.Sprintf("pipe:[%d]", stat.Ino), err
}

// killWriters ends descendants that left the group, as timeout and setsid do.
// They are known by their stderr, which only Linux shows.
func killWriters(pipe string) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		id, err := strconv.Atoi(process.Name())
		if err != nil || id <= 1 {
			continue
		}
		if stderr, _ := os.Readlink("/proc/" + process.Name() + "/fd/2"); stderr == pipe {
			_ = syscall.Kill(-id, syscall.SIGKILL) // if it leads a group
			_ = syscall.Kill(id, syscall.SIGKILL)
		}
	}
}

// The watchdog is a shell, so it needs nothing of the binary that starts it. It
// sleeps on a pipe that closes when this process ends, however that happens, and
// then kills the groups listed in a file, and does as killWriters does. The list
// is a file so that keeping it up to date wakes nobody.
const watchdogScript = `trap '' HUP INT QUIT TERM
read -r _
pipes=
while read -r pipe group; do
	[ -z "$group" ] || kill -s KILL -- "-$group"
	[ -z "$pipe" ] || pipes="$pipes $pipe"
done <&3
[ -z "$pipes" ] || ls -ln /proc/[0-9]*/fd/[23] | while read -r line; do
	case "$pipes " in *" ${line##* } "*)
		id=${line##* /proc/}; id=${id%%/*}
		[ "$id" -gt 1 ] && kill -s KILL -- "-$id" "$id"
	esac
done`

const lineWidth = 40

type watchdog struct {
	lifeline *os.File // never written, and never closed
	list     *os.File
	// mark is an empty pipe that every program inherits as descriptor 3.
	mark     *os.File
	markName string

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
	mark, unused, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	closeAll(unused)
	markName, err := pipeName(mark)
	if err != nil {
		return nil, err
	}
	shell := Command{Path: "/bin/sh", Args: []string{"flow-watchdog", "-c", watchdogScript}, Dir: "/", Env: []string{"PATH=/usr/bin:/bin", "QUOTING_STYLE=literal"}}
	handle, err := spawn(shell, []*os.File{ended, null, null, list}, &syscall.SysProcAttr{Setpgid: true})
	if err != nil {
		return nil, err
	}
	return &watchdog{lifeline: lifeline, list: list, mark: mark, markName: markName}, handle.Release()
})

// watch lists an entry, and returns its line.
func (w *watchdog) watch(entry string) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	line := w.lines
	if last := len(w.free) - 1; last >= 0 {
		line, w.free = w.free[last], w.free[:last]
	} else {
		w.lines++
	}
	return line, w.write(line, entry)
}

func (w *watchdog) forget(line int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.write(line, "") // in place, so it needs no new space
	w.free = append(w.free, line)
}

func (w *watchdog) write(line int, entry string) error {
	_, err := w.list.WriteAt(fmt.Appendf(nil, "%*s\n", lineWidth-1, entry), int64(line*lineWidth))
	return err
}
