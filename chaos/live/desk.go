package live

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"safeledger/chaos"
	"safeledger/scenarios/fault"
	"safeledger/service/ledger/postgres"
	"safeledger/service/operate"
	"safeledger/service/payment"
)

// programDesk gives an operator's commands to the binary under test, and reads their effects from the ledger.
type programDesk struct {
	chaos.ServiceDesk
	program Deployment
}

// Desk implements chaos.World.
func (w *World) Desk() chaos.Desk {
	return programDesk{
		chaos.ServiceDesk{Desk: operate.Desk{Store: w.ledger.store}},
		Deployment{Bin: w.operatorsBin(), DatabaseURL: w.ledger.harnessURL},
	}
}

func (d programDesk) run(ctx context.Context, args ...string) (string, error) {
	return d.program.Run(ctx, append(args, "--who", chaos.Signature.Who, "--reason", chaos.Signature.Why, "--json")...)
}

func (d programDesk) Change(ctx context.Context, command fault.Kind, p payment.Payment) (done, audited bool) {
	id := p.ID.String()
	args := map[fault.Kind][]string{
		fault.OperatorRedrive: {"work", "redrive", id}, fault.OperatorClose: {"work", "close", id},
		fault.OperatorWriteOff: {"exposure", "write-off", id}, fault.OperatorLiftBar: {"exposure", "lift-bar", p.Account},
		fault.OperatorCollect: {"payments", "collect", id},
	}[command]
	return d.AuditedChange(ctx, command, p, func() bool {
		if command != fault.OperatorRedrive {
			_, err := d.run(ctx, args...)
			return err == nil
		}
		_, _ = d.run(ctx, append(args, "--dry-run")...) // If this changes anything, the real one finds nothing to do.
		var result operate.Redriven
		output, err := d.run(ctx, args...)
		return err == nil && json.Unmarshal([]byte(output), &result) == nil && result.Redriven.Count > 0
	})
}

func (d programDesk) RevokeKey(ctx context.Context, key string) (audited bool, err error) {
	_, audited = d.Audited(ctx, func() bool {
		_, err = d.run(ctx, "keys", "revoke", key)
		return err == nil
	})
	return audited, err
}

func (d programDesk) SetSwitches(ctx context.Context, changes map[string]string) error {
	_, err := d.run(ctx, append([]string{"switches", "set"}, chaos.Pairs(changes)...)...)
	return err
}

// ParkEvents implements chaos.EventDesk.
func (d programDesk) ParkEvents(ctx context.Context) (parked int, flaw string, err error) {
	const most = 10_000
	list := func(isParked bool) []postgres.StuckEvent {
		events, _, listErr := d.Store.StuckEvents(ctx, postgres.EventFilter{Parked: &isParked, Limit: most})
		err = cmp.Or(err, listErr)
		return events
	}
	stuck := list(false)
	if len(stuck) == 0 {
		return 0, "", err
	}
	cause := stuck[0].LastError
	if _, err := d.run(ctx, "events", "park", "--error", cause); err != nil {
		return 0, "", err
	}
	aside := list(true)
	if _, err := d.run(ctx, "events", "redrive", "--error", cause); err != nil {
		return 0, "", err
	}
	for _, event := range aside {
		// A payment's later events are parked with the one that was refused.
		if !slices.ContainsFunc(aside, func(e postgres.StuckEvent) bool { return e.PaymentID == event.PaymentID && e.LastError == cause }) {
			flaw = fmt.Sprintf("parking the events refused with %q also parked one refused with %q", cause, event.LastError)
		}
	}
	if left := list(true); len(left) > 0 {
		flaw = fmt.Sprintf("%d events stayed parked after they were redriven", len(left))
	}
	return len(aside), flaw, err
}
