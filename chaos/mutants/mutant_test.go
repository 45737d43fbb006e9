package mutants_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"safeledger/chaos/mutants"
	"safeledger/invariants"
)

const checkout = "../.."

func planted(t *testing.T) []mutants.Mutant {
	t.Helper()
	all, err := mutants.Load(checkout, nil)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestNoPatchIsStale(t *testing.T) {
	for _, m := range planted(t) {
		if _, err := m.Overlay(checkout, t.TempDir()); err != nil {
			t.Errorf("%s: %v", m.Name, err)
		}
	}
}

func TestAStalePatchIsRefused(t *testing.T) {
	m := mutants.Mutant{Edits: []mutants.Edit{{File: "go.mod", Old: "no such text"}}}
	if _, err := m.Overlay(checkout, t.TempDir()); err == nil || !strings.Contains(err.Error(), "stale") {
		t.Errorf("got %v", err)
	}
}

func TestEveryMoneyRuleAndInvariantHasAPlantedBug(t *testing.T) {
	all := planted(t)
	for rule := 1; rule <= 10; rule++ {
		if !slices.ContainsFunc(all, func(m mutants.Mutant) bool { return m.Rule == rule }) {
			t.Errorf("none ignores money rule %d", rule)
		}
	}
	for _, invariant := range invariants.All {
		if !slices.ContainsFunc(all, func(m mutants.Mutant) bool { return m.Breaks == invariant.Name }) {
			t.Errorf("none breaks %s", invariant.Name)
		}
	}
}

func TestTheDocsListEveryPlantedBug(t *testing.T) {
	page, err := os.ReadFile(checkout + "/docs/planted-bugs.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range planted(t) {
		if want := "| `" + m.Name + "` | " + m.Story + " |"; !strings.Contains(string(page), want) {
			t.Errorf("docs/planted-bugs.md lacks %s", want)
		}
	}
}
