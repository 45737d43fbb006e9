package contract

import (
	"maps"
	"net/http"
)

// model is one account as the contracts describe it. It is never changed in place: a step
// returns a new one. Its facts are the earlier outcomes that later replies must agree with.
type model struct {
	Funds
	account  string
	blocked  bool
	facts    map[subject]*outcome
	fixtures fixtures
}

// fixtures are the accounts that refuse every movement.
type fixtures struct {
	unknown, blocked string
	blockedFunds     Funds
}

// subject is what a fact is about: a debit, credit or hold by its reference, or one of the topics below.
type subject struct {
	topic op
	name  string
}

const (
	stored      op = "stored"       // the first success under a key
	refused     op = "refused"      // a debit's reference, not yet posted
	seen        op = "seen"         // a debit's reference, found by a lookup
	refusedKey  op = "refused key"  // the key of a hold that was refused
	refusedHold op = "refused hold" // its reference
)

// ruling is what a reply must be, the contract that requires it, and the account afterwards.
type ruling struct {
	want     outcome
	contract string // empty for a reading of funds, where a mismatch is blamed on the step before
	next     model
}

func (m model) equal(other model) bool {
	return m.Funds == other.Funds && maps.EqualFunc(m.facts, other.facts, func(a, b *outcome) bool { return *a == *b })
}

func (m model) fact(topic op, name string) (outcome, bool) {
	if fact := m.facts[subject{topic, name}]; fact != nil {
		return *fact, true
	}
	return outcome{}, false
}

func (m model) knows(topic op, name string) bool { return m.facts[subject{topic, name}] != nil }

func (m model) withFact(topic op, name string, fact outcome) model {
	m.facts = maps.Clone(m.facts)
	m.facts[subject{topic, name}] = &fact
	return m
}

// moved adds the given amounts to the balance and to the available funds.
func (m model) moved(balance, available int64) model {
	m.Balance += balance
	m.Available += available
	return m
}

func (o outcome) withStatus(status int) outcome { o.status = status; return o }

func showing(f Funds) outcome {
	return outcome{status: http.StatusOK, balance: f.Balance, available: f.Available, currency: f.Currency}
}

// rule returns the ruling for a request. It takes from the actual reply, got, only what the
// contracts leave to the wallet: new ids, and the choice between two replies that both apply.
func (m model) rule(q request, got outcome) ruling {
	switch {
	case q.op == expiry:
		return ruling{next: m.expire(q.reference)}
	case q.account != m.account:
		return m.elsewhere(q, got)
	case q.op.creates() && q.amount < 0, got.code == invalidRequest && (q.patience != 0 || len(q.reference) > maxNameBytes):
		return ruling{refusal(invalidRequest), "V4", m}
	case q.op.namesHold() && !m.knows(hold, q.reference):
		return ruling{oneOf(got, holdNotFound, invalidRequest), "H5", m}
	}
	switch q.op {
	case debit, credit:
		return m.post(q, got)
	case findDebit:
		return m.findDebit(q)
	case hold:
		return m.hold(q, got)
	case capture, release:
		return m.end(q, got)
	case findHold, readHold:
		want, known := m.fact(hold, q.reference)
		if q.op == findHold && known {
			want.items = 1
		}
		if !known && m.knows(refusedHold, q.reference) {
			return ruling{want.withStatus(http.StatusOK), "V4", m}
		}
		return ruling{want.withStatus(http.StatusOK), "H2", m}
	}
	return ruling{showing(m.Funds), "", m}
}

// oneOf is the refusal that the wallet gave if it is among the codes, and otherwise the first of them.
func oneOf(got outcome, codes ...string) outcome {
	for _, code := range codes {
		if got.code == code {
			return refusal(code)
		}
	}
	return refusal(codes[0])
}

func (m model) expire(reference string) model {
	if h, _ := m.fact(hold, reference); h.state == held {
		h.state = expired
		return m.withFact(hold, reference, h).moved(0, h.amount)
	}
	return m
}

// elsewhere rules on a request to another account, where none of our references may exist.
func (m model) elsewhere(q request, got outcome) ruling {
	switch {
	case q.op.searches():
		return ruling{outcome{status: http.StatusOK}, map[op]string{findDebit: "V5", findHold: "H2"}[q.op], m}
	case q.op == readFunds:
		return ruling{showing(m.fixtures.blockedFunds), "V4", m}
	case q.account == m.fixtures.unknown:
		return ruling{refusal(accountNotFound), "V4", m}
	case q.op != credit && q.amount > m.fixtures.blockedFunds.Available:
		return ruling{oneOf(got, accountBlocked, insufficientFunds), "V4", m}
	}
	return ruling{refusal(accountBlocked), "V4", m}
}

// obstacles lists the reasons to refuse a new debit, credit or hold.
func (m model) obstacles(q request) (codes []string) {
	if m.blocked {
		codes = append(codes, accountBlocked)
	}
	if q.currency != m.Currency {
		codes = append(codes, currencyMismatch)
	}
	if q.op != credit && q.amount > m.Available {
		codes = append(codes, insufficientFunds)
	}
	return codes
}

