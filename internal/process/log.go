package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Log is the file that a process writes to, across its restarts.
type Log struct{ *os.File }

// OpenLog starts dir/name.log afresh.
func OpenLog(dir, name string) (Log, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return Log{}, fmt.Errorf("make the log folder: %w", err)
	}
	f, err := os.OpenFile(filepath.Join(dir, name+".log"), os.O_CREATE|os.O_TRUNC|os.O_RDWR|os.O_APPEND, 0o600)
	return Log{f}, err
}

// logTailBytes is how much of the end of a log Explain quotes.
const logTailBytes = 2000

// Explain adds the end of the log to err, if there is one: the log itself may
// be gone by the time that anybody reads the error.
func (l Log) Explain(err error) error {
	if err == nil {
		return nil
	}
	tail := make([]byte, logTailBytes)
	var n int
	if info, statErr := l.Stat(); statErr == nil {
		n, _ = l.ReadAt(tail, max(0, info.Size()-int64(len(tail))))
	}
	name := strings.TrimSuffix(filepath.Base(l.Name()), ".log")
	return fmt.Errorf("%s: %w; its log ends:\n%s", name, err, strings.TrimSpace(string(tail[:n])))
}
