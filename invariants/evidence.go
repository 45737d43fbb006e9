package invariants

import (
	"math"
	"strings"
	"time"

	"safeledger/invariants/history"
)

const (
	// slack allows for three clocks, one of which keeps only microseconds.
	slack = 100 * time.Microsecond
	// atRest is later than anything in a history.
	atRest = history.Time(math.MaxInt64 / 2)
)

// evidence is a history sorted by payment.
type evidence struct {
	*history.History
	more   history.MoreSettings
	hitsOn map[string][]*history.Hit // by call
	cases  []caseFile
	byID   map[string]*caseFile

	repeatedKeys []*caseFile
	strayEntries []*history.Entry // movements of ours that name no payment
	strayEvents  []history.Event

	// These are made on first use.
	gates            map[gateKey]*gate
	obstacles        *obstacles
	troubledCaptures *bans
	relayBlocked     *spans
	disturbances     map[disturbance]spans
	load             *load
}

// caseFile is all that the three records say about one key. If the ledger has
// no row for it, Payment has only the Key.
type caseFile struct {
	*history.Payment
	sale    *history.Sale
	answer  *history.Exchange // the first decision that the till heard
	events  []history.Event
	entries []*history.Entry
	hits    []*history.Hit
	pruned  int // how many of its events only the sink still has

	collection *history.Command // the first that an operator started
	loss       loss
	// freedBeforeLoss is when its exposure had stopped counting in a ledger that was lost since.
	freedBeforeLoss history.Time
}

var noSale = &history.Sale{}

func gather(h *history.History) *evidence {
	payments := h.Ledger.Payments
	e := &evidence{History: h, cases: make([]caseFile, len(payments)), byID: make(map[string]*caseFile, len(payments))}
	e.more, e.hitsOn, e.disturbances = h.Settings.More, map[string][]*history.Hit{}, map[disturbance]spans{}
	if !h.Detailed {
		e.more = assumedSettings(h.Settings)
	}
	type scopedKey struct{ scope, key string }
	byKey := make(map[scopedKey]int32, len(payments))
	var repeated []int
	for i := range payments {
		e.cases[i] = caseFile{Payment: &payments[i], sale: noSale}
		key := scopedKey{payments[i].Scope, payments[i].Key}
		if _, taken := byKey[key]; taken {
			repeated = append(repeated, i)
		}
		byKey[key] = int32(i)
	}
	sales := e.withoutLostReversals()
	for i := range sales {
		sale := &sales[i]
		at, stored := byKey[scopedKey{sale.Scope, sale.Key}]
		if !stored {
			at, e.cases = int32(len(e.cases)), append(e.cases, caseFile{Payment: &history.Payment{Key: sale.Key}})
		}
		e.cases[at].sale, e.cases[at].answer = sale, sale.Decision()
	}
	if e.isExternal() {
		e.fileExternally()
		return e
	}
	e.fileLosses()
	for i := range e.cases {
		if c := &e.cases[i]; c.ID != "" {
			e.byID[c.ID] = c
		}
	}
	for _, i := range repeated {
		e.repeatedKeys = append(e.repeatedKeys, &e.cases[i])
	}
	e.fileEvents()
	e.restorePruned()
	e.fileEntries()
	e.fileHits()
	e.fileCollections()
	return e
}

// assumedSettings stand in for those that a history of version 1 lacks. The timeouts are that
// release's defaults, and the rest excuse as much as any setting could.
func assumedSettings(s history.Settings) history.MoreSettings {
	return history.MoreSettings{
		DeadlineReserve: 100 * time.Millisecond, DecisionCall: 800 * time.Millisecond, LookupCall: 300 * time.Millisecond,
		AsyncCall: 2 * time.Second, FraudCall: 600 * time.Millisecond, AsyncPermits: 1,
		BreakerWindow: 1, BreakerMinCalls: 1, BreakerProbes: 5, BreakerOpen: s.BreakerOpenMax,
		SweepEvery: 5 * time.Second, PollEvery: 500 * time.Millisecond, ClaimLease: time.Minute,
		BackoffBase: time.Second, BackoffMax: 5 * time.Minute, MaxAttempts: 1, ReviveEvery: 5 * time.Minute,
	}
}

func (e *evidence) fileEvents() {
	for events := e.Ledger.Events; len(events) > 0; {
		n := 1
		for n < len(events) && events[n].PaymentID == events[0].PaymentID {
			n++
		}
		if c := e.byID[events[0].PaymentID]; c != nil && c.events == nil {
			c.events = events[:n]
		} else {
			e.strayEvents = append(e.strayEvents, events[:n]...)
		}
		events = events[n:]
	}
}

