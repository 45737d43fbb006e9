package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/jstemmer/go-junit-report/v2/gtr"
	"github.com/jstemmer/go-junit-report/v2/parser/gotest"

	"safeledger/invariants/verdict"
)

const (
	conformanceName    = "conformance"
	conformancePackage = "./service/ledger/ledgertest"
)

// checkConformance runs the suite that holds the production SQL to the in-memory store and to plain rules. It is a Go test, so it
// needs a checkout.
func (r *Runner) checkConformance(ctx context.Context) error {
	checkout, err := findCheckout(ctx)
	if err != nil {
		r.addNotRun(conformanceName, "the stores' conformance suite was not run: "+err.Error())
		return ctx.Err()
	}
	started := time.Now()
	test := exec.CommandContext(ctx, "go", "test", "-v", "-count=1", conformancePackage)
	// The seed is fixed, like the searches', so that the verdict on a release is the same every time.
	test.Dir, test.Env = checkout, append(os.Environ(), "CGO_ENABLED=0", "RAPID_SEED=1")
	test.WaitDelay = time.Second
	output, testErr := test.CombinedOutput()
	checks, err := checksOfTests(output)
	if err != nil || testErr != nil && verdict.Of(checks) != verdict.Fail {
		return fmt.Errorf("running the stores' conformance suite: %w\n%s", errors.Join(testErr, err), output)
	}
	r.Add(verdict.Run{Scenario: conformanceName, World: "stores", Checks: checks, WallSeconds: time.Since(started).Seconds(),
		Replay: "RAPID_SEED=1 go test " + conformancePackage}, nil)
	return nil
}

// checksOfTests makes a check of each test in the output of `go test -v`.
func checksOfTests(output []byte) ([]verdict.Check, error) {
	report, err := gotest.NewParser().Parse(bytes.NewReader(output))
	if err != nil {
		return nil, err
	}
	var checks []verdict.Check
	for _, tested := range report.Packages {
		for _, test := range tested.Tests {
			check := verdict.Check{Name: test.Name, Verdict: verdict.Pass, Examined: 1}
			switch printed := strings.Join(test.Output, "\n"); test.Result {
			case gtr.Pass:
			case gtr.Fail:
				check.Verdict, check.Violated = verdict.Fail, 1
				check.Violations = []verdict.Violation{{Message: "the test failed", Evidence: printed}}
			default:
				check.Verdict, check.Examined, check.Note = verdict.Inconclusive, 0, "the test was skipped or did not end: "+printed
			}
			checks = append(checks, check)
		}
	}
	if len(checks) == 0 {
		return nil, errors.New("it ran no test")
	}
	return checks, nil
}
