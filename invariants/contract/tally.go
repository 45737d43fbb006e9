package contract

import (
	"slices"
)

// gap is a difference in an account's balance, and in what is held of it.
type gap struct{ balance, held int64 }

func between(from, to Funds) gap { return gap{to.Balance - from.Balance, to.held() - from.held()} }

func (g gap) minus(other gap) gap { return gap{g.balance - other.balance, g.held - other.held} }

func (f Funds) plus(g gap) Funds {
	return Funds{f.Balance + g.balance, f.Available + g.balance - g.held, f.Currency}
}

// acknowledged reports whether the reply shows a debit, credit or hold under the request's reference.
func (x exchange) acknowledged() bool {
	if x.op.searches() {
		return x.got.items > 0 && x.got.reference == x.reference
	}
	return x.op.creates() && (x.got.status/100 == 2 && x.isAnswer() || x.got.code == duplicate)
}

// effect is what the request does to the funds if it is carried out.
func (q request) effect() gap {
	return map[op]gap{debit: {-q.amount, 0}, credit: {q.amount, 0}, hold: {0, q.amount},
		capture: {-q.amount, -q.amount}, release: {0, -q.amount}}[q.op]
}

// tally is what the trial has done to the funds by the wallet's replies, each movement counted once.
func (t *trial) tally() (sum gap) {
	counted := map[subject]bool{}
	for _, x := range slices.Concat(t.log, t.cleanup) {
		what, change := subject{x.op, x.reference}, x.effect().balance
		switch {
		case x.account != t.no:
			continue
		case x.op.namesHold() && x.got.state == captured, x.op == release && x.got.code == notActive:
			what, change = subject{capture, x.holdID}, -x.amount
		case !x.acknowledged() || x.op.searches():
			continue
		}
		if !counted[what] {
			counted[what] = true
			sum.balance += change
		}
	}
	for _, h := range t.liveHolds() {
		sum.held += h.amount
	}
	return sum
}

// liveHolds lists the trial's holds that are not known to have ended.
func (t *trial) liveHolds() (live []holdRecord) {
	done := map[string]bool{"": true} // A refused hold has no id.
	for _, x := range slices.Concat(t.log, t.cleanup) {
		if x.got.state != "" && x.got.state != held || x.got.code == notActive && x.op == release {
			done[x.got.id], done[x.holdID] = true, true
		}
	}
	for _, x := range t.log {
		if h, _ := t.checkpoint.fact(hold, x.reference); h.state == expired {
			continue
		}
		if x.op == hold && x.account == t.no && x.got.status/100 == 2 && !done[x.got.id] {
			done[x.got.id] = true
			live = append(live, holdRecord{account: x.account, reference: x.reference, id: x.got.id, amount: x.amount})
		}
	}
	return live
}
