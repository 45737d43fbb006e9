package contract

import (
	"maps"
	"net/http"
)

// model is one account as the contracts describe it. It is never changed in place: a step
// returns a new one. Its facts are the earlier outcomes that later replies must agree with.
type model struct {
	balance, available int64
	currency           string
	facts              map[subject]outcome
}

// subject is what a fact is about: a debit, credit or hold by its reference, or one of the topics below.
type subject struct {
	topic op
	name  string
}

const (
	stored  op = "stored"  // the first success under a key
	refused op = "refused" // a debit's reference, not yet posted
	seen    op = "seen"    // a debit's reference, found by a lookup

	refusedKey op = "refused key" // the key of a hold that was refused
)

// ruling is what a reply must be, the contract that requires it, and the account afterwards.
type ruling struct {
	want     outcome
	contract string // empty for a reading of funds, where a mismatch is blamed on the step before
	next     model
}

func (m model) equal(other model) bool {
	return m.balance == other.balance && m.available == other.available && maps.Equal(m.facts, other.facts)
}

func (m model) knows(topic op, name string) bool {
	_, known := m.facts[subject{topic, name}]
	return known
}

func (m model) withFact(topic op, name string, fact outcome) model {
	facts := map[subject]outcome{}
	maps.Copy(facts, m.facts)
	facts[subject{topic, name}] = fact
	m.facts = facts
	return m
}

// moved adds the given amounts to the balance and to the available funds.
func (m model) moved(balance, available int64) model {
	m.balance += balance
	m.available += available
	return m
}

func conflict(code string) outcome { return outcome{status: http.StatusConflict, code: code} }
func unprocessable(code string) outcome {
	return outcome{status: http.StatusUnprocessableEntity, code: code}
}

func (o outcome) withStatus(status int) outcome { o.status = status; return o }

// rule returns the ruling for a request. It takes from the actual reply, got, only what the
// contracts leave to the wallet: new ids, and the choice between two refusals that both apply.
func (m model) rule(q request, got outcome) ruling {
	switch q.op {
	case debit, credit:
		return m.post(q, got)
	case findDebit:
		return m.findDebit(q)
	case hold:
		return m.hold(q, got)
	case capture, release:
		return m.end(q)
	case findHold, readHold:
		want := m.facts[subject{hold, q.reference}].withStatus(http.StatusOK)
		if q.op == findHold && m.knows(hold, q.reference) {
			want.items = 1
		}
		return ruling{want, "H2", m}
	case expiry:
		if h := m.facts[subject{hold, q.reference}]; h.state == held {
			h.state = expired
			m = m.withFact(hold, q.reference, h).moved(0, h.amount)
		}
		return ruling{next: m}
	}
	return ruling{outcome{status: http.StatusOK, balance: m.balance, available: m.available, currency: m.currency}, "", m}
}

func created(q request, got outcome) outcome {
	o := outcome{status: http.StatusCreated, reference: q.reference, amount: q.amount, currency: q.currency}
	if got.status == o.status {
		o.id = got.id
	}
	return o
}

func (m model) post(q request, got outcome) ruling {
	first, known := m.facts[subject{q.op, q.reference}]
	if known {
		return m.postAgain(q, first, got)
	}
	want := created(q, got)
	posted := m.withFact(q.op, q.reference, want)
	switch {
	case q.currency != m.currency:
		if q.amount > m.available && got.code == insufficientFunds {
			return ruling{got, "V4", m.withFact(refused, q.reference, got)}
		}
		return ruling{unprocessable(currencyMismatch), "V4", m.withFact(refused, q.reference, outcome{})}
	case q.op == credit:
		return ruling{want, "V6", posted.moved(q.amount, q.amount)}
	case q.amount > m.available:
		contract := "V1"
		if q.amount <= m.balance && m.anyFact(hold) {
			contract = "H1"
		}
		return ruling{conflict(insufficientFunds), contract, m.withFact(refused, q.reference, outcome{})}
	case m.knows(refused, q.reference):
		return ruling{want, "V4", posted.moved(-q.amount, -q.amount)}
	}
	return ruling{want, "V1", posted.moved(-q.amount, -q.amount)}
}

func (m model) postAgain(q request, first, got outcome) ruling {
	switch {
	case q.amount == first.amount && q.currency == first.currency:
		want := conflict(duplicate)
		want.id = first.id
		return ruling{want, map[op]string{debit: "V2", credit: "V6"}[q.op], m}
	case q.currency != m.currency && got.code == currencyMismatch:
		return ruling{unprocessable(currencyMismatch), "V3", m}
	case got.code == insufficientFunds: // funds were checked first
		return ruling{unprocessable(reused), "V2", m}
	}
	return ruling{unprocessable(reused), "V3", m}
}

func (m model) findDebit(q request) ruling {
	want, known := m.facts[subject{debit, q.reference}]
	want.status = http.StatusOK
	switch {
	case known:
		want.items = 1
		if m.knows(seen, q.reference) && m.knows(credit, q.reference) {
			return ruling{want, "V6", m}
		}
		return ruling{want, "V5", m.withFact(seen, q.reference, outcome{})}
	case m.knows(refused, q.reference):
		return ruling{want, "V4", m}
	case m.knows(hold, q.reference):
		return ruling{want, "H3", m}
	}
	return ruling{want, "V5", m}
}

func (m model) hold(q request, got outcome) ruling {
	first, replay := m.facts[subject{stored, q.key}]
	switch {
	case replay && first.reference == q.reference && first.amount == q.amount:
		return ruling{first, "H2", m}
	case replay || m.knows(hold, q.reference):
		return ruling{unprocessable(reused), "H2", m}
	case q.amount > m.available:
		return ruling{conflict(insufficientFunds), "H1", m.withFact(refusedKey, q.key, outcome{})}
	}
	want := created(q, got)
	want.state = held
	next := m.withFact(hold, q.reference, want).withFact(stored, q.key, want).moved(0, -q.amount)
	if m.knows(refusedKey, q.key) {
		return ruling{want, "H2", next} // only successes are stored under a key
	}
	return ruling{want, "H1", next}
}

func (m model) end(q request) ruling {
	if first, replay := m.facts[subject{stored, q.key}]; replay {
		return ruling{first, "H2", m}
	}
	h := m.facts[subject{hold, q.reference}].withStatus(http.StatusOK)
	contract := "H4"
	switch {
	case h.state == held && q.op == capture:
		contract = "H3"
		h.state = captured
		m = m.moved(-h.amount, 0)
	case h.state == held:
		h.state = released
		m = m.moved(0, h.amount)
	case q.op == capture || h.state == captured:
		return ruling{conflict(notActive), "H5", m}
	}
	return ruling{h, contract, m.withFact(hold, q.reference, h).withFact(stored, q.key, h)}
}

func (m model) anyFact(topic op) bool {
	for s := range m.facts {
		if s.topic == topic {
			return true
		}
	}
	return false
}
