package ledgertest_test

import (
	"context"
	"testing"

	"github.com/google/uuid"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/operate"
)

// A simulated command is atomic, so only this test lets a worker come between what an operator's command reads and what it writes.
func TestAnOvertakenCommandIsReportedAndAuditedOnlyIfItTookEffect(t *testing.T) {
	l, ctx := ledgertest.New(t), t.Context()
	desk := operate.Desk{Store: l.Store}
	ofOne := func(command func(context.Context, uuid.UUID, operate.Signature) (operate.History, error)) func(uuid.UUID) bool {
		return func(id uuid.UUID) bool { _, err := command(ctx, id, signed); return err == nil }
	}
	only := func(id uuid.UUID) operate.Filter { return operate.Filter{IDs: []uuid.UUID{id}} }
	for name, command := range map[string]func(uuid.UUID) (done bool){
		"reverse": ofOne(desk.Reverse), "collect": ofOne(desk.Collect), "close": ofOne(desk.Close), "write off": ofOne(desk.WriteOff),
		"write off all": func(id uuid.UUID) bool {
			result, _ := desk.WriteOffAll(ctx, operate.WriteOffs{Filter: only(id), Limit: 1}, signed)
			return result.WrittenOff.Count > 0
		},
		"redrive": func(id uuid.UUID) bool {
			result, _ := desk.Redrive(ctx, operate.Redrive{Filter: only(id), Limit: 1, Rate: 1000}, signed)
			return result.Redriven.Count > 0
		},
	} {
		l.Exec(`DELETE FROM payment; DELETE FROM outbox; DELETE FROM exposure; DELETE FROM operator_action`)
		overtaken := 0
		for key, p := range l.Seed() {
			done, waited := overtake(t, l, p.ID, command)
			changes := l.Load(key).Version - p.Version - 1
			if waited {
				overtaken++
				testkit.Equal(t, name+" of "+key+" reports that it took effect", done, changes > 0)
			}
			testkit.Equal(t, name+" of "+key+": lines in the audit trail", l.Int(`SELECT count(*) FROM operator_action WHERE subject = $1`, p.ID.String()), int64(changes))
		}
		if overtaken == 0 {
			t.Errorf("%s was never overtaken", name)
		}
	}
}

// overtake raises a payment's version, as a claim does, and commits that once the command waits for the row or has ended.
func overtake(t *testing.T, l *ledgertest.Ledger, id uuid.UUID, command func(uuid.UUID) bool) (done, waited bool) {
	claim, err := l.SQL.Begin(t.Context())
	testkit.Must(t, err)
	_, err = claim.Exec(t.Context(), `UPDATE payment SET version = version + 1 WHERE id = $1`, id)
	testkit.Must(t, err)
	result := make(chan bool, 1)
	go func() { result <- command(id) }()
	testkit.Await(t, "the command to wait or end", func() bool {
		waited = l.Int(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) > 0
		return waited || len(result) > 0
	})
	testkit.Must(t, claim.Commit(t.Context()))
	return <-result, waited
}
