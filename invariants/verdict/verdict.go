// Package verdict defines the results that checkers produce and reports show.
package verdict

import "time"

// Verdict is the outcome of a check, a run or a whole command.
type Verdict string

// The verdicts. Inconclusive means that too little was seen to say.
const (
	Pass         Verdict = "pass"
	Inconclusive Verdict = "inconclusive"
	Fail         Verdict = "fail"
)

// And is the worse of two verdicts.
func (v Verdict) And(other Verdict) Verdict {
	if v == Fail || other == Pass {
		return v
	}
	return other
}

// Check is the verdict on one invariant, contract or objective.
type Check struct {
	Name     string  `json:"name"`
	Verdict  Verdict `json:"verdict"`
	Examined int     `json:"examined"`
	// Note says what was measured, or why the check is inconclusive.
	Note string `json:"note,omitempty"`
	// Violated counts all violations; Violations holds the first few.
	Violated   int         `json:"violated,omitempty"`
	Violations []Violation `json:"violations,omitempty"`
}

// Violation is one case in which a check did not hold.
type Violation struct {
	Message   string `json:"message"`
	Key       string `json:"key,omitempty"` // the idempotency key of the sale involved, if there is one
	PaymentID string `json:"paymentId,omitempty"`
	Evidence  string `json:"evidence,omitempty"` // preformatted text, such as an HTTP exchange
	// At is when, in the run, the service first left the rules. It is zero if the check cannot tell.
	At time.Duration `json:"atNs,omitempty"`
}

// Of is the worst verdict among checks.
func Of(checks []Check) Verdict {
	worst := Pass
	for _, c := range checks {
		worst = worst.And(c.Verdict)
	}
	return worst
}

// Run is one judged run, as result.json lists it.
type Run struct {
	Scenario         string  `json:"scenario"`
	World            string  `json:"world"`
	Seed             uint64  `json:"seed"`
	Verdict          Verdict `json:"verdict"`
	HistoryHash      string  `json:"historyHash"`
	Payments         int     `json:"payments"`
	SimulatedSeconds float64 `json:"simulatedSeconds"`
	WallSeconds      float64 `json:"wallSeconds"`
	Checks           []Check `json:"checks"`
	Replay           string  `json:"replay,omitempty"`  // the command that runs it again
	History          string  `json:"history,omitempty"` // the saved history, relative to the report
	Log              string  `json:"log,omitempty"`     // the file or the folder with the service's log, likewise

	Measures *Measures `json:"measures,omitempty"` // of a run that has a history
	// A run that involves a previous release has Binaries. If it compares the two, it has Differences too.
	Binaries    *Binaries    `json:"binaries,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
}
