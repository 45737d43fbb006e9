package walletsim

import (
	"encoding/binary"
	"encoding/hex"

	"safeledger/walletsim/internal/wire"
)

// account is one account's books. Balance includes what is held.
type account struct {
	Account
	opening   int64
	held      int64
	suspended bool // blocked by the present Conditions
	missing   bool // set on a placeholder for a number that the wallet does not know
	debits    postings
	credits   postings
}

// postings are amounts by reference. Their currency is the account's.
type postings map[string]int64

func (a *account) available() int64 { return a.Balance - a.held }

func (a *account) postings(o wire.Op) *postings {
	if o == wire.OpCredit {
		return &a.credits
	}
	return &a.debits
}

// execute carries out a call as a correct wallet does. The contracts that it keeps are those
// that package contract checks: V1-V6, H1-H5 and A4.
func (w *Wallet) execute(c *call) wire.Result {
	switch c.route {
	case wire.PostDebit, wire.PostCredit:
		if r := c.checkPosting(); r != wire.Undecided {
			return r
		}
		return c.post()
	case wire.GetDebits:
		return c.findDebit()
	case wire.GetAccount:
		if c.account.missing {
			return wire.AccountNotFound
		}
		c.balance, c.available, c.currency = c.account.Balance, c.account.available(), c.account.Currency
		return wire.Found
	case wire.PostHold:
		if r := w.checkHold(c); r != wire.Undecided {
			return r
		}
		return w.placeHold(c)
	case wire.PostCapture, wire.PostRelease:
		if r := w.checkEnding(c); r != wire.Undecided {
			return r
		}
		return w.endHold(c)
	default:
		return w.findHold(c)
	}
}

// checkPosting returns the result of a debit or credit that must not be posted, or undecided
// if it may be. It looks for a known reference first, so that a repeat is reported as one
// whatever has happened to the account since.
func (c *call) checkPosting() wire.Result {
	amount, seen := (*c.account.postings(c.op))[c.reference]
	switch {
	case !seen:
		return c.checkAccount(c.op)
	case amount != c.amount || c.currency != c.account.Currency:
		return wire.ReferenceReused
	}
	c.id = c.derivedID(c.op)
	return wire.Duplicate
}

// checkAccount returns the account's reason to refuse a new movement, or undecided if it has
// none.
func (m *movement) checkAccount(o wire.Op) wire.Result {
	switch a := m.account; {
	case a.missing:
		return wire.AccountNotFound
	case a.Blocked || a.suspended:
		return wire.AccountBlocked
	case m.currency != a.Currency:
		return wire.CurrencyMismatch
	case o != wire.OpCredit && o != wire.OpTopUp && m.amount > a.available():
		return wire.InsufficientFunds
	}
	return wire.Undecided
}

func (c *call) post() wire.Result {
	posted := c.account.postings(c.op)
	if *posted == nil {
		*posted = postings{}
	}
	(*posted)[c.reference] = c.amount
	c.move(c.op)
	c.id = c.derivedID(c.op)
	return wire.Applied
}

func (m *movement) move(o wire.Op) {
	if o == wire.OpCredit || o == wire.OpTopUp {
		m.account.Balance += m.amount
	} else {
		m.account.Balance -= m.amount
	}
}

func (c *call) findDebit() wire.Result {
	amount, seen := c.account.debits[c.reference]
	if !seen {
		return wire.NotFound
	}
	c.amount, c.currency, c.id = amount, c.account.Currency, c.derivedID(wire.OpDebit)
	return wire.Found
}

// derivedID is the id of a debit, credit or hold: the operation's name and a hash
// of the account and reference. It does not depend on other requests, so taking
// a sale out of a scenario leaves every other id as it was.
func (m *movement) derivedID(o wire.Op) string {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], wire.Hash(uint64(o), m.account.No, m.reference))
	id := append(append(make([]byte, 0, 32), o.String()...), '-')
	return string(hex.AppendEncode(id, sum[:]))
}
