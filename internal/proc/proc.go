// Package proc starts programs so that neither they nor their descendants
// outlive their use, even if this process is killed.
//
// On Unix each program leads a process group, and one watchdog kills the groups
// that are left when this process ends. On Windows each has a job object.
package proc

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

// A Command says what to start.
type Command struct {
	// Path is the program's file, and Args begin with its name.
	Path string
	Args []string
	Dir  string
	// Env is the whole environment.
	Env []string
}

// An ExitError says that a program ended with a failure.
type ExitError struct{ State *os.ProcessState }

func (e *ExitError) Error() string { return e.State.String() }

// A process is a started program, with this side's ends of its three streams.
type process struct {
	stdin, stdout, stderr *os.File
	// childStderr is the program's end of stderr, which the caller must close.
	childStderr *os.File

	handle *os.Process
	// kill ends the program and all that it started. It may be called often.
	kill func()
	// hunt ends the descendants that kill missed. It is slow, so it is for when some may be left.
	hunt func()
}

func start(c Command) (*process, error) {
	var reads, writes [3]*os.File
	for i := range reads {
		var err error
		if reads[i], writes[i], err = os.Pipe(); err != nil {
			closeAll(reads[:i]...)
			closeAll(writes[:i]...)
			return nil, err
		}
	}
	defer closeAll(reads[0], writes[1])
	p := &process{stdin: writes[0], stdout: reads[1], stderr: reads[2], childStderr: writes[2]}
	handle, kill, hunt, err := startGroup(c, []*os.File{reads[0], writes[1], writes[2]})
	if err != nil {
		closeAll(p.stdin, p.stdout, p.stderr, p.childStderr)
		return nil, err
	}
	p.handle, p.kill, p.hunt = handle, sync.OnceFunc(kill), hunt
	return p, nil
}

// spawn starts a program. A script that was just written is busy for as long as
// another goroutine's fork holds the descriptor that wrote it, so that is waited out.
func spawn(c Command, files []*os.File, attributes *syscall.SysProcAttr) (*os.Process, error) {
	for pause := time.Millisecond; ; pause *= 2 {
		handle, err := os.StartProcess(c.Path, c.Args, &os.ProcAttr{Dir: c.Dir, Env: c.Env, Files: files, Sys: attributes})
		if !errors.Is(err, syscall.ETXTBSY) || pause > time.Second {
			return handle, err
		}
		time.Sleep(pause)
	}
}

func (p *process) wait() error {
	state, err := p.handle.Wait()
	if err == nil && !state.Success() {
		return &ExitError{State: state}
	}
	return err
}

// closeAll closes pipes, whose errors say nothing about the data that passed.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// within reports whether done was closed before the time was up.
func within(limit time.Duration, done <-chan struct{}) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-done:
		return true
	case <-timer.C:
		return false
	}
}
