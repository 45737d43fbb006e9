// Package invariants judges a history. It compares three independent records
// (the tills', the wallet's and the ledger's) and shares no code with the
// service: this is the one place where stating a rule twice is the point.
package invariants

import (
	"fmt"
	"slices"
	"strings"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

// Invariant is one promise about every run.
type Invariant struct {
	Name  string
	Holds string // when it holds, in a sentence
	check func(*evidence, *findings)
}

// All is every invariant, in the order of reports.
var All = []Invariant{
	{"one-answer", "A key has one payment and one answer, byte for byte; a changed body gets 422.", oneAnswer},
	{"replies-are-true", "Status reads agree with the ledger, improper requests are refused, and every 503 or missing reply has a cause.", repliesAreTrue},
	{"well-formed", "Replies fit the OpenAPI file; wallet requests and events are complete and signed; the log holds no key or account.", wellFormed},
	{"at-most-once", "A payment has at most one debit or hold, one capture or release, and one credit, and every movement of ours has its payment.", atMostOnce},
	{"approved-is-paid", "An approval follows a debit or hold, or is a stand-in; unreversed, it ends paid in full or as a declared loss.", approvedIsPaid},
	{"declined-is-free", "At rest, a declined payment has cost nothing and holds nothing.", declinedIsFree},
	{"reversed-is-whole", "REVERSED and COMPLETED mean that the money is back, and a reversal that came first blocks its payment.", reversedIsWhole},
	{"no-stray-credit", "A credit follows a charge, on a payment that was declined or reversed.", noStrayCredit},
	{"outcomes-have-cause", "Every decline and declared loss has its cause in the journal, in overload or in a fault.", outcomesHaveCause},
	{"holds-end", "Holds are captured or released, not left to expire, unless a fault prevented it.", holdsEnd},
	{"work-is-paced", "Follow-up work, sweeps and audits wait only for a cause.", workIsPaced},
	{"standin-limits", "Switch, floor and caps hold at each stand-in's commit, and none follows an ambiguous call.", standInLimits},
	{"exposure-adds-up", "Each stand-in counts once by its present state, and the ledger's counters agree.", exposureAddsUp},
	{"conservation", "Each closing balance is the opening plus top-ups, less legacy debits and our net; never overdrawn.", conservation},
	{"ledger-matches-wallet", "Final states and wallet ids match the journal, transitions are legal, and tills see only public statuses.", ledgerMatchesWallet},
	{"outbox-complete", "Each published transition has exactly one event, delivered at least once and in order per payment.", outboxComplete},
	{"neighbours-told", "The fraud service sees each sale before the wallet does, and the notifier hears of approvals only.", neighboursTold},
	{"operators-obeyed", "An operator's command does what it says, where it applies and nowhere else, and is audited.", operatorsObeyed},
	{"drift-honest", "Drift is reported exactly for what landed after we closed on absence, and a fault explains each.", driftHonest},
	{"kill-switch", "Only the cohort goes to holds, and nobody later than 5 s after the kill switch; holds in flight still end.", killSwitch},
	{RecoveryIsWhole, "A ledger that went back serves nobody until it is resumed, the runbook recovers it, and what is lost for good costs no customer anything.", recoveryIsWhole},
	{"alerts-honest", "The gauges, and the counts of decisions and problems, agree with what happened.", alertsHonest},
	{"comes-to-rest", "After healing, nothing stays open, in flight or DEAD past a bound derived from the settings.", comesToRest},
	{"deadline-sli", "The share of sales decided within 3 s meets the objective, and a till's own deadline is kept.", deadlineSLI},
	{"steps-keep-rules", "Each call, commit, wait, warning and count of an instance is the one that the manual's rules give.", stepsKeepRules},
}

// Known is nil if name is an invariant's.
func Known(name string) error {
	names := make([]string, len(All))
	for i, invariant := range All {
		names[i] = invariant.Name
	}
	if slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("there is no invariant %q; they are %s", name, strings.Join(names, ", "))
}

// RecoveryIsWhole is the invariant that only a real world can give something to examine.
const RecoveryIsWhole = "recovery-is-whole"

// FaultsFired is the check that a scenario did what it set out to. It is no
// invariant: it can make a run inconclusive, never failed.
const FaultsFired = "faults-fired"

// Judge returns a verdict on every invariant, then on the scenario's objectives, then FaultsFired.
func Judge(h *history.History) []verdict.Check {
	e := gather(h)
	checks := make([]verdict.Check, 0, len(All)+1)
	judged := All
	if e.isExternal() {
		judged = external
	}
	for _, invariant := range judged {
		f := findings{Check: verdict.Check{Name: invariant.Name, Verdict: verdict.Pass}, setAside: e.previousReleasesDoing(invariant.Name)}
		invariant.check(e, &f)
		if f.asides > 0 {
			f.Note = strings.TrimPrefix(fmt.Sprintf("%s; %d of the previous release's own violations set aside", f.Note, f.asides), "; ")
		}
		if f.Examined == 0 && slices.Contains(h.Expect.Exercises, f.Name) {
			f.doubt("the scenario should exercise this check, but it had nothing to examine")
		}
		checks = append(checks, f.Check)
	}
	checks = append(checks, objectiveChecks(e)...)
	checks = append(checks, upgradeChecks(e)...)
	checks = append(checks, outsideChecks(e)...)
	f := findings{Check: verdict.Check{Name: FaultsFired, Verdict: verdict.Pass, Examined: len(h.Faults)}}
	for i, fault := range h.Faults {
		if fault.Fired == 0 {
			f.doubt("fault %d (%s) never struck", i+1, fault.Kind)
		}
	}
	if len(h.Sales) == 0 {
		f.doubt("the run had no sales")
	}
	return append(checks, f.Check)
}

// shown is how many violations of one invariant are described.
const shown = 5

type findings struct {
	verdict.Check
	// setAside, if it is set, picks the payments whose violations are only counted, in asides.
	setAside func(*caseFile) bool
	asides   int
}

func (f *findings) setsAside(c *caseFile) bool { return f.setAside != nil && f.setAside(c) }

// blame records a violation. c is nil if no one payment is guilty.
func (f *findings) blame(c *caseFile, format string, args ...any) {
	f.blameAt(c, 0, format, args...)
}

// blameAt also says when the service took the guilty step, so that a report can point at it.
func (f *findings) blameAt(c *caseFile, at history.Time, format string, args ...any) {
	if f.setsAside(c) {
		f.asides++
		return
	}
	f.Verdict = verdict.Fail
	if f.Violated++; f.Violated > shown {
		return
	}
	v := verdict.Violation{Message: fmt.Sprintf(format, args...), At: at}
	if c != nil {
		v.Key, v.PaymentID = c.Key, c.ID
	}
	f.Violations = append(f.Violations, v)
}

// doubt makes the check inconclusive, unless it has failed.
func (f *findings) doubt(format string, args ...any) {
	f.Verdict, f.Note = f.Verdict.And(verdict.Inconclusive), fmt.Sprintf(format, args...)
}
