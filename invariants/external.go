package invariants

import (
	"net/http"
	"slices"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
)

// This file judges a service that the harness did not start, from the tills' record and the wallet's.
// It asks only for what the till API promises: nothing about references, ids, retries or the ledger.

// external are the invariants that two records can show, wholly or in part.
var external = []Invariant{
	{Name: "one-answer", check: oneAnswerSeen},
	{Name: "replies-are-true", check: repliesAgree},
	{Name: "well-formed", check: repliesFitTheAPI},
	{Name: "at-most-once", check: chargedOnce},
	{Name: "approved-is-paid", check: approvedIsCharged},
	{Name: "declined-is-free", check: failedIsFree},
	{Name: "reversed-is-whole", check: reversedIsRefunded},
	{Name: "no-stray-credit", check: creditedOnlyIfCharged},
	{Name: "deadline-sli", check: deadlineSLI},
}

// partlyExternal says what two records cannot show of the invariants that they show in part.
var partlyExternal = map[string]string{
	"one-answer":       "that the ledger holds what the till was told",
	"replies-are-true": "improper requests, and the cause of each 503 or missing reply",
	"well-formed":      "events, the log and Retry-After",
	"deadline-sli":     "the cause of each slow answer",
}

// NotExternal lists the checks that cannot be made on a service that the harness did not start.
func NotExternal() (checks []verdict.Check) {
	for _, invariant := range All {
		check := verdict.Check{Name: invariant.Name, Verdict: verdict.Inconclusive, Note: "not checked: it needs the service's ledger, settings or neighbours"}
		if part := partlyExternal[invariant.Name]; part != "" {
			check.Note = "checked, but for " + part
		} else if slices.ContainsFunc(external, func(seen Invariant) bool { return seen.Name == invariant.Name }) {
			continue
		}
		checks = append(checks, check)
	}
	return checks
}

func (e *evidence) isExternal() bool { return e.World == fault.External }

// fileExternally makes each sale's case from what its till heard, and gives it the wallet's entries with its account and amount.
func (e *evidence) fileExternally() {
	type charge struct {
		account string
		amount  int64
	}
	byCharge := make(map[charge]*caseFile, len(e.cases))
	for i := range e.cases {
		c := &e.cases[i]
		c.Account, c.Amount, c.Currency = c.sale.Account, c.sale.Amount, c.sale.Currency
		byCharge[charge{c.Account, c.Amount}] = c
		if c.answer != nil {
			c.ID, c.Reason, c.DecidedAt = c.answer.ID, c.answer.Reason, c.answer.DoneAt
		}
		if c.Reason == "REVERSED_BEFORE_AUTH" { // Its key may be a tombstone, which takes any sale.
			c.Amount = 0
		}
	}
	byReference := map[[2]string]*caseFile{}
	for i := range e.Wallet.Journal {
		entry := &e.Wallet.Journal[i]
		if entry.Op == history.OpLegacy || entry.Op == history.OpTopUp {
			continue
		}
		reference := [2]string{entry.Account, entry.Reference}
		c := byCharge[charge{entry.Account, entry.Amount}]
		if entry.Op == history.OpLookup {
			c = byReference[reference]
		}
		if c != nil {
			c.entries, byReference[reference] = append(c.entries, entry), c
		} else if entry.Result == history.Applied {
			e.strayEntries = append(e.strayEntries, entry)
		}
	}
}

// MoneyIsRight reports whether every sale of a run in the external world has cost what it should, or has an excuse.
func MoneyIsRight(h *history.History) bool {
	e := gather(h)
	for i := range e.cases {
		if c := &e.cases[i]; !c.settled() && !e.beyondContract(c) && !e.mayBeLost(c) {
			return false
		}
	}
	return true
}

// settled reports whether a sale has cost what it should, and holds nothing.
func (c *caseFile) settled() bool {
	net, held := c.cost(atRest)
	return net == c.owed() && !held
}

// beyondContract reports whether a fault made the wallet break its own contract over a sale.
func (e *evidence) beyondContract(c *caseFile) bool {
	return slices.ContainsFunc(c.entries, func(entry *history.Entry) bool {
		return entry.Op != history.OpExpire && entry.At-entry.ReceivedAt > e.Settings.SettleWindow || e.struckByKind(entry, fault.WalletForget)
	})
}

// mayBeLost reports whether an approved sale is unpaid for a reason that the service cannot help: the
// wallet refused its stand-in, or its hold expired under a fault.
func (e *evidence) mayBeLost(c *caseFile) bool {
	if net, held := c.cost(atRest); !c.toldApproved() || net != 0 || held {
		return false
	}
	if expiry := c.moved(history.OpExpire); expiry != nil {
		return slices.ContainsFunc(e.Faults, func(f history.Fault) bool {
			return f.Kind.Target() != fault.Tills && f.Overlaps(c.sale.PlannedAt, expiry.At+history.Patience)
		})
	}
	return c.answer.StandIn && slices.ContainsFunc(refusals, func(code string) bool { return c.journalled(code, atRest) })
}

// mustBeSettled blames a sale that has not cost what it should. If the service's last try at it
// failed, the service may only be waiting to try again, and nothing promises how soon.
func (e *evidence) mustBeSettled(f *findings, c *caseFile, said string) {
	if c.settled() || e.beyondContract(c) || e.mayBeLost(c) {
		return
	}
	if n := len(c.entries); n > 0 && c.answer != nil {
		if last := c.entries[n-1]; last.ReceivedAt > c.answer.DoneAt && last.Result != history.Applied && (len(last.Faults) > 0 || last.Result == "ACCOUNT_BLOCKED") {
			f.doubt("a sale was not settled after %s, and a fault had failed the service's last try; give it a longer --wait", e.RestBound)
			return
		}
	}
	if net, held := c.cost(atRest); held {
		f.blame(c, "%s, yet its hold was still live %s after the traffic and the faults", said, e.RestBound)
	} else {
		f.blame(c, "%s, yet it had cost the customer %d, and not %d, %s after the traffic and the faults", said, net, c.owed(), e.RestBound)
	}
}

