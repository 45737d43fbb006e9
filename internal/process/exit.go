package process

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// RunAtExit arranges for a shell script to run once: when runNow is called, or else when the harness
// exits, even by SIGKILL. The shell waits on a pipe whose other end only the harness holds. The script
// sees args as $1, $2 and so on.
func RunAtExit(script string, args ...string) (runNow func() error, err error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", "trap '' HUP INT TERM PIPE; read -r _; " + script, "janitor"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the clean-up shell: %w", err)
	}
	return sync.OnceValue(func() error {
		_ = pipe.Close()
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("clean up %v: %w: %s", args, err, &stderr)
		}
		return nil
	}), nil
}

// TempDir makes a folder under parent (empty: the system's) that is deleted when
// remove is called or the harness dies.
func TempDir(parent, purpose string) (dir string, remove func() error, err error) {
	dir, err = os.MkdirTemp(parent, "safeledger-"+purpose+"-")
	if err != nil {
		return "", nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	// A process that dies with the harness may still be writing there.
	remove, err = RunAtExit(`for _ in 1 2 3 4 5; do rm -rf -- "$1" && exit; sleep 1; done; exit 1`, dir)
	if err != nil {
		_ = os.Remove(dir)
		return "", nil, err
	}
	return dir, remove, nil
}
