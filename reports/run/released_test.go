package run

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/invariants/verdict"
)

// A release wrote this file, so it is never written again. Each of its fields must keep its name and its type.
func TestAVersion1ResultStillOpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/result-v1.json")
	testkit.Must(t, err)
	var result Result
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	testkit.Must(t, strict.Decode(&result))
	testkit.Equal(t, "the verdict", result.Verdict, verdict.Pass)
	testkit.Equal(t, "payments", result.Runs[0].Payments, 1200)
}
