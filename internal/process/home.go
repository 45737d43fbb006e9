package process

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// Home is a temporary folder for a server that refuses to run as root, as
// PostgreSQL and PgBouncer do.
type Home struct {
	Dir    string
	Remove func() error
	owner  *syscall.Credential // nil: the harness's own user
}

// NewHome makes the folder. Under root it belongs to the user postgres, or else nobody.
func NewHome(purpose string) (h Home, err error) {
	parent := os.TempDir()
	if os.Geteuid() == 0 {
		if h.owner, err = unprivileged(); err != nil {
			return Home{}, err
		}
		if !openToAll(parent) {
			parent = "/tmp"
		}
	}
	if h.Dir, h.Remove, err = TempDir(parent, purpose); err != nil {
		return Home{}, err
	}
	if err := h.chownToOwner(h.Dir); err != nil {
		_ = h.Remove()
		return Home{}, err
	}
	return h, nil
}

// WriteFile stores a file that only the folder's owner can read.
func (h Home) WriteFile(name, content string) error {
	path := filepath.Join(h.Dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return err
	}
	return h.chownToOwner(path)
}

// Start runs a program in the folder as its owner, free of the user's PG* variables.
func (h Home) Start(log Log, stopSignal syscall.Signal, program string, args ...string) (*Process, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = h.Dir, log.File, log.File
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.owner}
	return Start(cmd, stopSignal)
}

func (h Home) chownToOwner(path string) error {
	if h.owner == nil {
		return nil
	}
	return os.Chown(path, int(h.owner.Uid), int(h.owner.Gid))
}

func unprivileged() (*syscall.Credential, error) {
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, fmt.Errorf("find a user other than root to run a server as: %w", err)
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

// openToAll reports whether any user can walk down to dir.
func openToAll(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || info.Mode().Perm()&0o001 == 0 || !filepath.IsAbs(dir) {
		return false
	}
	return dir == "/" || openToAll(filepath.Dir(dir))
}

// LookPath finds a program on PATH or in the sbin folders, which a plain
// user's PATH leaves out.
func LookPath(program string) (string, error) {
	path, err := exec.LookPath(program)
	for _, dir := range []string{"/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"} {
		if err == nil {
			break
		}
		path, err = exec.LookPath(filepath.Join(dir, program))
	}
	if err != nil {
		return "", fmt.Errorf("%s is not installed, or not on PATH", program)
	}
	return path, nil
}
