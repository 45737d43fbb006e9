package contract

import (
	"errors"
	"fmt"
	"slices"
)

// breach is a broken contract.
type breach struct {
	contract, message string
	certain           bool   // Nobody else's use of the account could have caused it.
	final             bool   // A shorter script would prove it no better.
	focus             string // the one reference that the evidence is about, if any
	evidence          string
}

// certain is a breach that one exchange shows, whatever the funds were.
func (t *trial) certain(x exchange, contract, message string) *breach {
	b := &breach{contract: contract, message: message, certain: true}
	if t.script.independent() {
		b.focus = x.reference
	}
	return b
}

// judge sets t.breach if the trial's latest stage shows one. It assumes that every earlier stage
// was correct. latest lists each lane's exchanges together.
func (t *trial) judge(latest []exchange) error {
	answers := slices.DeleteFunc(slices.Clone(latest), func(x exchange) bool { return !x.isAnswer() })
	t.examined += len(answers)
	if len(answers) > 0 && answers[0].racing && !t.script.independent() {
		t.suspect = t.script.contract
		t.breach = t.judgeRace(answers, latest)
	} else {
		for _, x := range answers {
			if t.breach = t.judgeOne(x, latest); t.breach != nil {
				break
			}
		}
		if len(answers) > 0 && answers[0].racing && t.breach == nil {
			t.suspect = t.script.contract
		} else if t.breach != nil && answers[0].racing && t.anyHoldDue() {
			t.breach = nil
			return errors.New("a burst of requests took longer than its holds last")
		}
	}
	for _, x := range answers {
		if t.breach == nil {
			t.breach = t.checkExpiresAt(x)
		}
	}
	return nil
}

// judgeOne judges an exchange that ran beside no other on its reference or its funds.
func (t *trial) judgeOne(x exchange, stage []exchange) *breach {
	before, settled := t.checkpoint, len(t.unsettled) == 0 && (x.racing || !t.anyHoldDue())
	if !settled {
		before, _ = t.linearize(t.unsettled, asPromised)
	}
	ruled := before.rule(x.request, x.got)
	blamed := t.blame(x, ruled, stage)
	if settled && ruled.want == x.got {
		t.checkpoint = ruled.next
		return nil
	}
	if !settled {
		t.unsettled = append(t.unsettled, x)
		if _, ok := t.linearize(t.unsettled, asPromised); ok {
			return nil
		}
	}
	if b := t.judgeExpiry([]exchange{x}, settled); b != nil {
		return b
	}
	if x.op == readFunds && x.got.code == "" {
		return &breach{contract: blamed, message: fmt.Sprintf("the account shows %s; it must show %s", x.got.funds(), ruled.want.funds())}
	}
	b := t.certain(x, blamed, fmt.Sprintf("%s answered %s; it must be %s", x.call(), x.describe(x.got), x.describe(ruled.want)))
	b.certain = ruled.want.code != insufficientFunds && !slices.Contains([]string{insufficientFunds, accountBlocked, accountNotFound}, x.got.code) || !x.op.creates()
	return b
}

// blame names the contract that is broken if x is wrong, and notes whom to suspect if the next
// reading of funds is.
func (t *trial) blame(x exchange, ruled ruling, stage []exchange) string {
	if x.op == readFunds && ruled.contract == "" {
		return t.suspect
	}
	if x.op.moves() {
		t.suspect = ruled.contract
	}
	if x.op.creates() && x.got == ruled.want && slices.Contains([]string{insufficientFunds, currencyMismatch, accountBlocked}, x.got.code) {
		t.suspect = "V4" // The refusal is right. The next reading must show that nothing moved.
	}
	// After a request was turned away, only a reply that shows its effect is blamed on V4.
	for _, away := range stage {
		if away.op.moves() && away.turnedAway() && away.reference == x.reference && away.sent.Before(x.sent) && away.tookEffect(x) {
			return "V4"
		}
	}
	return ruled.contract
}

// tookEffect reports whether a later reply shows that the request had already been carried out.
func (q request) tookEffect(later exchange) bool {
	switch {
	case later.op == q.op:
		return later.got.code == duplicate
	case later.op.moves() || later.op.creator() != q.op.creator():
		return false
	case q.op == capture:
		return later.got.state == captured
	case q.op == release:
		return later.got.state == released
	}
	return later.acknowledged()
}

// judgeExpiry returns a breach if only a hold's expiring early or late explains the replies.
func (t *trial) judgeExpiry(latest []exchange, settled bool) *breach {
	log := t.unsettled
	if settled {
		log = latest
	}
	x := latest[len(latest)-1]
	// Funds alone do not prove that a hold with a long TTL has expired.
	if _, ok := t.linearize(log, anyTimeEarlier); ok && (x.got.state == expired || t.shortHolds()) {
		return &breach{contract: "H4", message: "a hold expired before its ttlSeconds had passed", certain: x.got.state == expired}
	}
	if _, ok := t.linearize(log, anyTimeLater); !ok {
		return nil
	}
	const advice = "; if the wallet expires holds later than that, raise --expiry-grace"
	if x.op == capture {
		return t.certain(x, "H5", fmt.Sprintf("a hold was captured more than %s after its ttlSeconds%s", t.ExpiryGrace, advice))
	}
	return &breach{contract: "H4", message: fmt.Sprintf("a hold is still in force %s after its ttlSeconds%s", t.ExpiryGrace, advice)}
}

func (t *trial) shortHolds() bool {
	for _, p := range t.placed {
		if p.ttl < minCaseTTL {
			return true
		}
	}
	return false
}

func (t *trial) judgeRace(answers, stage []exchange) *breach {
	t.unsettled = append(t.unsettled, answers...)
	if after, ok := t.linearize(t.unsettled, asPromised); ok {
		if !t.anyHoldDue() {
			t.checkpoint, t.unsettled = after, nil
		}
		return nil
	}
	if b := t.judgeExpiry(answers, false); b != nil {
		return b
	}
	doubting := slices.Clone(t.unsettled)
	for i, x := range doubting {
		for _, away := range stage {
			if away.turnedAway() && away.op == x.op && away.reference == x.reference && away.key == x.key && away.sent.Before(doubting[i].since) {
				doubting[i].unsure, doubting[i].since = true, away.sent
			}
		}
	}
	if _, ok := t.linearize(doubting, asPromised); ok {
		return &breach{contract: "V4", message: "a request that was turned away has taken effect"}
	}
	missed := func(x exchange) bool { return x.op == findDebit && x.got.items == 0 }
	if _, ok := t.linearize(slices.DeleteFunc(slices.Clone(t.unsettled), missed), asPromised); ok && t.suspect != "V6" {
		return &breach{contract: "V5", message: "a lookup missed a debit that had been acknowledged"}
	}
	return &breach{contract: t.suspect,
		message: fmt.Sprintf("the replies to these %d concurrent requests could not come from taking them one at a time, in any order", len(answers))}
}
