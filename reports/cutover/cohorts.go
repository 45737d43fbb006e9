package cutover

import (
	"cmp"
	"iter"
	"sort"
	"time"

	"safeledger/invariants/history"
)

// orphanAfter is how long a hold may stay open before it counts as orphaned. It is a quarter
// of the default hold TTL, which is the lag at which the service itself stops placing holds.
const orphanAfter = 15 * time.Minute

// lateAfter is how long a hold may wait for its capture, which usually takes a moment, before its fate is in doubt.
const lateAfter = time.Minute

// Stage is a period with one rollout percentage.
type Stage struct {
	From          history.Time // within the period
	began         history.Time // It may be before the period.
	Percent       int          // 0 under the kill switch
	Killed        bool
	Hold, Control Cohort
}

// Compared reports whether both cohorts ran side by side.
func (s *Stage) Compared() bool {
	return s.Percent > 0 && s.Percent < 100 && len(s.Hold) > 0 && len(s.Control) > 0
}

// Cohort is the payments of one mode: holds, or the direct debits that serve as their control.
type Cohort []observation

type observation struct {
	*history.Payment
	latency time.Duration
	weight  float64
	lost    bool // The sale was approved, and its hold ended without being paid.
	late    bool // Its capture has waited past lateAfter, so it may yet be lost.
	stuck   bool // Its capture, release or refund is overdue, or its hold was left to expire.
}

// stages splits the period at each change of the rollout. Their cohorts are still empty.
func stages(switches []history.SwitchChange, period history.Window) []*Stage {
	all := []*Stage{{From: period.From}}
	for _, change := range switches {
		next := &Stage{From: max(change.At, period.From), began: change.At, Percent: change.HoldPercent, Killed: change.KillSwitch}
		if next.Killed {
			next.Percent = 0
		}
		last := all[len(all)-1]
		if change.At >= period.To || next.Percent == last.Percent && next.Killed == last.Killed {
			continue
		}
		if change.At <= period.From {
			all = all[:0]
		}
		all = append(all, next)
	}
	return all
}

// observe lists the payments that were created in a window. Stand-ins and tombstones are left out.
func observe(h *history.History, within history.Window) iter.Seq[observation] {
	return func(yield func(observation) bool) {
		atTill, expired := tillLatencies(h), expiredHolds(h)
		for i := range h.Ledger.Payments {
			p := &h.Ledger.Payments[i]
			if p.CreatedAt < within.From || p.CreatedAt >= within.To || p.Amount == 0 || p.Mode == "STAND_IN" || p.State == "PENDING" {
				continue
			}
			o := observation{Payment: p, latency: cmp.Or(atTill[p.Key], p.DecidedAt-p.CreatedAt), weight: 1}
			cancelled := p.Reason != "" || p.State == "REVERSAL_PENDING" || p.State == "REVERSED"
			collectedLate := p.Mode == "HOLD_CAPTURE" && p.State == "DEBITED" // by an operator, once the hold had failed
			o.lost = p.State == "CAPTURE_FAILED" || collectedLate || expired[p.ID] && !cancelled
			open := awaitsCapture(p) || p.State == "REVERSAL_PENDING"
			o.stuck = !o.lost && (expired[p.ID] || open && (p.Queue == "dead" || h.EndedAt-p.ChangedAt > orphanAfter))
			o.late = awaitsCapture(p) && !o.lost && h.EndedAt-p.ChangedAt > lateAfter
			if !yield(o) {
				return
			}
		}
	}
}

func awaitsCapture(p *history.Payment) bool { return p.State == "HELD" || p.State == "CAPTURING" }

// fillStages puts each payment of the period into a cohort of its stage.
func fillStages(all []*Stage, h *history.History, period history.Window) {
	for o := range observe(h, period) {
		stage := all[sort.Search(len(all), func(n int) bool { return all[n].From > o.CreatedAt })-1]
		if o.Mode == "HOLD_CAPTURE" {
			stage.Hold = append(stage.Hold, o)
		} else {
			stage.Control = append(stage.Control, o)
		}
	}
}

// tillLatencies is empty for a production ledger, which has no record of the tills.
func tillLatencies(h *history.History) map[string]time.Duration {
	latencies := make(map[string]time.Duration, len(h.Sales))
	for i := range h.Sales {
		sale := &h.Sales[i]
		latencies[sale.Key] = history.Patience
		if answer := sale.Decision(); answer != nil {
			latencies[sale.Key] = answer.DoneAt - sale.PlannedAt
		}
	}
	return latencies
}

func expiredHolds(h *history.History) map[string]bool {
	expired := map[string]bool{}
	for i := range h.Wallet.Journal {
		if e := &h.Wallet.Journal[i]; e.Op == history.OpExpire {
			expired[e.Reference] = true
		}
	}
	return expired
}

// sideBySide pools the stages in which both cohorts ran. The control is weighted
// to the hold cohort's mix of stages: otherwise a bad hour at 50% would be most
// of the hold cohort and little of the control, and look like the holds' fault.
func sideBySide(stages []*Stage) (hold, control Cohort) {
	for _, s := range stages {
		if !s.Compared() {
			continue
		}
		hold = append(hold, s.Hold...)
		for _, o := range s.Control {
			o.weight = float64(len(s.Hold)) / float64(len(s.Control))
			control = append(control, o)
		}
	}
	return hold, control
}
