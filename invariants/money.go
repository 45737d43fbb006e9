package invariants

import (
	"maps"
	"slices"

	"safeledger/invariants/history"
)

func atMostOnce(e *evidence, f *findings) {
	for _, entry := range e.strayEntries {
		f.Examined++
		// The call was under way just before it arrived. The next step may begin as it arrives.
		f.blameAt(e.namedIn(entry.Reference), entry.ReceivedAt-1, "the wallet posted a %s of %d on %s under %q, which is no payment's reference", entry.Op, entry.Amount, entry.Account, entry.Reference)
	}
	for i := range e.cases {
		c := &e.cases[i]
		var takes, ends, credits int
		for _, entry := range c.entries {
			if entry.Result != history.Applied || entry.Op == history.OpExpire {
				continue
			}
			f.Examined++
			switch entry.Op {
			case history.OpDebit, history.OpHold:
				if !c.replacesHold(entry) {
					takes++
				}
			case history.OpCapture, history.OpRelease:
				ends++
			case history.OpCredit:
				credits++
			}
			if entry.Account != c.Account || entry.Amount != c.Amount || entry.Currency != c.Currency {
				f.blame(c, "a %s of %d %s on %s does not match its payment of %d %s on %s",
					entry.Op, entry.Amount, entry.Currency, entry.Account, c.Amount, c.Currency, c.Account)
			}
		}
		if max(takes, ends, credits) > 1 {
			f.blame(c, "%d debits or holds, %d captures or releases and %d credits; one of each is the most", takes, ends, credits)
		}
	}
}

func approvedIsPaid(e *evidence, f *findings) {
	e.each(f, (*caseFile).approved, func(c *caseFile) {
		if taken := c.taken(); !c.stoodIn() && (taken == nil || c.answer != nil && taken.At > c.answer.DoneAt+slack) {
			f.blame(c, "approved before any debit or hold, and not as a stand-in")
		}
		if !c.stoodIn() && e.exact() && !c.heard(c.DecidedAt, history.OpDebit, history.OpHold, history.OpLookup) {
			f.blame(c, "approved, though no readable reply had shown its debit or hold")
		}
		if paid := c.entered("CAPTURED", "DEBITED"); paid != nil && e.exact() && !c.heard(paid.At, history.OpCapture, history.OpDebit, history.OpLookup) {
			f.blame(c, "booked as %s, though no readable reply had shown that", paid.To)
		}
		if c.asked(history.Reverse, 0) != nil {
			return
		}
		owed := c.sale.Amount
		if c.lost() {
			owed = 0
		}
		if net, _ := c.cost(atRest); net != owed && (!e.unfinished(c) || net != 0 && net != c.sale.Amount) {
			f.blame(c, "approved for %d and never reversed, it ended %s having cost %d", c.sale.Amount, c.State, net)
		}
	})
}

// heard reports whether, by a time, the service could read a reply to one of these calls that showed a movement.
func (c *caseFile) heard(by history.Time, ops ...string) bool {
	return slices.ContainsFunc(c.entries, func(entry *history.Entry) bool {
		return slices.Contains(ops, entry.Op) && entry.At <= by+slack && !unanswered(entry) && !refused(entry) && entry.Result != history.NotFound
	})
}

func declinedIsFree(e *evidence, f *findings) {
	e.each(f, (*caseFile).declined, func(c *caseFile) {
		if !e.unfinished(c) {
			c.mustBeWhole(f, atRest, "declined")
		}
	})
}

// mustBeWhole requires that the payment has cost nothing, and holds nothing, at a time. said is the claim that was made of it.
func (c *caseFile) mustBeWhole(f *findings, at history.Time, said string) {
	if net, held := c.cost(at); net != 0 {
		f.blame(c, "%s, yet the customer was %d out of pocket", said, net)
	} else if held {
		f.blame(c, "%s, yet its hold was still live", said)
	}
}

