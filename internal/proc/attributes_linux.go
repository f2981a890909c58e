package proc

import "syscall"

// Pdeathsig covers the moment between a program's start and the watchdog's hearing of it.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
