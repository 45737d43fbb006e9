package generated_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"safeledger/chaos/mutants/edits"
	"safeledger/chaos/mutants/generated"
	"safeledger/internal/testkit"
	"safeledger/invariants/verdict"
)

// threeOfFour is results in which three of four edits were caught.
func threeOfFour() generated.Results {
	caught := generated.Result{Edit: edits.Edit{File: "a/a.go"}, Caught: true, Outcome: "panicked", Diff: "-noticed"}
	survivor := generated.Result{Edit: edits.Edit{File: "b/b.go"}, Outcome: generated.NeverReached, Diff: "-survived"}
	return generated.Results{Edits: []generated.Result{caught, caught, survivor, caught}}
}

func TestTheVerdictFailsBelowTheFloorAndDoubtsABrokenBaseline(t *testing.T) {
	results := threeOfFour()
	testkit.Equal(t, "at the floor", generated.NewReport(results, 75).Verdict(), verdict.Pass)
	testkit.Equal(t, "below the floor", generated.NewReport(results, 76).Verdict(), verdict.Fail)
	results.Unusable = []string{"baseline: one-answer"}
	testkit.Equal(t, "with a scenario that fails unedited", generated.NewReport(results, 75).Verdict(), verdict.Inconclusive)
}

func TestTheReportShowsTheDiffsOfSurvivorsOnly(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, generated.NewReport(threeOfFour(), 80).Write(dir, io.Discard))
	for _, name := range []string{"index.html", "survivors.txt"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		testkit.Must(t, err)
		if !strings.Contains(string(text), "-survived") || strings.Contains(string(text), "-noticed") {
			t.Errorf("%s has the wrong diffs:\n%s", name, text)
		}
	}
}
