package run

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"safeledger/internal/outdir"
	"safeledger/reports/page"
)

// Clear removes an earlier report from dir, so that a command that stops early leaves no old pass behind.
func Clear(dir string) error {
	if err := errors.Join(adoptUnlisted(dir), outdir.Clear(dir)); err != nil {
		return fmt.Errorf("removing the earlier report: %w", err)
	}
	return nil
}

// Prepare clears dir, and makes sure that a report can be written there, with any further files of these names.
func Prepare(dir string, more ...string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("making the report's folder: %w", err)
	}
	if err := Clear(dir); err != nil {
		return err
	}
	return outdir.Free(dir, append(more, page.Index, junitFile, resultFile, summaryFile)...)
}

// unlistedFiles are what earlier releases, which kept no list of their files, wrote along with a page: a
// pattern for the name, and some text that is always in the file.
var unlistedFiles = map[string]string{
	page.Index: `content="default-src 'none'; style-src 'unsafe-inline'"`, resultFile: "\"version\": 1,\n  \"verdict\": ",
	junitFile: "<testsuites name=", summaryFile: "\n\n**", "shard.json": "{", "*.reach.json": "", "coverage.txt": "mode: ",
	"payments.csv": ",", "what-if.csv": ",", "edits.json": "[", "survivors.txt": "",
}

// adoptUnlisted recognises the report of an earlier release, or a copy without its list. Its files are
// those that look right and were written at about the same time as its page.
func adoptUnlisted(dir string) (err error) {
	const together = 10 * time.Second
	looksRight := func(name, text string) (written time.Time, ok bool) {
		info, err := os.Lstat(filepath.Join(dir, name))
		if err != nil || !info.Mode().IsRegular() {
			return written, false
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		return info.ModTime(), err == nil && bytes.Contains(content, []byte(text))
	}
	if _, err := os.Lstat(filepath.Join(dir, outdir.List)); err == nil {
		return nil
	}
	pageWritten, isOurs := looksRight(page.Index, unlistedFiles[page.Index])
	if !isOurs {
		return nil
	}
	for pattern, text := range unlistedFiles {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are valid.
		for _, name := range names {
			if written, ok := looksRight(name, text); ok && written.Sub(pageWritten).Abs() < together {
				err = errors.Join(err, outdir.Adopt(dir, name))
			}
		}
	}
	return err
}
