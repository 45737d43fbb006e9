package sandbox_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"safeledger/chaos/sandbox"
	"safeledger/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestTheSandboxDoesWhatItPrints(t *testing.T) {
	service, _ := testkit.Binaries(t)
	s, err := sandbox.Start(t.Context(), sandbox.Options{ServiceBin: service, DatabaseURL: testkit.DurableDatabase(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()

	for _, a := range sandbox.Accounts() {
		answer, err := s.Pay(t.Context(), a.No, a.No)
		if err != nil || !strings.Contains(answer, `"`+a.Outcome+`"`) || strings.Contains(answer, `"standIn":true`) != (a.No == "stand-in") {
			t.Errorf("%s should give %s, and gave %s (%v)", a.No, a.Outcome, answer, err)
		}
	}

	testkit.Need(t, "curl")
	var printed strings.Builder
	if err := s.Describe(&printed); err != nil {
		t.Fatal(err)
	}
	line := regexp.MustCompile(`curl .*`).FindString(printed.String())
	if answer, err := exec.CommandContext(t.Context(), "sh", "-c", line).Output(); err != nil || !strings.Contains(string(answer), `"APPROVED"`) {
		t.Errorf("%s\ngave %s (%v)", line, answer, err)
	}
	line = "export SAFELEDGER_DATABASE_URL='" + s.DatabaseURL() + "'\n" + regexp.MustCompile(`curl .* reconcile .*`).FindString(printed.String())
	if report, err := exec.CommandContext(t.Context(), "sh", "-c", line).CombinedOutput(); err != nil || !strings.Contains(string(report), "matched") {
		t.Errorf("%s\ngave %s (%v)", line, report, err)
	}
}
