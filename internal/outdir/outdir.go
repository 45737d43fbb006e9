// Package outdir writes into a folder that may also hold somebody else's files. It lists in the folder
// what it has written, and replaces or removes a file only if that is listed and unchanged.
package outdir

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// List is the name of the list. It has a line of JSON for each write.
const List = ".ledgerlab-files"

// ErrForeign marks a file that is in the way and is not ours to replace.
var ErrForeign = errors.New("ledgerlab did not write it, or it has been changed since; move it, or choose another --out")

type entry struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256,omitempty"` // none for a folder
	Kept   bool   `json:"kept,omitempty"`   // Clear leaves it.
}

// mu keeps a reader from seeing half a line of a list.
var mu sync.Mutex

// Write writes a file that lasts until the next Clear.
func Write(dir, name string, content []byte) error {
	if err := Free(dir, name); err != nil {
		return err
	}
	// The entry comes first, so that no crash can leave a whole file that Clear would not remove.
	if err := record(dir, entry{Name: name, SHA256: fmt.Sprintf("%x", sha256.Sum256(content))}); err != nil {
		return err
	}
	partial, err := os.CreateTemp(dir, ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(content)
	if err := errors.Join(err, partial.Chmod(0o644), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), filepath.Join(dir, name))
}

// Keep has save make a file or a folder that Clear leaves, and returns its name. That is stem+extension,
// with a number between them if somebody else's file is in the way.
func Keep(dir, stem, extension string, save func(path string) error) (string, error) {
	name := stem + extension
	for n := 2; ; n++ {
		if err := Free(dir, name); err == nil {
			break
		} else if !errors.Is(err, ErrForeign) {
			return "", err
		}
		name = stem + "~" + strconv.Itoa(n) + extension
	}
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	if err := save(path); err != nil {
		return "", err
	}
	sum, err := fingerprint(path)
	if err != nil {
		return "", err
	}
	return name, record(dir, entry{Name: name, SHA256: sum, Kept: true})
}

// Adopt takes a file as if Write had written it.
func Adopt(dir, name string) error {
	sum, err := fingerprint(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	return record(dir, entry{Name: name, SHA256: sum})
}

// Free returns an error unless each of the names is unused or ours.
func Free(dir string, names ...string) error {
	entries, err := read(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		sum, err := fingerprint(path)
		if e, listed := entries[name]; err == nil && (!listed || e.SHA256 != sum) {
			return fmt.Errorf("%s is in the way: %w", path, ErrForeign)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Clear removes what Write has written in dir, but for files that have been changed since.
func Clear(dir string) error {
	entries, err := read(dir)
	if len(entries) == 0 {
		return err
	}
	var kept []entry
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e, path := entries[name], filepath.Join(dir, name)
		if _, statErr := os.Lstat(path); statErr != nil {
			continue
		} else if e.Kept {
			kept = append(kept, e)
		} else if sum, _ := fingerprint(path); sum != "" && sum == e.SHA256 { // A file that cannot be read is not as we left it.
			err = errors.Join(err, os.Remove(path))
		}
	}
	if err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(dir, List)); err != nil || kept == nil {
		return err
	}
	return record(dir, kept...)
}

// fingerprint is a file's hash, and empty for a folder. Anything else, such as a link, gets one that no entry has.
func fingerprint(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil || info.IsDir():
		return "", err
	case !info.Mode().IsRegular():
		return "not a file", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// read gives the last entry for each name. It skips a line that is damaged, or that names a file outside dir.
func read(dir string) (map[string]entry, error) {
	mu.Lock()
	defer mu.Unlock()
	text, err := os.ReadFile(filepath.Join(dir, List))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	entries := map[string]entry{}
	for line := range bytes.Lines(text) {
		var e entry
		if json.Unmarshal(line, &e) == nil && filepath.IsLocal(e.Name) {
			entries[e.Name] = e
		}
	}
	return entries, err
}

func record(dir string, entries ...entry) error {
	mu.Lock()
	defer mu.Unlock()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	list, err := os.OpenFile(filepath.Join(dir, List), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	for _, e := range entries {
		err = errors.Join(err, json.NewEncoder(list).Encode(e))
	}
	return errors.Join(err, list.Close())
}
