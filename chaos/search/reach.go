package search

import (
	"fmt"
	"strings"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
)

// Reach counts, for each kind of fault, how many faults of that kind struck. Package reach measures
// which of the service's lines ran.
type Reach map[string]int

func reachKey(kind fault.Kind) string { return "fault " + string(kind) }

// add counts the faults that struck in one run.
func (r Reach) add(h *history.History) {
	for _, f := range h.Faults {
		r[reachKey(f.Kind)] += min(f.Fired, 1)
	}
}

// check is inconclusive unless every kind of fault that a search draws has struck.
func (r Reach) check(runs int) verdict.Check {
	check := verdict.Check{Name: "reach", Verdict: verdict.Pass}
	var missed []string
	var rarest string
	for _, kind := range fault.Definitions() {
		switch key := reachKey(kind.Kind); {
		case kind.Unsearched:
		case r[key] == 0:
			missed = append(missed, key)
		default:
			check.Examined++
			if rarest == "" || r[key] < r[rarest] {
				rarest = key
			}
		}
	}
	check.Note = fmt.Sprintf("every kind of fault struck in %d scenarios; the rarest, %d times: %s", runs, r[rarest], rarest)
	if len(missed) > 0 {
		check.Verdict, check.Note = verdict.Inconclusive, fmt.Sprintf("%d scenarios never reached: %s", runs, strings.Join(missed, "; "))
	}
	return check
}
