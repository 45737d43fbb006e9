package edits

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// lineRange is the lines from first to last, both included.
type lineRange struct{ first, last int }

// keepChanged keeps the edits that touch a line that differs between a commit and the working tree.
func keepChanged(ctx context.Context, checkout, commit string, all []Edit) (kept []Edit, err error) {
	changed := map[string][]lineRange{}
	for _, e := range all {
		if _, known := changed[e.File]; !known {
			if changed[e.File], err = changedLines(ctx, checkout, commit, e.File); err != nil {
				return nil, fmt.Errorf("finding the lines changed since %s: %w", commit, err)
			}
		}
		if slices.ContainsFunc(changed[e.File], func(r lineRange) bool { return r.first <= e.lastLine() && e.Line <= r.last }) {
			kept = append(kept, e)
		}
	}
	return kept, nil
}

// hunkHeader captures the first line and the number of lines on the new side of a hunk.
var hunkHeader = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

func changedLines(ctx context.Context, checkout, commit, file string) (ranges []lineRange, err error) {
	diff, err := git(ctx, checkout, "diff", "--unified=0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--end-of-options", commit, "--", file)
	if err != nil {
		return nil, err
	}
	if untracked, err := git(ctx, checkout, "ls-files", "--others", "--", file); err != nil || untracked != "" {
		return []lineRange{{1, math.MaxInt}}, err
	}
	for _, hunk := range hunkHeader.FindAllStringSubmatch(diff, -1) {
		first, _ := strconv.Atoi(hunk[1]) // The pattern admits only digits.
		if count, _ := strconv.Atoi(cmp.Or(hunk[2], "1")); count > 0 {
			ranges = append(ranges, lineRange{first, first + count - 1})
		}
	}
	return ranges, nil
}

func git(ctx context.Context, checkout string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stderr = checkout, &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return string(output), nil
}
