package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"safeledger/invariants/history"
	"safeledger/service/ledger"
	"safeledger/service/operate"
	"safeledger/service/reconcile"
	"safeledger/service/statement"
	"safeledger/walletsim"
)

// Setback is a world's means to take its ledger back in time, and to recover it.
type Setback struct {
	// Cut returns once no instance can reach the ledger. The harness still can.
	Cut func(context.Context) error
	// GoBack puts the earlier copy in the ledger's place, and lets the instances at it.
	GoBack func(context.Context) error
	// Command runs the binary under test. It returns what that printed, even if it failed.
	Command   func(ctx context.Context, args ...string) (string, error)
	Dir       string // for the operator's files
	WalletURL string
}

// runbook is an operator who follows SafeLedgerLedgerFenced in docs/runbook.md.
type runbook struct {
	*run
	Setback
}

// recoverFrom implements Setup.Recover.
func (r *run) recoverFrom(s Setback) error {
	r.runbook, r.history.Recovery.CutAt = &runbook{run: r, Setback: s}, r.now()
	if err := s.Cut(r.ctx); err != nil {
		return err
	}
	r.history.Recovery.From = r.now()
	before := r.readWholeLedger()
	if err := s.GoBack(r.ctx); err != nil {
		return err
	}
	noteLosses(&r.history.Recovery, before, r.readWholeLedger())
	// Nobody is quicker than this. Meanwhile the tills test the fence, and the calls that were under way land.
	for delayed := 1; delayed > 0 && sleep(r.ctx, history.Patience); {
		var err error
		if delayed, err = r.world.Wallet().Busy(r.ctx); err != nil {
			return err
		}
	}
	r.runbook.follow()
	return r.ctx.Err()
}

func (r *run) readWholeLedger() (l history.Ledger) {
	r.failOnError("reading the ledger", r.retryLedger(func() (err error) {
		l, err = ReadLedger(r.ctx, r.world.Ledger(), ledger.Range{}, r.start.Add(r.scenario.ClockOffset()))
		return err
	}))
	return l
}

// noteLosses records what one ledger has and the other lacks.
func noteLosses(recovery *history.Recovery, before, after history.Ledger) {
	countEvents := func(l history.Ledger) map[string]int {
		counts := map[string]int{}
		for _, p := range l.Payments {
			counts[p.ID] = 0
		}
		for _, event := range l.Events {
			counts[event.PaymentID] = event.Seq
		}
		return counts
	}
	had, has := countEvents(before), countEvents(after)
	for _, p := range before.Payments {
		if kept, keptRow := has[p.ID]; !keptRow || kept < had[p.ID] {
			recovery.Lost = append(recovery.Lost, history.Loss{Payment: p, Events: had[p.ID], KeptEvents: kept, KeptRow: keptRow})
		}
		if p.Queue != "" {
			recovery.Open = append(recovery.Open, p.ID)
		}
	}
	answered := map[string]bool{}
	for _, reversal := range after.Reversals {
		answered[reversal.ID] = reversal.PaymentID != ""
	}
	for _, reversal := range before.Reversals {
		if !answered[reversal.ID] {
			recovery.LostReversals = append(recovery.LostReversals, reversal.ID)
		}
	}
}

// follow goes through the steps. No key, switch or work was changed by hand in the lost time, so nothing needs redoing.
func (b *runbook) follow() {
	var status operate.Status
	if b.read(&status, "recover", "status"); !status.Fenced {
		if len(b.history.Recovery.Lost) > 0 {
			b.noteFailure("`recover status` said that the ledger was not fenced")
		}
		b.give("recover", "fence")
	}
	refund := []string{"reconcile", "refund", "--all", "--wallet-url", b.WalletURL}
	if b.history.Sink {
		var events []byte
		events, b.history.Recovery.ExportedAt = b.neighbours.export()
		b.give("recover", "import", "--events", b.save("events.jsonl", events),
			"--hold-ttl", b.settings.HoldTTL.String(), "--audit-after", b.settings.AuditAfter[0].String())
	} else {
		refund = append(refund, "--without-import")
	}
	statementFlags := b.getStatement()
	differences := b.reconcile(statementFlags)
	b.give(append(refund, statementFlags...)...)
	b.give("recover", "resume", "--dry-run")
	b.history.Recovery.To = b.now()
	b.give("recover", "resume", "--settle-window", b.settings.SettleWindow.String())
	b.give("work", "redrive", "--held")
	for _, d := range differences {
		if d.Kind == reconcile.Mismatch && d.Type == statement.Credit {
			b.give("payments", "reverse", strings.TrimPrefix(d.Reference, "rev-"))
		}
	}
}

// reconcileAtRest is the runbook's last step: once the work is done, a new statement must agree.
func (r *run) reconcileAtRest() {
	if b := r.runbook; b != nil && r.ctx.Err() == nil {
		for _, d := range b.reconcile(b.getStatement()) {
			b.noteFailure(fmt.Sprintf("at rest `reconcile` still lists the %s %s of %s (%s: %s)", d.Type, d.Reference, d.Amount, d.Kind, d.Detail))
		}
	}
}

// getStatement saves the wallet's statement, and returns the flags that name it.
func (b *runbook) getStatement() (flags []string) {
	books, err := b.world.Wallet().Books(b.ctx, b.start)
	b.failOnError("reading the wallet's books", err)
	day := func(offset int) string { return b.start.UTC().AddDate(0, 0, offset).Format(time.DateOnly) }
	return []string{"--statement", b.save("statement.csv", walletsim.Statement(books, b.start)), "--from", day(-1), "--to", day(2)}
}

func (b *runbook) reconcile(statementFlags []string) []reconcile.Difference {
	var result struct{ Items []reconcile.Difference }
	b.read(&result, append([]string{"reconcile", "--limit", "100000"}, statementFlags...)...)
	return result.Items
}

func (b *runbook) save(name string, content []byte) (path string) {
	path = filepath.Join(b.Dir, name)
	b.failOnError("saving "+name, os.WriteFile(path, content, 0o600))
	return path
}

// read gives a command that changes nothing. If that prints its view, its exit status only repeats what the view says.
func (b *runbook) read(view any, args ...string) {
	if output, err := b.Command(b.ctx, append(args, "--json")...); json.Unmarshal([]byte(output), view) != nil {
		b.noteFailure(fmt.Sprintf("`%s` printed no JSON: %v", args[0], err))
	}
}

// give gives a signed command. The operator goes on if it fails, so that the judge sees what comes of that.
func (b *runbook) give(args ...string) {
	if _, err := b.Command(b.ctx, append(args, "--who", Signature.Who, "--reason", Signature.Why)...); err != nil {
		b.noteFailure(fmt.Sprintf("`%s %s` failed: %v", args[0], args[1], err))
	}
}

func (b *runbook) noteFailure(what string) {
	b.history.Recovery.Failures = append(b.history.Recovery.Failures, what)
}