func reversedIsWhole(e *evidence, f *findings) {
	reversed := func(c *caseFile) bool { return c.asked(history.Reverse, 202) != nil || c.entered("REVERSED") != nil }
	e.each(f, reversed, func(c *caseFile) {
		if !e.unfinished(c) {
			c.mustBeWhole(f, atRest, "reversed and at rest")
		}
		if !isUndone(c.State) && (c.State != "REVERSAL_PENDING" || !e.unfinished(c)) {
			f.blame(c, "its reversal was acknowledged, yet it ended %q", c.State)
		}
		if ack, pay := c.asked(history.Reverse, 202), c.asked(history.Pay, 0); ack != nil && pay != nil && ack.DoneAt < pay.SentAt &&
			(c.Reason != "REVERSED_BEFORE_AUTH" || len(c.entries) > 0) {
			f.blame(c, "its reversal came first, yet the payment went ahead")
		}
		if c.drifted() { // It is not whole between the late landing and the repair.
			return
		}
		if closed := c.entered("REVERSED"); closed != nil {
			c.mustBeWhole(f, closed.At, "booked as REVERSED")
			if c.moved(history.OpCredit) != nil && e.exact() && !c.heard(closed.At, history.OpCredit) {
				f.blame(c, "booked as REVERSED, though no readable reply had shown its credit")
			}
		}
		for i := range c.sale.Exchanges {
			if x := &c.sale.Exchanges[i]; x.Status == "COMPLETED" || x.Status == "REVERSED" {
				c.mustBeWhole(f, x.DoneAt, "the till was told "+x.Status)
			}
		}
	})
}

func noStrayCredit(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool { return c.moved(history.OpCredit) != nil }, func(c *caseFile) {
		credit := c.moved(history.OpCredit)
		if charge := c.moved(history.OpDebit, history.OpCapture); charge == nil || charge.At > credit.At {
			f.blame(c, "credited %d, though nothing had been charged", credit.Amount)
		}
		reversal := c.asked(history.Reverse, 0)
		if (reversal == nil || reversal.SentAt > credit.At+slack) && (c.approved() || !c.declined()) {
			f.blame(c, "credited %d, though it was neither declined nor reversed", credit.Amount)
		}
	})
}

func conservation(e *evidence, f *findings) {
	type books struct {
		running, held int64 // by the wallet's journal
		expected      int64 // by the ledger, and by the journal for what other systems did
	}
	accounts := make(map[string]*books, len(e.Wallet.Accounts))
	for _, a := range e.Wallet.Accounts {
		accounts[a.No] = &books{running: a.Opening, expected: a.Opening}
	}
	wallets := maps.Clone(accounts) // A scenario's account and a wallet's may have the same number.
	for _, alias := range e.Wallet.Aliases {
		accounts[alias.No] = wallets[alias.WalletNo]
	}
	for i := range e.Wallet.Journal {
		entry := &e.Wallet.Journal[i]
		b := accounts[entry.Account]
		if entry.Result != history.Applied || b == nil {
			continue
		}
		switch n := entry.Amount; entry.Op {
		case history.OpTopUp:
			b.running, b.expected = b.running+n, b.expected+n
		case history.OpLegacy:
			b.running, b.expected = b.running-n, b.expected-n
		case history.OpDebit:
			b.running -= n
		case history.OpCredit:
			b.running += n
		case history.OpHold:
			b.held += n
		case history.OpCapture:
			b.running, b.held = b.running-n, b.held-n
		case history.OpRelease, history.OpExpire:
			b.held -= n
		}
		if b.running < b.held && !e.Wallet.FromOutside() {
			f.blame(e.byID[entry.Reference], "a %s left %s with %d under holds of %d", entry.Op, entry.Account, b.running, b.held)
		}
	}
	// Our net is taken from the ledger, so that the two sets of books check each other.
	for i := range e.cases {
		switch c := &e.cases[i]; {
		case accounts[c.Account] == nil:
		case c.State == "DEBITED" || c.State == "CAPTURED":
			accounts[c.Account].expected -= c.Amount
		case e.unfinished(c): // The ledger does not claim to know what it has cost.
			net, _ := c.cost(atRest)
			accounts[c.Account].expected -= net
		}
	}
	for _, a := range e.Wallet.Accounts {
		f.Examined++
		if b := wallets[a.No]; a.Closing != b.expected || a.Closing != b.running {
			f.blame(nil, "%s closed at %d; by the ledger it should be %d, and by the journal %d", a.No, a.Closing, b.expected, b.running)
		}
	}
}
