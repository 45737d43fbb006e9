package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"safeledger/internal/testkit"
)

// panicIn returns a flag of `go build` that makes a function panic as it starts. file is relative to the
// checkout.
func panicIn(t *testing.T, file, function string) string {
	t.Helper()
	original, err := filepath.Abs("../../" + file)
	testkit.Must(t, err)
	source, err := os.ReadFile(original)
	testkit.Must(t, err)
	start := regexp.MustCompile(`(?m)^func .*\b` + function + `\(.*\{$`)
	if !start.Match(source) {
		t.Fatalf("%s has no function %s", file, function)
	}
	patched, overlay := filepath.Join(t.TempDir(), "patched.go"), filepath.Join(t.TempDir(), "overlay.json")
	testkit.Must(t, os.WriteFile(patched, start.ReplaceAll(source, []byte(`$0 panic("planted")`)), 0o600))
	text, err := json.Marshal(map[string]any{"Replace": map[string]string{original: patched}})
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(overlay, text, 0o600))
	return "-overlay=" + overlay
}

func TestAPanicOnAWorkerIsAViolationWithAShrunkScenario(t *testing.T) {
	sh := installed(t, panicIn(t, "service/followup/compensate.go", "compensate"))
	output, exit := sh(`printf 'duration: 5s\nsales: [{at: 1s, amount: 100}, {at: 2s, amount: 200, reverse: 1s}]' > s.yaml; ledgerlab run s.yaml`)
	if exit != exitViolation || !strings.Contains(output, "no-crash: fail") || !strings.Contains(output, "compensate: panic: planted") {
		t.Fatalf("exit %d:\n%s", exit, output)
	}
	if shrunk, _ := sh(`cat out/failures/no-crash-s.yaml`); !strings.Contains(shrunk, "amount: 200") || strings.Contains(shrunk, "amount: 100") {
		t.Errorf("shrunk to\n%s", shrunk)
	}
}
