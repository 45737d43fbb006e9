package contract

import (
	"math/big"
	"strings"
)

// size is an amount that is not yet bound to an account's funds.
type size struct {
	measure measure
	n       int64
}

type measure int

const (
	inTenths      measure = iota // of what was available at the start
	inThousandths                // likewise
	inMinorUnits
	overAvailable // all that is available just now, and n more
	overBalance   // so much more than the balance that no lane beside it can make it fit
	upToBudget    // what the account lacks to reach the budget
	likeEarlier   // that of the first movement of the same name
	inBudget      // hundredths of the budget
)

func tenths(n int64) size      { return size{inTenths, n} }
func thousandths(n int64) size { return size{inThousandths, n} }
func exactly(n int64) size     { return size{inMinorUnits, n} }

var (
	oneUnit    = exactly(1)
	everything = size{overAvailable, 0}
	tooMuch    = size{overAvailable, 1}
	farTooMuch = size{measure: overBalance}
	asBefore   = size{measure: likeEarlier}
	toBudget   = size{measure: upToBudget}
)

// signatureFor returns the prime that divides nearly every amount that a run moves on an account.
// A difference in the funds that it also divides was made by our requests, and not by a stranger's.
func signatureFor(available int64) int64 {
	const stepsInFunds, least = 400, 11
	prime := max(available/stepsInFunds, least)
	for !big.NewInt(prime).ProbablyPrime(0) {
		prime--
	}
	return prime
}

// amount turns a step's size into minor units.
func (t *trial) amount(of step) int64 {
	s := of.size
	signed := func(amount int64) int64 { return max(1, min(amount, maxAmount)/t.signature) * t.signature }
	switch s.measure {
	case inTenths:
		return signed(s.n * signed(t.script.base/10-1))
	case inThousandths:
		return signed(s.n * t.script.base / 1000)
	case overAvailable:
		return min(max(1, t.funds.Available+s.n), maxAmount)
	case overBalance:
		return signed(t.opening.Balance + t.script.base/2)
	case likeEarlier:
		for _, x := range t.log {
			if x.op.creates() && strings.HasSuffix(x.reference, t.uuid(of.name, plain)) {
				return x.amount
			}
		}
		return 1
	case inBudget:
		return signed(t.Budget / 100 * s.n)
	case upToBudget:
		return signed(t.Budget - t.funds.Available)
	}
	return s.n
}

func abs(n int64) int64 { return max(n, -n) }
