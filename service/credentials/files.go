package credentials

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// pollEvery is how often files are read. Their text is compared, since a
	// renewal may swap a symbolic link or keep a file's time and size.
	pollEvery = 500 * time.Millisecond
	// maxFileBytes leaves room for a bundle of every public CA.
	maxFileBytes = 1 << 20
)

// file is a path and the flag that gave it. With no path, its text is empty.
type file struct{ flag, path string }

func (f file) read() (string, error) {
	opened, err := os.Open(f.path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.flag, err)
	}
	defer opened.Close()
	raw, err := io.ReadAll(io.LimitReader(opened, maxFileBytes+1))
	text := strings.TrimSpace(strings.TrimPrefix(string(raw), "\uFEFF"))
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", f.flag, err)
	case len(raw) > maxFileBytes:
		return "", fmt.Errorf("%s: %s is over 1 MiB", f.flag, f.path)
	case text == "":
		return "", fmt.Errorf("%s: %s is empty", f.flag, f.path)
	case strings.ContainsRune(text, 0):
		return "", fmt.Errorf("%s: %s is not UTF-8 text", f.flag, f.path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}

// readOnce reports whether the file is a pipe or the like, which has nothing more to give after the first reading.
func (f file) readOnce() bool {
	info, err := os.Stat(f.path)
	return f.path == "" || err == nil && !info.Mode().IsRegular()
}

// reading is what some files held at one time, or why one could not be read.
type reading struct {
	texts []string
	err   error
}

func (r reading) equal(other reading) bool {
	return slices.Equal(r.texts, other.texts) && fmt.Sprint(r.err) == fmt.Sprint(other.err)
}

// watch parses files now, and again after each change until ctx ends. It
// returns a function that gives the last good value, and never waits for a
// disk. A change counts once two readings in a row agree, so that a writer can
// finish. One that cannot be parsed is logged once.
func watch[V any](ctx context.Context, log *slog.Logger, parse func(texts []string) (V, error), files ...file) (func() V, error) {
	var current atomic.Pointer[V]
	use := func(r reading) error {
		if r.err != nil {
			return r.err
		}
		value, err := parse(r.texts)
		if err == nil {
			current.Store(&value)
		}
		return err
	}
	first := readFiles(files, make([]string, len(files)))
	if err := use(first); err != nil {
		return nil, err
	}
	var flags []string
	changing := slices.Clone(files)
	for i, f := range files {
		if f.readOnce() {
			changing[i].path = ""
		} else {
			flags = append(flags, f.flag)
		}
	}
	poll := func() {
		for handled, previous := first, first; pause(ctx, pollEvery); {
			latest := readFiles(changing, first.texts)
			if latest.equal(previous) && !latest.equal(handled) {
				handled = latest
				if err := use(latest); err != nil {
					log.Error("changed credentials cannot be used, so the last good ones stay in use", "error", err)
				} else {
					log.Info("changed credentials are in use", "flags", strings.Join(flags, " "))
				}
			}
			previous = latest
		}
	}
	if len(flags) > 0 {
		go poll()
	}
	return func() V { return *current.Load() }, nil
}

// readFiles takes the text of a file that has no path from known.
func readFiles(files []file, known []string) reading {
	texts := slices.Clone(known)
	for i, f := range files {
		if f.path == "" {
			continue
		}
		var err error
		if texts[i], err = f.read(); err != nil {
			return reading{err: err}
		}
	}
	return reading{texts: texts}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
