package contract

import "net/http"

// posted reports whether the reply shows a debit or credit under the request's reference.
func (x exchange) posted() bool {
	if x.op == findDebit {
		return x.got.items > 0 && x.got.reference == x.reference
	}
	return (x.op == debit || x.op == credit) && (x.got.status == http.StatusCreated || x.got.code == duplicate)
}

// owed is what the acknowledged debits and captures took, less the credits, each counted once.
func (t *trial) owed() (sum int64) {
	counted := map[subject]bool{}
	for _, x := range t.log {
		what, amount := subject{x.op, x.reference}, x.amount
		switch {
		case x.holdID != "" && x.got.state == captured, x.op == release && x.got.code == notActive:
			what = subject{capture, x.holdID}
		case !x.posted():
			continue
		case x.op == findDebit:
			what, amount = subject{debit, x.reference}, x.got.amount
		case x.op == credit:
			amount = -amount
		}
		if !counted[what] {
			counted[what] = true
			sum += amount
		}
	}
	return sum
}

// liveHolds names by id the holds that are not known to have ended.
func (t *trial) liveHolds() (live []request) {
	done := map[string]bool{"": true} // A refused hold has no id, and needs no release.
	for _, x := range t.log {
		if x.got.state != "" && x.got.state != held || x.op == release && x.problem == "" {
			done[x.holdID] = true
		}
	}
	for _, x := range t.log {
		if x.op == hold && !done[x.got.id] {
			done[x.got.id] = true
			x.holdID = x.got.id
			live = append(live, x.request)
		}
	}
	return live
}
