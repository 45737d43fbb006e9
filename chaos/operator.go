package chaos

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/service/ledger"
	"safeledger/service/payment"
)

const (
	// An operator's command is tried on the latest payments that it may well apply to, and on the latest others.
	likelyTargets, otherTargets = 6, 3
	// A revoked key is tried on each instance every second for this long.
	revokedKeyTries = 8
)

// operate carries out the ith fault, which is an operator's command.
func (r *run) operate(i int, planned scenarios.Fault) {
	switch planned.Kind {
	case fault.OperatorReverse:
		r.reverseByID(i, planned)
	case fault.OperatorRevokeKey:
		r.revokeKey(i)
	case fault.OperatorParkEvents:
		parked, flaw, err := r.world.Desk().(EventDesk).ParkEvents(r.ctx)
		r.failOnError("parking events", err)
		if r.faults.countStrikes(i, parked); flaw != "" {
			r.witness.Flaw(flaw)
		}
	default:
		r.changePayments(i, planned)
	}
}

// reverseByID has the back office reverse the latest decided sales, each under a key of its own.
func (r *run) reverseByID(i int, planned scenarios.Fault) {
	var reversing sync.WaitGroup
	defer reversing.Wait()
	for at, left := int(r.tills.started.Load())-1, otherTargets; at >= 0 && left > 0; at-- {
		t := &r.tills.all[at]
		paymentID, _, _ := t.known()
		if paymentID == "" || planned.Account != 0 && planned.Account != t.plan.Account {
			continue
		}
		left--
		r.faults.countStrikes(i, 1)
		key := "office-" + strconv.Itoa(i+1) + "-" + strconv.Itoa(t.plan.number)
		reversing.Go(func() { t.reverse(0, ask{form: byID, id: paymentID, reversalKey: key, instance: t.plan.Instance}) })
	}
}

// revokeKey moves the first scope's tills to the spare key, and revokes their own once their requests are over.
func (r *run) revokeKey(i int) {
	if r.tills.onSpareKey.Swap(true) || !sleep(r.ctx, history.Patience) || r.tills.started.Load() == 0 {
		return
	}
	tryOldKey := func() {
		for instance := range r.scenario.Instances {
			r.tills.all[0].send(ask{kind: history.Improper, form: revokedKey, instance: r.tills.wellInstance(instance + 1), until: r.now() + history.Patience})
		}
	}
	tryOldKey() // This makes every instance remember the key.
	command := history.Command{Window: history.Window{From: r.now()}, Fault: i, Scope: scopeName(1), Done: true}
	r.failOnError("revoking a key", r.retryLedger(func() (err error) {
		command.Audited, err = r.world.Desk().RevokeKey(r.ctx, tillKey(1))
		return err
	}))
	command.To = r.now()
	r.noteCommand(command)
	for try := 0; try < revokedKeyTries && sleep(r.ctx, time.Second); try++ {
		tryOldKey()
	}
}

// changePayments tries a command on some payments, whether or not it applies to them.
func (r *run) changePayments(i int, planned scenarios.Fault) {
	before, from := r.targets(planned), r.now()
	var commands []history.Command
	for _, p := range before {
		command := history.Command{Fault: i, PaymentID: p.ID.String(), Before: standingOf(&p)}
		command.Done, command.Audited = r.world.Desk().Change(r.ctx, planned.Kind, p)
		commands = append(commands, command)
	}
	after := map[uuid.UUID]history.Standing{}
	var all []payment.Payment
	r.eachPayment(func(p *payment.Payment) { after[p.ID], all = standingOf(p), append(all, *p) })
	if r.history.World == fault.Sim { // Elsewhere the ledger changes between two readings.
		flaws, err := r.world.Desk().Review(r.ctx, all)
		r.failOnError("reading the operator's lists", err)
		for _, flaw := range flaws {
			r.witness.Flaw(flaw)
		}
	}
	for n, command := range commands {
		command.Window, command.After = history.Window{From: from, To: r.now()}, after[before[n].ID]
		r.noteCommand(command)
	}
}

func (r *run) targets(planned scenarios.Fault) []payment.Payment {
	var likely, others []payment.Payment
	keep := func(list []payment.Payment, p *payment.Payment, most int) []payment.Payment {
		return append(list[max(0, len(list)+1-most):], *p)
	}
	r.eachPayment(func(p *payment.Payment) {
		switch {
		case planned.Account != 0 && p.Account != scenarios.AccountNo(planned.Account):
		case p.Queue == payment.QueueDead || p.Exposure == payment.ExposureOpen || planned.Kind == fault.OperatorCollect && p.Unpaid():
			likely = keep(likely, p, likelyTargets)
		default:
			others = keep(others, p, otherTargets)
		}
	})
	return slices.Concat(likely, others)
}

func (r *run) eachPayment(visit func(*payment.Payment)) {
	r.failOnError("reading the ledger", r.retryLedger(func() error {
		return r.world.Ledger().Export(context.WithoutCancel(r.ctx), ledger.Range{}, ledger.Visitor{
			Payment: visit, Event: func(ledger.Event) {}, Reversal: func(payment.Reversal, bool) {},
			Exposure: func(ledger.Exposure) {}, Switches: func(ledger.SwitchChange) {},
		})
	}))
}

func standingOf(p *payment.Payment) history.Standing {
	return history.Standing{
		State: string(p.State), Queue: string(p.Queue), Exposure: string(p.Exposure), Work: p.Work(),
		HoldEnded: p.EndedHoldID != "", Absent: p.Absent, LastError: p.LastError,
	}
}

func (r *run) noteCommand(command history.Command) {
	r.faults.mu.Lock()
	defer r.faults.mu.Unlock()
	r.faults.records[command.Fault].Fired++
	r.history.Commands = append(r.history.Commands, command)
}

// improperSwitches are changes that must be refused, since they are ambiguous, out of range or misspelt.
var improperSwitches = [][2]string{
	{"standin.floor", "2500.00"}, {"standin.global-cap", "2,500"}, {"standin.account-cap", "-1"}, {"standin.account-count", "1e3"},
	{"standin.floor", "18446744073709551716"}, {"standin.currency", "EURO"}, {"rollout.hold-capture-percent", "101"},
	{"rollout.hold-capture-percent", "1.5"}, {"rollout.kill-switch", "maybe"}, {"rollout.killswitch", "true"}, {"standin.floor", ""},
}

// tryImproperSwitch makes the slip that an operator might before the ith fault's change of switches.
func (r *run) tryImproperSwitch(i int) {
	slip := improperSwitches[(r.scenario.Seed+uint64(i))%uint64(len(improperSwitches))]
	if r.scenario.Tills.Quirks && r.world.Desk().SetSwitches(r.ctx, map[string]string{slip[0]: slip[1]}) == nil {
		r.witness.Flaw("the improper change " + slip[0] + "=" + slip[1] + " was accepted")
	}
}
