package sim

import (
	"slices"
	"strings"
	"testing"

	"safeledger/invariants/history"
	"safeledger/scenarios"
)

func TestNotesNameTheServicesCodeAndLeaveTheHashAlone(t *testing.T) {
	s, err := scenarios.Load("capture-beats-release")
	if err != nil {
		t.Fatal(err)
	}
	plain, plainErr := Run(t.Context(), s, Options{})
	noted, err := Run(t.Context(), s, Options{Notes: true})
	if plainErr != nil || err != nil || plain.Hash() != noted.Hash() || len(plain.Notes) > 0 {
		t.Fatalf("the runs differ: %v, %v", plainErr, err)
	}
	for text, source := range map[string]string{
		"a capture beat a release": "item.endHold service/followup/compensate.go:", "credit call": "item.refund ", "commits REVERSED": "Payment.Undo ",
	} {
		if !slices.ContainsFunc(noted.Notes, func(n history.Note) bool {
			return strings.HasPrefix(n.Text, text) && strings.Contains(strings.Join(n.Source, "\n"), source)
		}) {
			t.Errorf("no note %q from %s in %+v", text, source, noted.Notes)
		}
	}
}
