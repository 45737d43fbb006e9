// Package process starts things that must not outlive the harness: processes,
// temporary folders and the loopback ports that they use.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// Process is a running program.
type Process struct {
	cmd        *exec.Cmd
	stopSignal syscall.Signal
	done       chan struct{}
	err        error
}

// Start runs cmd in a process group of its own, so that Ctrl-C reaches only the
// harness, which then stops its children in order. Stop sends stopSignal,
// and on Linux so does the kernel when the harness dies.
func Start(cmd *exec.Cmd, stopSignal syscall.Signal) (*Process, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	dieWithParent(cmd.SysProcAttr, stopSignal)

	p := &Process{cmd: cmd, stopSignal: stopSignal, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel sends stopSignal when the thread that forked ends, and not only when the
		// whole process does, so this goroutine keeps its thread until the child has exited.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", filepath.Base(cmd.Path), err)
	}
	return p, nil
}

// Pid is the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Signal sends sig. A process that has exited ignores it.
func (p *Process) Signal(sig syscall.Signal) error {
	if err := p.cmd.Process.Signal(sig); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("signal %s: %w", filepath.Base(p.cmd.Path), err)
	}
	return nil
}

// Wait returns how the process exited. If ctx ends first, it stops the process.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return errors.Join(ctx.Err(), p.Stop())
	}
}

// Stop ends the process with the signal given to Start, and waits for it.
func (p *Process) Stop() error {
	if err := p.Signal(p.stopSignal); err != nil {
		return err
	}
	<-p.done
	return nil
}
