package outdir_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"safeledger/internal/outdir"
	"safeledger/internal/testkit"
)

func content(path ...string) string {
	text, _ := os.ReadFile(filepath.Join(path...))
	return string(text)
}

func TestOnlyOurOwnUnchangedFilesAreReplacedOrRemoved(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"ours", "ours", "edited"} {
		testkit.Must(t, outdir.Write(dir, name, []byte("report")))
	}
	for _, name := range []string{"edited", "theirs"} {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600))
	}
	testkit.Must(t, os.Symlink("theirs", filepath.Join(dir, "link")))
	for range 2 {
		for _, name := range []string{"edited", "theirs", "link"} {
			if err := outdir.Write(dir, name, nil); !errors.Is(err, outdir.ErrForeign) || content(dir, name) != "mine" {
				t.Errorf("%s: got %v, and it holds %q", name, err, content(dir, name))
			}
		}
		testkit.Must(t, outdir.Clear(dir))
		testkit.Equal(t, "our own file", content(dir, "ours"), "")
	}
}

func TestAKeptFileOutlastsClearAndStepsAsideForAnEditedOne(t *testing.T) {
	dir := t.TempDir()
	keep := func() string {
		name, err := outdir.Keep(dir, "failures/a", ".yaml", func(path string) error { return os.WriteFile(path, []byte("shrunk"), 0o600) })
		testkit.Must(t, errors.Join(err, outdir.Clear(dir)))
		testkit.Equal(t, "the kept file", content(dir, name), "shrunk")
		return name
	}
	testkit.Equal(t, "twice", keep()+" "+keep(), "failures/a.yaml failures/a.yaml")
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "failures/a.yaml"), []byte("edited"), 0o600))
	testkit.Equal(t, "after an edit", keep(), "failures/a~2.yaml")
	testkit.Equal(t, "the edited file", content(dir, "failures/a.yaml"), "edited")
}