// created is the reply that makes a movement. Its id must be new.
func (m model) created(q request, got outcome) outcome {
	o := outcome{status: http.StatusCreated, reference: q.reference, amount: q.amount, currency: q.currency}
	if got.status == o.status || q.unsure && got.code == duplicate {
		o.id = got.id
	}
	for s, fact := range m.facts {
		if s.topic == q.op && fact.id == o.id {
			o.id = ""
		}
	}
	return o
}

func duplicateOf(first outcome) outcome {
	o := refusal(duplicate)
	o.id = first.id
	return o
}

func (m model) post(q request, got outcome) ruling {
	if first, known := m.fact(q.op, q.reference); known {
		return m.postAgain(q, first, got)
	}
	if codes := m.obstacles(q); codes != nil {
		contract := "V1"
		if codes[0] != insufficientFunds {
			contract = "V4"
		} else if q.amount <= m.Balance {
			contract = "H1"
		}
		return ruling{oneOf(got, codes...), contract, m.withFact(refused, q.reference, outcome{})}
	}
	want := m.created(q, got)
	next := m.withFact(q.op, q.reference, want)
	if q.unsure && got.code == duplicate { // The copy whose reply was lost has posted.
		want = duplicateOf(want)
	}
	contract, change := "V1", -q.amount
	switch {
	case q.op == credit:
		contract, change = "V6", q.amount
	case got.code == duplicate || got.code == reused: // The wallet takes it for another request.
		contract = "V2"
	}
	if m.knows(refused, q.reference) {
		contract = "V4"
	}
	return ruling{want, contract, next.moved(change, change)}
}

func (m model) postAgain(q request, first, got outcome) ruling {
	switch {
	case m.blocked && got.code == accountBlocked: // The service looks before it believes this.
		return ruling{refusal(accountBlocked), "V4", m}
	case q.amount == first.amount && q.currency == first.currency:
		return ruling{duplicateOf(first), map[op]string{debit: "V2", credit: "V6"}[q.op], m}
	case q.currency != m.Currency && got.code == currencyMismatch:
		return ruling{refusal(currencyMismatch), "V3", m}
	case got.code == insufficientFunds: // funds were checked first
		return ruling{refusal(reused), "V2", m}
	}
	return ruling{refusal(reused), "V3", m}
}

func (m model) findDebit(q request) ruling {
	want, known := m.fact(debit, q.reference)
	want.status = http.StatusOK
	switch {
	case known:
		want.items = 1
		if m.knows(seen, q.reference) && (m.knows(credit, q.reference) || m.knows(credit, "rev-"+q.reference)) {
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
	if m.knows(stored, q.key) || m.knows(hold, q.reference) {
		return m.holdAgain(q, got)
	}
	if codes := m.obstacles(q); codes != nil {
		contract := "V4"
		if codes[0] == insufficientFunds {
			contract = "H1"
		}
		return ruling{oneOf(got, codes...), contract, m.withFact(refusedKey, q.key, outcome{}).withFact(refusedHold, q.reference, outcome{})}
	}
	want := m.created(q, got)
	want.state = held
	next := m.withFact(hold, q.reference, want).withFact(stored, q.key, want).moved(0, -q.amount)
	if m.knows(refusedKey, q.key) || got.code == reused || got.status == want.status && got.reference != q.reference {
		return ruling{want, "H2", next} // The wallet has stored a refusal, or takes the key for another.
	}
	return ruling{want, "H1", next}
}

func (m model) holdAgain(q request, got outcome) ruling {
	first, replay := m.fact(stored, q.key)
	if !replay {
		first, _ = m.fact(hold, q.reference)
		first.status = http.StatusCreated
	}
	same := first.reference == q.reference && first.amount == q.amount && first.currency == q.currency
	original := first
	original.state = held
	switch {
	case same && replay:
		return ruling{first, "H2", m}
	case same && (got == first || got == original): // Under a new key, the wallet may show the hold that it has.
		return ruling{got, "H2", m.withFact(stored, q.key, got)}
	case q.currency != m.Currency:
		return ruling{oneOf(got, reused, currencyMismatch), "H2", m}
	}
	return ruling{refusal(reused), "H2", m}
}

func (m model) end(q request, got outcome) ruling {
	first, replay := m.fact(stored, q.key)
	switch {
	case replay && first.reference == q.reference:
		return ruling{first, "H2", m}
	case replay && (got.code == reused || got.reference != q.reference): // The key is another hold's, which matters unless keys are kept by hold.
		return ruling{refusal(reused), "H2", m}
	}
	h, _ := m.fact(hold, q.reference)
	h.status = http.StatusOK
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
		return ruling{refusal(notActive), "H5", m}
	}
	if got.code == reused {
		contract = "H2"
	}
	return ruling{h, contract, m.withFact(hold, q.reference, h).withFact(stored, q.key, h)}
}
