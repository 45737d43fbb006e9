package run

import (
	"cmp"
	"fmt"
	"time"

	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

// measuresHeading heads the cells that measureCells gives.
const measuresHeading = "APPROVED\tDECLINED\tNO ANSWER\tOF PAYABLE\tIN 3 S\tP50\tP99\tLOST"

// measureCells is how a run went, as tab-separated cells. The run must have had a history.
func (r *run) measureCells() string {
	outcomes := r.Measures.Outcomes
	approved, unanswered, declined := outcomes[verdict.Approved]+outcomes[verdict.StoodIn], outcomes[verdict.NoDecision], 0
	for _, count := range outcomes {
		declined += count
	}
	declined -= approved + unanswered
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", page.Count(approved), page.Count(declined), page.Count(unanswered),
		r.ApprovedShare(), r.Detail.InTime, page.Line(milliseconds(r.Measures.Latency.P50)), page.Line(r.Detail.P99), page.Line(r.MoneyLost()))
}

// ApprovedShare is the share approved, of the sales that the wallet would have paid.
func (r *run) ApprovedShare() string {
	if r.Measures == nil || r.Measures.Payable == 0 {
		return "-"
	}
	return page.Percent(float64(r.Measures.PayableApproved) / float64(r.Measures.Payable))
}

// MoneyLost is all that was unpaid or unrefunded when the run ended.
func (r *run) MoneyLost() string {
	if r.Measures == nil {
		return "-"
	}
	totals := map[string]int64{}
	for _, loss := range r.Measures.MoneyLost {
		totals[loss.Currency] = loss.Unpaid + loss.Unrefunded
	}
	return cmp.Or(page.Totals(totals), "0")
}

// measureFacts are for the top of a run's page.
func (r *run) measureFacts() []page.Fact {
	return []page.Fact{
		{Label: "Approved", Value: r.ApprovedShare() + " of " + page.Plural(r.Measures.Payable, "sale") + " that the wallet would have paid"},
		{Label: "Money lost", Value: r.MoneyLost()},
	}
}

func milliseconds(ms *float64) string {
	if ms == nil {
		return "-"
	}
	return page.Span(time.Duration(*ms * float64(time.Millisecond)))
}