func (e *evidence) fileEntries() {
	for i := range e.Wallet.Journal {
		entry := &e.Wallet.Journal[i]
		if entry.Op == history.OpLegacy || entry.Op == history.OpTopUp {
			continue
		}
		id := entry.Reference
		if entry.Op == history.OpCredit {
			id = strings.TrimPrefix(id, "rev-")
		}
		if c := e.byID[id]; c != nil {
			c.entries = append(c.entries, entry)
		} else if entry.Result == history.Applied {
			e.strayEntries = append(e.strayEntries, entry)
		}
	}
}

// namedIn is the payment whose id is a part of a text, or nil.
func (e *evidence) namedIn(text string) *caseFile {
	const idLength = 36
	for at := 0; at+idLength <= len(text); at++ {
		if c := e.byID[text[at:at+idLength]]; c != nil {
			return c
		}
	}
	return nil
}

// each visits the case files that match, and counts them as examined. It leaves those whose decision was lost for good to recovery-is-whole.
func (e *evidence) each(f *findings, matches func(*caseFile) bool, examine func(*caseFile)) {
	e.eachInBooks(f, func(c *caseFile) bool { return c.loss < lostDecision && matches(c) }, examine)
}

// eachInBooks is each for what must hold of a row of the ledger whatever its till was told.
func (e *evidence) eachInBooks(f *findings, matches func(*caseFile) bool, examine func(*caseFile)) {
	for i := range e.cases {
		if c := &e.cases[i]; c.loss != lostRow && matches(c) {
			f.Examined++
			examine(c)
		}
	}
}

// moved is the first movement by one of ops, or nil.
func (c *caseFile) moved(ops ...string) *history.Entry {
	for _, entry := range c.entries {
		for _, op := range ops {
			if entry.Op == op && entry.Result == history.Applied {
				return entry
			}
		}
	}
	return nil
}

// taken is the payment's debit or hold, or nil.
func (c *caseFile) taken() *history.Entry { return c.moved(history.OpDebit, history.OpHold) }

// cost is what the payment has cost its customer by a time, and whether it still holds funds.
func (c *caseFile) cost(at history.Time) (net int64, held bool) {
	for _, entry := range c.entries {
		if entry.Result != history.Applied || entry.At > at+slack {
			continue
		}
		switch entry.Op {
		case history.OpDebit:
			net += entry.Amount
		case history.OpCredit:
			net -= entry.Amount
		case history.OpHold:
			held = true
		case history.OpCapture:
			net, held = net+entry.Amount, false
		case history.OpRelease, history.OpExpire:
			held = false
		}
	}
	return net, held
}

// journalled reports whether the wallet gave a call this result by a time.
func (c *caseFile) journalled(result string, by history.Time) bool {
	for _, entry := range c.entries {
		if entry.Result == result && entry.At <= by+slack {
			return true
		}
	}
	return false
}

// entered is the first event that took the payment to one of states, or nil.
func (c *caseFile) entered(states ...string) *history.Event {
	for i := range c.events {
		for _, state := range states {
			if c.events[i].To == state {
				return &c.events[i]
			}
		}
	}
	return nil
}

// asked is the first exchange of a kind, or with a code the first that was answered so.
func (c *caseFile) asked(kind string, code int) *history.Exchange {
	for i := range c.sale.Exchanges {
		if x := &c.sale.Exchanges[i]; x.Kind == kind && (code == 0 || x.Code == code) {
			return x
		}
	}
	return nil
}

func (c *caseFile) stored() bool    { return c.ID != "" && c.loss != lostRow }
func (c *caseFile) tombstone() bool { return c.stored() && c.Amount == 0 }
func (c *caseFile) stoodIn() bool   { return c.Mode == "STAND_IN" || c.answer != nil && c.answer.StandIn }
func (c *caseFile) lost() bool      { return isUnpaid(c.State) }

// approved and declined go by either the till's word or the ledger's.
func (c *caseFile) approved() bool {
	return c.answer != nil && c.answer.Status == "APPROVED" || c.stored() && c.State != "PENDING" && c.Reason == ""
}

func (c *caseFile) declined() bool {
	return c.answer != nil && c.answer.Status == "DECLINED" || c.Reason != ""
}
