package walletsim

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/cespare/xxhash/v2"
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

func (a *account) postings(o op) *postings {
	if o == opCredit {
		return &a.credits
	}
	return &a.debits
}

// execute carries out a call as a correct wallet does. The contracts that it keeps are those
// that package contract checks: V1-V6, H1-H5 and A4.
func (w *Wallet) execute(c *call) result {
	switch c.route {
	case postDebit, postCredit:
		if r := c.checkPosting(); r != undecided {
			return r
		}
		return c.post()
	case getDebits:
		return c.findDebit()
	case getAccount:
		if c.account.missing {
			return accountNotFound
		}
		c.balance, c.available, c.currency = c.account.Balance, c.account.available(), c.account.Currency
		return found
	case postHold:
		if r := w.checkHold(c); r != undecided {
			return r
		}
		return w.placeHold(c)
	case postCapture, postRelease:
		if r := w.checkEnding(c); r != undecided {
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
func (c *call) checkPosting() result {
	amount, seen := (*c.account.postings(c.op))[c.reference]
	switch {
	case !seen:
		return c.checkAccount(c.op)
	case amount != c.amount || c.currency != c.account.Currency:
		return referenceReused
	}
	c.id = c.derivedID(c.op)
	return duplicate
}

// checkAccount returns the account's reason to refuse a new movement, or undecided if it has
// none.
func (m *movement) checkAccount(o op) result {
	switch a := m.account; {
	case a.missing:
		return accountNotFound
	case a.Blocked || a.suspended:
		return accountBlocked
	case m.currency != a.Currency:
		return currencyMismatch
	case o != opCredit && o != opTopUp && m.amount > a.available():
		return insufficientFunds
	}
	return undecided
}

func (c *call) post() result {
	posted := c.account.postings(c.op)
	if *posted == nil {
		*posted = postings{}
	}
	(*posted)[c.reference] = c.amount
	c.move(c.op)
	c.id = c.derivedID(c.op)
	return applied
}

func (m *movement) move(o op) {
	if o == opCredit || o == opTopUp {
		m.account.Balance += m.amount
	} else {
		m.account.Balance -= m.amount
	}
}

func (c *call) findDebit() result {
	amount, seen := c.account.debits[c.reference]
	if !seen {
		return notFound
	}
	c.amount, c.currency, c.id = amount, c.account.Currency, c.derivedID(opDebit)
	return found
}

// derivedID is the id of a debit, credit or hold: the operation's name and a hash
// of the account and reference. It does not depend on other requests, so taking
// a sale out of a scenario leaves every other id as it was.
func (m *movement) derivedID(o op) string {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], digest(uint64(o), m.account.No, m.reference))
	id := append(append(make([]byte, 0, 32), opNames[o]...), '-')
	return string(hex.AppendEncode(id, sum[:]))
}

// digest hashes texts into the seed n.
func digest(n uint64, texts ...string) uint64 {
	for _, text := range texts {
		n = mix(n, xxhash.Sum64String(text))
	}
	return n
}

// mix hashes two numbers into one.
func mix(a, b uint64) uint64 {
	var pair [16]byte
	binary.LittleEndian.PutUint64(pair[:], a)
	binary.LittleEndian.PutUint64(pair[8:], b)
	return xxhash.Sum64(pair[:])
}
