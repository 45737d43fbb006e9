package main

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
	"safeledger/service/metrics"
	"safeledger/service/operate"
	"safeledger/service/outbox"
	"safeledger/service/payment"
)

// relayed is the ledger's undelivered events as a webhook receives them.
func relayed(t *testing.T, l *ledgertest.Ledger) (events []string) {
	var mu sync.Mutex
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		event, _ := io.ReadAll(r.Body) // One that is cut short fails its import.
		mu.Lock()
		defer mu.Unlock()
		events = append(events, string(event))
	}))
	defer webhook.Close()
	sink, err := outbox.NewSink(webhook.URL, "", http.DefaultTransport)
	testkit.Must(t, err)
	relay := outbox.Relay{Store: l.Store, Sink: sink, Instance: "relay", Random: rand.Uint64, Metrics: metrics.New(time.Second), Log: slog.New(slog.DiscardHandler)}
	testkit.Await(t, "every event", func() bool {
		return relay.Flush(t.Context()) == nil && l.Int(`SELECT count(*) FROM outbox WHERE delivered_at IS NULL`) == 0
	})
	return events
}

func eventsFile(t *testing.T, events ...string) string {
	file := filepath.Join(t.TempDir(), "events.jsonl")
	testkit.Must(t, os.WriteFile(file, []byte(strings.Join(events, "\n")), 0o600))
	return file
}

// What events cannot tell is left out: attempts, and that a capture has started.
const rebuildable = `SELECT string_agg(concat_ws(' ', id, scope, idem_key, account, amount, currency, replace(state, 'CAPTURING', 'HELD'), mode, reason,
	wallet_id, credit_id, ended_hold_id, exposure, events, closures, absent, drifted, was_captured, replace(queue, 'dead', 'work'), decided_at, released_at), E'\n' ORDER BY id)
	|| E'\n' || (SELECT string_agg(e::text, ' ' ORDER BY e::text) FROM exposure e)
	|| E'\n' || (SELECT string_agg(concat_ws(' ', payment_id, seq, at, type), E'\n' ORDER BY payment_id, seq) FROM outbox)
	|| E'\n' || (SELECT count(*) FROM standing WHERE refused_at IS NOT NULL)
	FROM payment WHERE events > 0`

func TestAnImportRebuildsEveryStateFromEventsInAnyOrderAndInParts(t *testing.T) {
	o := newOperator(t)
	original := ledgertest.New(t)
	original.Seed()
	undo := func(p *payment.Payment) payment.Change { return p.Undo("credit") }
	original.Live(ledgertest.Intent("recovered-and-refunded", payment.DirectDebit), ledgertest.StandIn,
		func(p *payment.Payment) payment.Change { return p.Recover("debit") }, ledgertest.Reverse, undo)
	original.Live(ledgertest.Intent("released", payment.HoldCapture), ledgertest.Approve, ledgertest.Reverse,
		func(p *payment.Payment) payment.Change { return p.Undo("") })
	events := relayed(t, original)
	firsts := slices.DeleteFunc(slices.Clone(events), func(e string) bool { return !strings.Contains(e, `"seq":1,`) })
	events = append(events, events[:10]...)
	events = append(events, `{"specversion":"1.0","id":"1","source":"/other","type":"Other","data":"text"}`)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	all := eventsFile(t, events...)

	o.refused("not fenced", "recover", "import", "--events", all)
	o.run("recover", "fence", "--reason", "snapshot")
	o.refused("event number 3 is cut short", "recover", "import", "--events", eventsFile(t, events[0], events[1], events[2][:50]))
	counts := func(args ...string) [4]int {
		r := view[operate.Imported](o, append([]string{"recover", "import", "--events"}, args...)...)
		return [4]int{r.Added, r.Updated, r.Known, r.Skipped}
	}
	stdout, warning, err := o.try("recover", "import", "--events", all, "--scope", "other")
	testkit.Must(t, err)
	wantLines(t, stdout+warning, fmt.Sprint("events 0 skipped ", len(events)), "warning: there was no event to import")
	testkit.Equal(t, "a dry run", counts(all, "--dry-run"), [4]int{17, 0, 0, 1})
	testkit.Equal(t, "payments so far", o.Int(`SELECT count(*) FROM payment`), 0)
	testkit.Equal(t, "the decisions", counts(eventsFile(t, firsts...)), [4]int{17, 0, 0, 0})
	testkit.Equal(t, "their later lives", counts(all), [4]int{0, 9, 8, 1})
	testkit.Equal(t, "once more", counts(all, "--events", all), [4]int{0, 0, 17, 2})
	testkit.Equal(t, "the ledger", o.Text(rebuildable), original.Text(rebuildable))
	testkit.Equal(t, "events to send again", o.Int(`SELECT count(*) FROM outbox WHERE delivered_at IS NULL`), 0)
}

