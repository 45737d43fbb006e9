package contract_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"safeledger/invariants/contract"
	"safeledger/invariants/verdict"
	"safeledger/walletsim"
)

func withDefect(name string) func(*walletsim.Config) {
	return func(c *walletsim.Config) { c.Defect = name }
}

func TestEveryDefectIsCaughtUnderItsContract(t *testing.T) {
	covered := map[string]bool{}
	for _, d := range walletsim.Defects() {
		covered[d.Contract] = true
		eachRun(t, d.Name, func(t *testing.T, seed uint64) {
			inWorld(t, func(c *walletsim.Config) { c.Defect, c.Seed = d.Name, seed }, func(t *testing.T, w *world) {
				if !*everyContract {
					w.Only = []string{d.Contract}
				}
				if *runs == 0 {
					w.Rounds = 1
				}
				if d.NeedsFixture {
					w.withFixtures()
				}
				checks, err := contract.Check(t.Context(), w.Options)
				t.Log(summary(slices.DeleteFunc(slices.Clone(checks), func(c verdict.Check) bool { return c.Verdict != verdict.Fail })), err)
				i := slices.IndexFunc(checks, func(c verdict.Check) bool { return c.Name == d.Contract && c.Verdict == verdict.Fail })
				if i < 0 {
					t.Fatalf("%+v: %v", checks, err)
				}
				if e := checks[i].Violations[0].Evidence; len(d.Contract) == 2 && (!strings.HasPrefix(e, "before: ") || !strings.Contains(e, "\nafter: ")) {
					t.Errorf("the evidence lacks balances:\n%s", e)
				}
				if err == nil { // Some defects leave what no call can undo. The run must then say so.
					w.wantRestored(t)
				} else if !d.Lasting && !strings.Contains(err.Error(), "--only leaves out") {
					t.Error(err)
				}
			})
		})
	}
	if len(covered) != len(contract.Names) {
		t.Errorf("defects cover only %v", covered)
	}
}

func TestAFailureIsShrunkToTheRequestsThatProveIt(t *testing.T) {
	t.Parallel()
	inWorld(t, withDefect("funds-before-duplicate"), func(t *testing.T, w *world) {
		w.brief("V2")
		w.Accounts = []string{"A"}
		checks, err := contract.Check(t.Context(), w.Options)
		// The directed case has five debits up to the breach, of which two repeats prove nothing.
		if summary(checks) != "V2:fail" || strings.Count(checks[0].Violations[0].Evidence, " POST ") != 3 {
			t.Errorf("%+v: %v", checks, err)
		}
	})
}

func TestALongerAgeFindsWhatIsForgottenLater(t *testing.T) {
	t.Parallel()
	for defect, want := range map[string]string{"": "H4:pass V5:pass", "nightly": "H4:pass V5:fail"} {
		inWorld(t, nil, func(t *testing.T, w *world) {
			start, forgetful := time.Now(), replacing(`\[\{"debitId.*\]`, "[]")
			w.front = rewritingAfter(start.Add(2*time.Hour), defect != "", forgetful)
			w.Only, w.Age, w.Rounds, w.Accounts = []string{"H4", "V5"}, 3*time.Hour, 1, []string{"A"}
			checks, err := contract.Check(t.Context(), w.Options)
			if err != nil || summary(checks) != want || !strings.Contains(checks[0].Note, "watched for 3h0m") {
				t.Errorf("%+v: %v", checks, err)
			}
			w.wantRestored(t)
		})
	}
}