func oneAnswerSeen(e *evidence, f *findings) {
	owners := map[string]*caseFile{}
	e.each(f, (*caseFile).sold, func(c *caseFile) {
		if other := owners[c.ID]; other != nil && c.ID != "" {
			f.blame(c, "it has the same paymentId as the key %s", other.Key)
		}
		owners[c.ID] = c
		for i := range c.sale.Exchanges {
			if problem := e.misanswered(c, &c.sale.Exchanges[i]); problem != "" {
				f.blame(c, "%s", problem)
				return
			}
		}
	})
}

// repliesAgree holds each later reply to the decision.
func repliesAgree(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool { return c.answer != nil }, func(c *caseFile) {
		reversal, acknowledged := c.asked(history.Reverse, 0), c.asked(history.Reverse, http.StatusAccepted)
		for i := range c.sale.Exchanges {
			x := &c.sale.Exchanges[i]
			if x.Kind == history.Pay && x.Code == http.StatusCreated && x.SentAt > c.answer.DoneAt && !x.Replayed {
				f.blame(c, "a replay was not marked as one")
			}
			if x.Kind != history.PaymentStatus || x.Code != http.StatusOK {
				continue
			}
			mustStand := c.toldApproved() && (reversal == nil || reversal.SentAt > x.DoneAt)
			mustNotStand := !c.toldApproved() || acknowledged != nil && acknowledged.DoneAt < x.SentAt
			if stands := x.Status == "APPROVED"; x.ID != c.ID || mustStand && !stands || mustNotStand && stands {
				f.blame(c, "a status read gave %s, after the answer %s", x.Body, c.answer.Body)
			}
		}
	})
}

func repliesFitTheAPI(e *evidence, f *findings) {
	checked := map[replyShape]string{}
	e.each(f, (*caseFile).sold, func(c *caseFile) {
		for i := range c.sale.Exchanges {
			x := &c.sale.Exchanges[i]
			if x.Code == 0 {
				continue
			}
			shape := shapeOf(x, false)
			shape.mayAddFields = true
			if _, known := checked[shape]; !known {
				checked[shape] = shape.problem()
			}
			if checked[shape] != "" {
				f.blame(c, "the reply %d %.200s to a %s request %s", x.Code, x.Body, x.Kind, checked[shape])
				return
			}
		}
	})
}

func chargedOnce(e *evidence, f *findings) {
	for _, entry := range e.strayEntries {
		f.blame(nil, "the wallet posted a %s of %d on %s under %q, and no sale has that amount", entry.Op, entry.Amount, entry.Account, entry.Reference)
	}
	e.each(f, func(c *caseFile) bool { return c.taken() != nil && !e.beyondContract(c) }, func(c *caseFile) {
		var taken int64 // charged or held
		for _, entry := range c.entries {
			if entry.Result != history.Applied {
				continue
			}
			if taken -= fundsChange[entry.Op] * entry.Amount; taken > c.sale.Amount {
				f.blame(c, "a sale of %d had %d charged or held at once", c.sale.Amount, taken)
				return
			}
		}
	})
}

func approvedIsCharged(e *evidence, f *findings) {
	e.each(f, (*caseFile).toldApproved, func(c *caseFile) {
		if taken := c.taken(); !c.answer.StandIn && (taken == nil || taken.At > c.answer.DoneAt+slack) {
			f.blame(c, "approved before any debit or hold, and not as a stand-in")
		} else if c.asked(history.Reverse, 0) == nil {
			e.mustBeSettled(f, c, "approved and never reversed")
		}
	})
	if !slices.ContainsFunc(e.cases, func(c caseFile) bool { return len(c.entries) > 0 }) {
		f.doubt("the wallet got no call about any sale; point the service at --wallet-listen")
	} else if f.Examined == 0 {
		f.doubt("no sale was approved")
	}
}

// failedIsFree covers every sale that its till showed as failed.
func failedIsFree(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool { return !c.toldApproved() }, func(c *caseFile) {
		if c.answer == nil {
			e.mustBeSettled(f, c, "the till got no decision and asked for a reversal")
		} else {
			e.mustBeSettled(f, c, "declined "+c.answer.Reason)
		}
	})
}

func reversedIsRefunded(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool { return c.asked(history.Reverse, 0) != nil }, func(c *caseFile) {
		acknowledged, pay := c.asked(history.Reverse, http.StatusAccepted), c.asked(history.Pay, 0)
		if acknowledged == nil {
			f.blame(c, "its reversal was never acknowledged; the first try got %d", c.asked(history.Reverse, 0).Code)
			return
		}
		e.mustBeSettled(f, c, "its reversal was acknowledged")
		if pay != nil && acknowledged.DoneAt < pay.SentAt && (c.toldApproved() || c.taken() != nil) {
			f.blame(c, "its reversal came first, yet the payment went ahead")
		}
		for i := range c.sale.Exchanges {
			if x := &c.sale.Exchanges[i]; (x.Status == "COMPLETED" || x.Status == "REVERSED") && !e.beyondContract(c) {
				c.mustBeWhole(f, x.DoneAt, "the till was told "+x.Status)
			}
		}
	})
}

func creditedOnlyIfCharged(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool { return c.moved(history.OpCredit) != nil }, func(c *caseFile) {
		for _, entry := range c.entries {
			if net, _ := c.cost(entry.At); net < 0 {
				f.blame(c, "credited %d more than had been charged", -net)
				return
			}
		}
	})
}
