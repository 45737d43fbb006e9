package contract

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// spelling is a way to write a reference. Each starts from a UUID, which is what the service sends.
type spelling int

const (
	plain     spelling = iota
	ofRefund           // as the service writes a credit's
	shared             // the same on every account
	longest            // as long as the API allows, and so is its key
	overlong           // one byte longer
	upperCase          // The rest differ from the plain spelling in ways that a careless comparison misses.
	otherStart
	shortened
	extended
	undashed
	spaceAtEnd
	oneWildcard
	anyWildcard
	punctuated // with characters that a URL, JSON or SQL must escape
)

// uuid gives each name of a trial a UUID. They differ only in their last characters, so a
// wallet that cuts references or keys short confuses them.
func (t *trial) uuid(name string, how spelling) string {
	if _, known := t.names[name]; !known {
		t.names[name] = len(t.names)
	}
	number := t.number
	if how == shared {
		number = t.sharedNumber
	}
	return fmt.Sprintf("%s-%09x%03x", t.prefix, number, t.names[name])
}

func (t *trial) reference(name string, how spelling) string {
	id := t.uuid(name, how)
	allButLast := id[:len(id)-1]
	switch how {
	case ofRefund:
		return "rev-" + id
	case longest:
		return padded(id, maxNameBytes)
	case overlong:
		return padded(id, maxNameBytes+1)
	case upperCase:
		return strings.ToUpper(id)
	case otherStart:
		return "0" + id[1:]
	case shortened:
		return allButLast
	case extended:
		return id + "0"
	case undashed:
		return strings.ReplaceAll(id, "-", "")
	case spaceAtEnd:
		return id + " "
	case oneWildcard:
		return allButLast + "_"
	case anyWildcard:
		return allButLast + "%"
	case punctuated:
		return id + ` a+b/c:d&e=f?g#h%41'"\é€`
	}
	return id
}

// padded lengthens a name in the middle, so that it still starts and ends as it did.
func padded(name string, length int) string {
	half := len(name) / 2
	return name[:half] + strings.Repeat("x", length-len(name)) + name[half:]
}

// key is written as the service writes it.
func (t *trial) key(s step) string {
	name := cmp.Or(s.keyName, s.name)
	if s.key != "" || s.spelling != plain {
		name = fmt.Sprint(name, "/", s.key, "/", s.spelling)
	}
	key := fmt.Sprint(s.op, ":", t.uuid(name, plain))
	if s.spelling == longest {
		return padded(key, maxNameBytes)
	}
	return key
}

// minCaseTTL outlasts any case.
const minCaseTTL = 5 * time.Minute

// bind turns a step into a request on this trial's account, references and funds. It leaves
// out the id of a hold, which may not be known until the lane gets there.
func (t *trial) bind(s step) request {
	q := request{op: s.op, account: t.no, currency: t.opening.Currency, patience: s.patience}
	if s.op != readFunds {
		q.reference = t.reference(s.name, s.spelling)
	}
	switch s.target {
	case otherAccount:
		q.account = t.neighbour
	case blockedAccount:
		q.account, q.currency = t.BlockedAccount, cmp.Or(t.sandbox.Opening(t.BlockedAccount).Currency, q.currency)
	case unknownAccount:
		q.account = t.UnknownAccount
	case unknownHold:
		q.holdID = q.reference
	}
	if s.op.creates() {
		q.amount = t.amount(s)
	}
	if s.op == credit && !t.script.independent() && t.funds.Available+q.amount > 2*t.Budget {
		q.amount = t.signature // Refunds of large sales that were refused must not pile up.
	}
	if s.op == hold {
		q.ttl = cmp.Or(s.duration, max(t.HoldTTL, minCaseTTL))
	}
	if s.op.moves() && s.op.creator() == hold {
		q.key = t.key(s)
	}
	if s.foreign && q.currency == "USD" {
		q.currency = "EUR"
	} else if s.foreign {
		q.currency = "USD"
	}
	return q
}
