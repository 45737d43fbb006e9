package search

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"

	"safeledger/invariants"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
)

// Tally is the sum of the runs of a search, or of one of its shards.
type Tally struct {
	// Totals has the XOR of all history hashes as its own, which does not depend on their order.
	Totals    verdict.Run `json:"totals"`
	Scenarios int         `json:"scenarios"`
	Reach     Reach       `json:"reach"`
}

func newTally(o Options) Tally {
	t := Tally{Reach: Reach{}, Totals: verdict.Run{
		Scenario: o.Name(), World: fault.Sim, Seed: o.Seed, HistoryHash: strings.Repeat("00", sha256.Size),
	}}
	for _, invariant := range invariants.All {
		if invariant.Name != invariants.RecoveryIsWhole {
			t.Totals.Checks = append(t.Totals.Checks, verdict.Check{Name: invariant.Name, Verdict: verdict.Pass})
		}
	}
	if o.Postgres {
		t.Totals.Checks = append(t.Totals.Checks, verdict.Check{Name: LedgersAgree, Verdict: verdict.Pass})
	}
	return t
}

// add adds one run, or the totals of one shard. Of each check it keeps the first violation, with where
// before its message.
func (t *Tally) add(run verdict.Run, where string) {
	t.Totals.Payments += run.Payments
	t.Totals.SimulatedSeconds += run.SimulatedSeconds
	t.Totals.HistoryHash = xorHex(t.Totals.HistoryHash, run.HistoryHash)
	for _, check := range run.Checks {
		at := slices.IndexFunc(t.Totals.Checks, func(total verdict.Check) bool { return total.Name == check.Name })
		if at < 0 {
			continue
		}
		total := &t.Totals.Checks[at]
		total.Examined += check.Examined
		total.Violated += check.Violated
		if check.Verdict == verdict.Fail && total.Verdict != verdict.Fail {
			total.Verdict = verdict.Fail
			for _, v := range check.Violations[:min(len(check.Violations), 1)] {
				total.Violations = []verdict.Violation{{Message: where + v.Message}}
			}
		}
	}
}

func xorHex(a, b string) string {
	sum, _ := hex.DecodeString(a) // History.Hash writes hexadecimal digits.
	other, _ := hex.DecodeString(b)
	subtle.XORBytes(sum, sum, other)
	return hex.EncodeToString(sum)
}

// conclude gives the totals their verdict. With requireReach, and unless a check has failed, every kind
// of fault must have struck and every check must have had something to examine.
func (t *Tally) conclude(requireReach bool) {
	totals := &t.Totals
	if requireReach && verdict.Of(totals.Checks) != verdict.Fail {
		for i := range totals.Checks {
			if check := &totals.Checks[i]; check.Examined == 0 {
				check.Verdict, check.Note = verdict.Inconclusive, "no scenario gave it anything to examine"
			}
		}
		totals.Checks = append(totals.Checks, t.Reach.check(t.Scenarios))
	}
	totals.Verdict = verdict.Of(totals.Checks)
}
