package exposure

import (
	"cmp"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// outageEndGap is how long no sale must find the wallet unavailable for an inferred outage to
// end. The breaker's longest open time is a minute by default, so a shorter gap says little.
const outageEndGap = 2 * time.Minute

// outages are a run's wallet faults. A production ledger records none, so there
// they are inferred from the sales that found the wallet unavailable.
func outages(h *history.History, period history.Window) (windows []history.Window, inferred bool) {
	for _, f := range h.Faults {
		if f.Fired > 0 && f.Kind.Can(fault.FailsWalletCalls) && f.Overlaps(period.From, period.To) {
			windows = append(windows, f.Window)
		}
	}
	if len(windows) > 0 {
		return merge(windows, 0), false
	}
	var moments []history.Time
	for i := range h.Ledger.Payments {
		if p := &h.Ledger.Payments[i]; metStandIn(p) && p.DecidedAt >= period.From && p.DecidedAt < period.To {
			moments = append(moments, p.DecidedAt)
		}
	}
	return InferOutages(moments), true
}

// InferOutages groups the moments at which sales found the wallet unavailable into outages, in order of time.
func InferOutages(moments []history.Time) []history.Window {
	windows := make([]history.Window, len(moments))
	for i, at := range moments {
		windows[i] = history.Window{From: at, To: at}
	}
	return merge(windows, outageEndGap)
}

// merge joins the windows that overlap or are at most gap apart.
func merge(windows []history.Window, gap time.Duration) (merged []history.Window) {
	slices.SortFunc(windows, func(a, b history.Window) int { return cmp.Compare(a.From, b.From) })
	for _, w := range windows {
		if last := len(merged) - 1; last >= 0 && w.From <= merged[last].To+gap {
			merged[last].To = max(merged[last].To, w.To)
		} else {
			merged = append(merged, w)
		}
	}
	return merged
}
