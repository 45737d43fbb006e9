package edits_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"safeledger/chaos/mutants/edits"
	"safeledger/internal/testkit"
)

func list(t *testing.T, checkout string, s edits.Selection) []edits.Edit {
	t.Helper()
	all, err := edits.List(t.Context(), checkout, []string{"shop"}, s)
	testkit.Must(t, err)
	return all
}

func ids(all []edits.Edit) (names []string) {
	for _, e := range all {
		names = append(names, e.ID)
	}
	return names
}

func TestTheEditsOfAFixtureAreThoseThatCompileAndDiffer(t *testing.T) {
	var got strings.Builder
	for _, e := range list(t, "testdata", edits.Selection{}) {
		added := "(nothing)"
		if _, rest, ok := strings.Cut(strings.SplitN(e.Diff(), "@@\n", 2)[1], "\n+"); ok {
			added, _, _ = strings.Cut(strings.TrimSpace(rest), "\n")
		}
		fmt.Fprintf(&got, "\n%s %s", strings.TrimPrefix(e.ID, "shop/shop.go:"), added)
	}
	testkit.Equal(t, "the edits", got.String(), `
grace:1 const grace = 2 / time.Second
till.sell:1 if _, known := prices["tea"]; (true || known) && amount > 0 {
till.sell:2 if _, known := prices["tea"]; known {
till.sell:3 if _, known := prices["tea"]; !(known && amount > 0) {
till.sell:4 if _, known := prices["tea"]; (true || known && amount > 0) {
till.sell:5 if _, known := prices["tea"]; (false && known && amount > 0) {
till.sell:6 if _, known := prices["tea"]; known || amount > 0 {
till.sell:7 if _, known := prices["tea"]; !known && amount > 0 {
till.sell:8 if _, known := prices["tea"]; known && !(amount > 0) {
till.sell:9 if _, known := prices["tea"]; known && amount >= 0 {
till.sell:10 (nothing)
till.sell:11 t.sales--
twice:1 (nothing)`)
}

func TestShardsCoverASampleWithoutGapOrOverlap(t *testing.T) {
	s := edits.Selection{Sample: 8, Seed: 3}
	whole := ids(list(t, "testdata", s))
	testkit.Equal(t, "the sample's size", len(whole), 8)
	var parts []string
	for s.Shard, s.Shards = 1, 3; s.Shard <= s.Shards; s.Shard++ {
		parts = append(parts, ids(list(t, "testdata", s))...)
	}
	testkit.Equal(t, "the shards together", fmt.Sprint(slices.Sorted(slices.Values(parts))), fmt.Sprint(slices.Sorted(slices.Values(whole))))
}

func TestEditsAreNamedByWholeIDOrByFunction(t *testing.T) {
	named := list(t, "testdata", edits.Selection{IDs: []string{"shop/shop.go:till.sell:1", "shop/shop.go:twice"}})
	testkit.Equal(t, "the named edits", fmt.Sprint(ids(named)), "[shop/shop.go:till.sell:1 shop/shop.go:twice:1]")
	if _, err := edits.List(t.Context(), "testdata", []string{"shop"}, edits.Selection{Paths: []string{"sho"}}); err == nil {
		t.Error("a path that matches nothing was accepted")
	}
}

func TestSinceKeepsOnlyChangedLinesAndNewFiles(t *testing.T) {
	checkout := t.TempDir()
	testkit.Must(t, os.CopyFS(checkout, os.DirFS("testdata")))
	testkit.Must(t, os.WriteFile(filepath.Join(checkout, "go.mod"), []byte("module fixture\n"), 0o644))
	change := exec.CommandContext(t.Context(), "sh", "-ec", `
		git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm first
		sed -i.old 's/t.sales++/t.sales += 2/' shop/shop.go
		echo 'package shop; func added() { twice(nil) }' > shop/added.go`)
	change.Dir, change.Env = checkout, []string{"PATH=" + os.Getenv("PATH")}
	if output, err := change.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	testkit.Equal(t, "the changed edits", fmt.Sprint(ids(list(t, checkout, edits.Selection{Since: "HEAD"}))),
		"[shop/added.go:added:1 shop/shop.go:till.sell:10 shop/shop.go:till.sell:11]")
	if _, err := edits.List(t.Context(), checkout, []string{"shop"}, edits.Selection{Since: "no-such-commit"}); err == nil {
		t.Error("an unknown commit was accepted")
	}
}
