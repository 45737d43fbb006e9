package reach

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/invariants/verdict"
)

const source = `package pay

func (t *Till) Pay(amount int) bool {
	if amount > 100 {
		return false
	}
	return true
}
`

// These profiles of source are from a run that paid little, and from one that paid much.
const (
	blockOf    = "\nsafeledger/service/pay/pay.go:"
	smallSales = "mode: atomic" + blockOf + "3.37,4.18 1 1" + blockOf + "4.18,6.3 1 0" + blockOf + "7.2,7.13 1 1\n"
	largeSales = "mode: atomic" + blockOf + "3.37,4.18 1 1" + blockOf + "4.18,6.3 1 1" + blockOf + "7.2,7.13 1 0\n"
)

func judge(t *testing.T, source, exempt string, profiles ...string) ([]verdict.Check, error) {
	t.Helper()
	checkout := t.TempDir()
	for name, text := range map[string]string{"service/pay/pay.go": source, exemptionsFile: "exempt: [" + exempt + "]"} {
		path := filepath.Join(checkout, name)
		testkit.Must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)))
	}
	var all [][]byte
	for _, profile := range profiles {
		all = append(all, []byte(profile))
	}
	return Judge(checkout, all)
}

func TestABranchThatNeverRanIsNamed(t *testing.T) {
	checks, err := judge(t, source, "", smallSales)
	testkit.Must(t, err)
	testkit.Equal(t, "the verdict", verdict.Of(checks), verdict.Inconclusive)
	testkit.Equal(t, "the message", checks[0].Violations[0].Message, "service/pay/pay.go:4-6, in Till.Pay, never ran")
}

func TestLinesAreJudgedOnTheSumOfProfilesAndTheExemptions(t *testing.T) {
	exempting := func(function, code string) string {
		return "{file: service/pay/pay.go, function: " + function + ", code: '" + code + "', why: because}"
	}
	for name, c := range map[string]struct {
		exempt   string
		profiles []string
		want     verdict.Verdict
	}{
		"two profiles that cover all":      {"", []string{smallSales, largeSales}, verdict.Pass},
		"an exempt branch":                 {exempting("Till.Pay", "> 100 { return false"), []string{smallSales}, verdict.Pass},
		"an exemption for code that ran":   {exempting("Till.Pay", "return true"), []string{smallSales}, verdict.Fail},
		"an exemption for a lost function": {exempting("Till.Refund", ""), []string{smallSales}, verdict.Fail},
	} {
		checks, err := judge(t, source, c.exempt, c.profiles...)
		testkit.Must(t, err)
		testkit.Equal(t, name, verdict.Of(checks), c.want)
	}
}

func TestThereIsNoVerdictOnBadInput(t *testing.T) {
	for says, c := range map[string]struct{ source, exempt, profile string }{
		"not the source":         {"package pay\n", "", smallSales},
		"needs a file and a why": {source, "{file: service/pay/pay.go}", smallSales},
		"counts none":            {source, "", "mode: atomic\n"},
	} {
		if _, err := judge(t, c.source, c.exempt, c.profile); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want an error with %q, got %v", says, err)
		}
	}
}

func TestTheCheckoutsExemptionsNameFilesThatExist(t *testing.T) {
	exempt, err := readExemptions("../..")
	testkit.Must(t, err)
	for _, e := range exempt {
		if _, err := os.Stat(filepath.Join("../..", e.File)); err != nil {
			t.Error(err)
		}
	}
}
