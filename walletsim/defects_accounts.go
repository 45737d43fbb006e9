package walletsim

import (
	"safeledger/walletsim/internal/wire"
)

// accountDefects show only on some accounts, or between accounts.
func accountDefects() []Defect {
	return []Defect{
		defect("one-shard-repeats", "V2", "the shard of the third account has no unique index on references", onRoute(wire.PostDebit, oneShardRepeats)),
		defect("references-global", "V2", "a reference that one account has used is a duplicate on every other", onRoute(wire.PostDebit, referencesGlobal)),
		defect("lookup-any-account", "V5", "lookup ignores the account", onRoute(wire.GetDebits, lookupAnyAccount)),
		defect("blocked-account-holds", "V4", "places holds on a blocked account", onRoute(wire.PostHold, blockedAccountHolds)).needingFixture(),
		defect("block-stops-capture", "H3", "refuses a capture once the account is blocked", onRoute(wire.PostCapture, refusedIfBlocked)).needingFixture(),
		defect("block-stops-lookup", "V5", "answers 423 to a lookup on a blocked account", onRoute(wire.GetDebits, refusedIfBlocked)).needingFixture(),
		defect("unknown-account-lookup", "V5", "answers 404 to a lookup on an unknown account", onRoute(wire.GetDebits, unknownAccountLookup)).needingFixture(),
		defect("yen-has-cents", "V1", "takes a hundredth of a debit in a currency without decimals", onRoute(wire.PostDebit, yenHasCents)).needingFixture().lasting(),
	}
}

func oneShardRepeats(w *Wallet, c *call) wire.Result {
	if c.account == w.sortedAccounts[min(2, len(w.sortedAccounts)-1)] {
		return debitAlwaysRepeats(w, c)
	}
	return w.execute(c)
}

// otherHolder returns another account that has a debit under the call's reference, or nil.
func (w *Wallet) otherHolder(c *call) *account {
	for _, a := range w.sortedAccounts {
		if _, has := a.debits[c.reference]; has && a != c.account {
			return a
		}
	}
	return nil
}

func referencesGlobal(w *Wallet, c *call) wire.Result {
	if other := w.otherHolder(c); other != nil {
		c.account = other
	}
	return w.execute(c)
}

func lookupAnyAccount(w *Wallet, c *call) wire.Result {
	if r := w.execute(c); r == wire.Found {
		return r
	}
	return referencesGlobal(w, c)
}

func blockedAccountHolds(w *Wallet, c *call) wire.Result {
	if r := w.execute(c); r != wire.AccountBlocked {
		return r
	}
	return w.placeHold(c)
}

func refusedIfBlocked(w *Wallet, c *call) wire.Result {
	if a := c.account; a != nil && (a.Blocked || a.suspended) {
		return wire.AccountBlocked
	}
	return w.execute(c)
}

func unknownAccountLookup(w *Wallet, c *call) wire.Result {
	if c.account.missing {
		return wire.AccountNotFound
	}
	return w.execute(c)
}

func yenHasCents(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if r == wire.Applied && c.currency == "JPY" {
		c.account.Balance += c.amount - c.amount/100
	}
	return r
}
