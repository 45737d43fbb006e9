package invariants

import (
	"maps"
	"slices"
	"strings"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// alertsHonest holds the service's metrics and the errors in its log to what the other records show.
func alertsHonest(e *evidence, f *findings) {
	if !e.exact() {
		return
	}
	e.checkErrors(f)
	if len(e.Readings) == 0 {
		return
	}
	e.checkGauges(f)
	// A counter starts again with its process, and misses what its process never learned.
	if !slices.ContainsFunc(e.Hits, func(hit history.Hit) bool { return e.kindOf(&hit).Can(fault.Hinders) }) &&
		!e.neverHealed() {
		e.checkCounters(f)
	}
}

// reading adds up a metric over the instances, or with an instance for that one, and over the series that have all of some labels.
func (e *evidence) reading(instance int, name string, labels ...string) (sum int) {
	for _, r := range e.Readings {
		if r.Name == name && sameInstance(r.Instance, instance) &&
			!slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(r.Labels, label) }) {
			sum += int(r.Value)
		}
	}
	return sum
}

func (e *evidence) checkGauges(f *findings) {
	instance := e.Readings[0].Instance
	want := map[string]int{}
	busy := false
	for i := range e.cases {
		c := &e.cases[i]
		for name, counts := range map[string]bool{
			"drifted_payments": c.Drifted, "capture_failed_payments": c.State == "CAPTURE_FAILED",
			"closed_refunds": c.State == "REVERSAL_PENDING" && c.Queue == "",
		} {
			if counts {
				want[name]++
			}
		}
		if c.Exposure == "OPEN" {
			want["standin_exposure"] += int(c.Amount)
		}
		busy = busy || c.Queue != "" && c.Queue != "audit" || c.Queue == "audit" && c.lastCallAt() > e.EndedAt-history.Patience
	}
	if busy { // The ledger may have changed between the two readings.
		return
	}
	for _, name := range []string{"drifted_payments", "capture_failed_payments", "closed_refunds", "standin_exposure", "work_items"} {
		if f.Examined++; e.reading(instance, name) != want[name] {
			f.blame(nil, "at rest the metric %s is %d, and the ledger has %d", name, e.reading(instance, name), want[name])
		}
	}
	if held := e.reading(0, "pool_in_use") - e.reading(0, "pool_in_use", "pool=wallet-async"); held != 0 {
		f.blame(nil, "%d permits are still held at rest", held)
	}
}

// series is a counter's name and some of its labels, with spaces between.
type series = string

// checkCounters requires each counter to lie between what surely happened and what may have.
func (e *evidence) checkCounters(f *findings) {
	least, most := map[series]int{}, map[series]int{}
	count := func(s series, surely bool) {
		if most[s]++; surely {
			least[s]++
		}
	}
	for _, s := range []series{
		"payments_decided_total", "till_problems_total", "wallet_mismatches_total", "wallet_forgotten_total", "wallet_short_holds_total",
		"wallet_invalid_requests_total", "wallet_rate_limited_total", "holds_diverted_total",
	} {
		most[s] = 0
	}
	for i := range e.cases {
		e.countCase(&e.cases[i], count)
	}
	if e.Sink {
		least["outbox_publishes_total result=delivered"], most["outbox_publishes_total result=delivered"] = len(e.Deliveries), len(e.Deliveries)
		most["outbox_publishes_total result=failed"] = 0
		for _, hit := range e.hitsOn[history.CallSink] {
			if hit.Error != "" {
				count("outbox_publishes_total result=failed", len(e.Faults) == 1)
			}
		}
	}
	for _, s := range slices.Sorted(maps.Keys(most)) {
		words := strings.Fields(s)
		if f.Examined++; e.reading(0, words[0], words[1:]...) < least[s] || e.reading(0, words[0], words[1:]...) > most[s] {
			f.blame(nil, "the metric %s is %d; by the other records it is from %d to %d", s, e.reading(0, words[0], words[1:]...), least[s], most[s])
		}
	}
}

// countCase counts what one payment must, or may, have added to each counter.
func (e *evidence) countCase(c *caseFile, count func(s series, surely bool)) {
	if c.stored() && !c.tombstone() {
		count("payments_decided_total", true)
		count("payments_decided_total mode="+c.Mode+" reason="+c.Reason, true)
		// A reversal times the payment that it declines by the database's clock, which may be off.
		count("payments_decided_total within_deadline=true", e.Settings.ServerTotal < history.Patience && c.Reason != "REVERSED_BEFORE_AUTH")
		if c.Mode != "HOLD_CAPTURE" && slices.ContainsFunc(e.Ledger.Switches, func(s history.SwitchChange) bool { return c.cohort() < s.HoldPercent }) {
			known := e.switchesKnown(0, c.sale.PlannedAt, c.CreatedAt)
			surely := c.Mode == "DIRECT_DEBIT" && !slices.ContainsFunc(known, func(s history.SwitchChange) bool { return c.cohort() >= s.HoldPercent })
			count("holds_diverted_total", surely)
		}
		if c.Reason == "WALLET_UNAVAILABLE" && c.Limit == "" && c.tillsTake() == nil || c.Reason == "REVERSED_BEFORE_AUTH" {
			count("wallet_rate_limited_total", false)
		}
	}
	for i := range c.sale.Exchanges {
		x := &c.sale.Exchanges[i]
		if x.Code >= 400 || x.Code == 0 {
			count("till_problems_total", x.Code != 0)
		}
		if x.Kind == history.Pay && x != c.firstAnswer() && len(e.Ledger.Switches) > 0 { // A repeat is routed before its key is found to be taken.
			count("holds_diverted_total", false)
		} else if x.Kind == history.PayChanged {
			count("holds_diverted_total", false)
		}
	}
	for _, entry := range c.entries {
		e.countCall(c, entry, count)
	}
}

func (e *evidence) countCall(c *caseFile, entry *history.Entry, count func(s series, surely bool)) {
	struck := func(kind fault.Kind) bool {
		return e.struckByKind(entry, kind)
	}
	audit := entry.Op == history.OpLookup && entry.At > e.EndedAt-history.Patience // It may be under way.
	switch {
	case entry.Op == history.OpExpire:
	case entry.Result == "RATE_LIMITED":
		count("wallet_rate_limited_total", !entry.Unclear && !audit)
		for range e.more.AsyncPermits { // Other items that were in hand are held back by it.
			count("wallet_rate_limited_total", false)
		}
	case entry.Unclear:
	case entry.Result == "INVALID_REQUEST":
		count("wallet_invalid_requests_total", !audit)
		count("wallet_calls_total outcome=rejected operation="+entry.Op, !audit)
	case refused(entry):
		count("wallet_calls_total outcome=rejected operation="+entry.Op, entry.Op != history.OpLookup)
	case entry.Result != "UNAVAILABLE":
		count("wallet_calls_total outcome=success operation="+entry.Op, !audit)
	}
	if struck(fault.WalletGarbledReply) {
		count("wallet_mismatches_total", false)
	}
	if struck(fault.WalletForget) {
		count("wallet_forgotten_total", !entry.Unclear && c.Reason == "" && !c.stoodIn())
	}
	if entry.Op == history.OpHold && (struck(fault.WalletShortHolds) || e.Settings.HoldTTL < 10*history.Patience && len(entry.Faults) > 0) {
		count("wallet_short_holds_total", c.entered("HELD") != nil && e.struckBy(entry, func(f history.Fault) bool {
			return f.Kind == fault.WalletShortHolds && f.Delay < e.Settings.HoldTTL/2
		}))
	}
}