func TestAnImportLeavesOutAndListsWhatContradictsTheLedger(t *testing.T) {
	o := newOperator(t)
	original := ledgertest.New(t)
	taken, swept := ledgertest.Intent("taken", payment.DirectDebit), ledgertest.Intent("swept", payment.DirectDebit)
	undecided := ledgertest.Intent("undecided", payment.DirectDebit)
	original.Live(taken, ledgertest.Approve)
	original.Live(swept, ledgertest.Approve)
	original.Live(undecided, ledgertest.Approve)
	before := [2]payment.Payment{o.Live(ledgertest.Intent("taken", payment.DirectDebit), ledgertest.Approve), o.Live(swept, ledgertest.Abandon)}
	o.Live(undecided)
	o.run("recover", "fence", "--reason", "served by mistake")

	stdout, stderr, err := o.try("recover", "import", "--events", eventsFile(t, relayed(t, original)...))
	testkit.Equal(t, "it fails", err != nil, true)
	wantLines(t, stdout+stderr, "updated 1 conflicting 2", taken.ID.String()+" 25.00 EUR another payment has its idempotency key", "same decision", "2 payments contradict")
	testkit.Equal(t, "left alone", [2]payment.Payment{o.Load("taken"), o.Load("swept")}, before)
	testkit.Equal(t, "the one that was undecided", o.Load("undecided").State, payment.Debited)
}

func TestAnImportSpansBatches(t *testing.T) {
	o := newOperator(t)
	original := ledgertest.New(t)
	p := original.Live(ledgertest.Intent("KEY", payment.DirectDebit), ledgertest.Approve, ledgertest.Reverse,
		func(p *payment.Payment) payment.Change { return p.Undo("credit") })
	life := strings.Join(relayed(t, original), "\n") + "\n"
	const payments = 1700 // Three events each put the end of the first batch inside a payment.
	var events bytes.Buffer
	for n := range payments {
		events.WriteString(strings.NewReplacer(p.ID.String()[24:], fmt.Sprintf("%012d", n), "KEY", fmt.Sprint(n)).Replace(life))
	}
	o.run("recover", "fence", "--reason", "snapshot")
	piped := o.command(nil, "recover", "import", "--events", "-")
	piped.Stdin = &events
	out, err := piped.CombinedOutput()
	testkit.Must(t, err)
	wantLines(t, string(out), "added 1700 updated 0", "REVERSED 1700 42500.00 EUR", "scope added shop 1700")
}

func TestResumingShowsWhatMayBeStaleStopsStandInAndHoldsDoubtfulWork(t *testing.T) {
	o := newOperator(t)
	testkit.Equal(t, "with no fence", view[resumed](o, "recover", "resume", "--reason", "a script").Resumed, false)
	o.run("keys", "create", "--scope", "shop")
	o.run("switches", "set", "standin.enabled=true", "standin.currency=EUR", "--reason", "outage")
	o.Live(ledgertest.Intent("old-refund", payment.DirectDebit), ledgertest.Approve, ledgertest.Reverse)
	o.Advance(10 * time.Minute)
	o.Live(ledgertest.Intent("revived", payment.DirectDebit), ledgertest.Approve, ledgertest.Reverse, ledgertest.Die, (*payment.Payment).Revive)
	seeded := o.Seed()
	o.run("work", "close", seeded["dead-stand-in"].ID.String(), "--reason", "paid in cash")
	o.Exec(`UPDATE origin SET made_at = made_at`) // A restore writes this row anew.

	status := view[operate.Status](o, "recover", "status")
	o.Advance(time.Minute)
	testkit.Equal(t, "fenced since it was first seen", view[operate.Status](o, "recover", "status").Fence, status.Fence)
	wantLines(t, status.Cause, "filled anew")
	o.refused("no payment can be changed", "work", "close", seeded["dead-refund"].ID.String(), "--reason", "too soon")
	_, warning, err := o.try("keys", "revoke", "1", "--reason", "revoked in the lost time")
	testkit.Must(t, err)
	wantLines(t, warning, "warning: the ledger is fenced")
	o.refused("--reason", "recover", "resume")
	wantLines(t, o.run("recover", "resume", "--dry-run"), "[keys]", "standin.enabled true", "close "+seeded["dead-stand-in"].ID.String()+" paid in cash",
		"[heldForReview] count 4", "resumed false")
	wantLines(t, o.run("recover", "resume", "--reason", "checked", "--who", "ops"), "standin.enabled true", "resumed true")

	testkit.Equal(t, "fenced", view[postgres.Fence](o, "recover", "status").Fenced, false)
	wantLines(t, o.run("switches", "show"), "standin.enabled false", "standin.currency EUR")
	wantLines(t, o.run("audit"), "ops resume ledger checked", "ops set-switches standin.enabled=false checked")
	testkit.Equal(t, "a hold whose capture may have been sent", o.Load("held").State, payment.Capturing)
	testkit.Equal(t, "armed until calls of the lost time have settled", o.Load("timed-out").QuietAt.Sub(status.Since), 34*time.Second)
	o.Advance(24 * time.Hour)
	testkit.Equal(t, "held", o.Text(`SELECT string_agg(idem_key, ' ' ORDER BY idem_key) FROM payment WHERE queue = 'dead' AND due_at > ledger_now()`),
		"dead-capture dead-refund old-refund revived")
	testkit.Equal(t, "released", view[operate.Redriven](o, "work", "redrive", "--held", "--rate", "1000", "--reason", "still owed").Redriven.Count, 4)
	testkit.Equal(t, "still held", view[operate.List](o, "work", "list", "--held").Count, 0)
}
