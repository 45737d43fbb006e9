package reach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/coverage"

	"golang.org/x/tools/cover"
)

// ErrNoCoverage means that the program does not count the lines that it runs.
var ErrNoCoverage = errors.New("ledgerlab was built without coverage; `make gate` uses a build that has it")

// OwnProfile returns the lines that this process has run so far, in the format of `go tool cover`. The
// program must be built with -cover -covermode=atomic, and Go must be installed.
func OwnProfile(ctx context.Context) ([]byte, error) {
	if coverage.WriteMeta(io.Discard) != nil {
		return nil, ErrNoCoverage
	}
	dir, err := os.MkdirTemp("", "safeledger-coverage-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := errors.Join(coverage.WriteMetaDir(dir), coverage.WriteCountersDir(dir)); err != nil {
		return nil, err
	}
	profile := filepath.Join(dir, "profile.txt")
	if output, err := exec.CommandContext(ctx, "go", "tool", "covdata", "textfmt", "-i", dir, "-o", profile).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go tool covdata: %w %s", err, output)
	}
	return os.ReadFile(profile)
}

// sum adds profiles up. The parser adds the counts of a block that it meets more than once, and wants
// the line that names the mode only at the top.
func sum(profiles [][]byte) ([]*cover.Profile, error) {
	all := bytes.NewBufferString("mode: atomic\n")
	for _, profile := range profiles {
		_, blocks, _ := bytes.Cut(profile, []byte("\n"))
		all.Write(blocks)
	}
	return cover.ParseProfilesFromReader(all)
}
