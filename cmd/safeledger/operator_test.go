package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
	"safeledger/service/operate"
	"safeledger/service/payment"
	"safeledger/service/tillkey"
)

func TestKeysAreMadeListedAndRevokedWithATrail(t *testing.T) {
	o := newOperator(t)
	testkit.Equal(t, "no keys", o.run("keys", "list", "--json"), "[]\n")
	o.refused("--scope", "keys", "create", "--scope", "shop 1\n")
	first, second := o.run("keys", "create", "--scope", "shop"), o.run("keys", "create", "--scope", "shop")
	first, second = strings.TrimSuffix(first, "\n"), strings.TrimSuffix(second, "\n")
	scope, err := o.Store.Scope(t.Context(), tillkey.Hash(first))
	testkit.Must(t, err)
	testkit.Equal(t, "scope", scope, "shop")

	shown := o.refused("no such key", "keys", "revoke", first+"x") + o.run("keys", "revoke", first, "--reason", "leaked") + o.run("keys", "revoke", "1")
	_, err = o.Store.Scope(t.Context(), tillkey.Hash(first))
	testkit.Equal(t, "after revoking", err, ledger.ErrNotFound)
	keys := view[[]postgres.Key](o, "keys", "list")
	testkit.Equal(t, "revoked", [2]bool{keys[0].RevokedAt != nil, keys[1].RevokedAt != nil}, [2]bool{true, false})
	trail := o.run("audit")
	wantLines(t, trail, osUser()+" revoke-key 1 leaked", "create-key 1", "create-key 2")
	testkit.Equal(t, "revocations", strings.Count(trail, "revoke-key"), 1)
	testkit.Equal(t, "a key was shown again", strings.Contains(shown+trail, first) || strings.Contains(shown+trail, second), false)
}

func TestSwitchesChangeAllOrNoneAndShowWhoHasAppliedThem(t *testing.T) {
	o := newOperator(t)
	for cause, pairs := range map[string]string{
		"more than once":   "rollout.kill-switch=true Rollout.Kill-Switch=false",
		"NAME=VALUE":       "rollout.kill-switch",
		"from 0 to 100":    "rollout.kill-switch=true rollout.hold-capture-percent=101",
		"no switch":        "rollout.killswitch=true",
		"standin.currency": "standin.enabled=true",
	} {
		o.refused(cause, append([]string{"switches", "set", "--reason", "x"}, strings.Fields(pairs)...)...)
	}
	o.refused("--reason", "switches", "set", "rollout.kill-switch=true", "--reason", " ")
	testkit.Equal(t, "changes", o.Int(`SELECT count(*) FROM switch_change`), 0)

	o.run("switches", "set", "rollout.hold-capture-percent=10", "standin.currency=eur", "--reason", "first")
	o.run("switches", "set", "rollout.kill-switch=true", "--who", "on-call", "--reason", "a\tb\n\x1b[2J\u202e")
	o.Freeze(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	for applied, name := range []string{"gone", "behind", "fresh"} {
		_, err := o.Store.Sync(t.Context(), name, int64(applied))
		testkit.Must(t, err)
		o.Advance(time.Minute)
	}
	wantLines(t, o.run("switches", "show"), "version 2", "rollout.kill-switch true", "rollout.hold-capture-percent 10", "standin.currency EUR",
		"behind 1 false 2030-01-01T00:01:00.000Z 120", "fresh 2 true 2030-01-01T00:02:00.000Z 60")
	history := o.run("switches", "history")
	wantLines(t, history, `on-call rollout.kill-switch=true "a\tb\n\x1b[2J\u202e"`, osUser()+" rollout.hold-capture-percent=10 standin.currency=eur first")
	testkit.Equal(t, "lines", strings.Count(history, "\n"), 3)
	testkit.Equal(t, "in JSON", view[[]operate.SwitchChange](o, "switches", "history", "--limit", "1")[0].Why, "a\tb\n\x1b[2J\u202e")
}

func TestListsTotalEverythingByCurrency(t *testing.T) {
	o := newOperator(t)
	seeded := o.Seed()
	yen := ledgertest.Intent("yen", payment.DirectDebit)
	yen.Amount, yen.Currency = 500, "JPY"
	o.Live(yen, ledgertest.Approve, ledgertest.Reverse, ledgertest.Die)
	wantLines(t, o.run("work", "list", "--limit", "1"), "count 9 shown 1", "owed to customers 1 25.00 EUR", "owed to customers if it landed 1 25.00 EUR",
		"owed to us 5 125.00 EUR", "undecided 1 25.00 EUR", "owed to customers 1 500 JPY")
	dead := view[operate.List](o, "work", "list", "--dead", "--kind", "reverse", "--currency", "eur")
	testkit.Equal(t, "filtered", [2]any{dead.Count, dead.Items[0].ID}, [2]any{1, seeded["dead-refund"].ID})
	o.refused("--kind", "work", "list", "--kind", "refund")
	o.refused("--limit", "work", "list", "--limit", "0")
	wantLines(t, o.run("drift"), "count 1", "repaired 1 25.00 EUR", seeded["drifted"].ID.String())
	wantLines(t, o.run("payments", "uncaptured"), "count 1", seeded["capture-failed"].ID.String())
	wantLines(t, o.run("exposure", "show"), "75.00 EUR - 3 75.00 EUR", "outstanding 2 50.00 EUR", "unrecovered 1 25.00 EUR")
}

func TestAPaymentIsShownBesideTheWalletsView(t *testing.T) {
	o := newOperator(t)
	p := o.Live(ledgertest.Intent("k", payment.DirectDebit), ledgertest.Abandon)
	wallet := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.Header.Get("X-Key") == "secret" {
			fmt.Fprintf(w, `{"items":[{"debitId":"d-7","reference":%q,"amount":2500,"currency":"EUR"}]}`, r.FormValue("reference"))
		}
	}))
	defer wallet.Close()
	wantLines(t, o.run("payments", "show", "--key", "k", "--wallet-url", wallet.URL, "--wallet-header", "X-Key: secret"),
		"id "+p.ID.String(), "amount 25.00 EUR", "work RESOLVE_UNKNOWN", "shows debit id d-7", "PaymentDeclined PENDING REVERSAL_PENDING")
	h := view[operate.History](o, "payments", "show", p.ID.String(), "--wallet-url", wallet.URL)
	testkit.Equal(t, "when the wallet will not say", h.Wallet, operate.WalletView{Shows: "unknown", Error: "UNREADABLE_REPLY: it answered 200 OK"})

	rival := ledgertest.Intent("k", payment.DirectDebit)
	rival.Scope = "rival"
	testkit.Must(t, o.Store.Begin(t.Context(), rival))
	o.refused("--scope", "payments", "show", "--key", "k")
	testkit.Equal(t, "in its scope", view[operate.History](o, "payments", "show", "--key", "k", "--scope", "rival").Payment.ID, rival.ID)
	o.refused("not in the ledger", "payments", "show", exampleID)
	o.refused("either", "payments", "show")
}

func TestRedriveIsFilteredPacedAuditedAndCanBeTriedDry(t *testing.T) {
	o := newOperator(t)
	seeded := o.Seed()
	dry := view[operate.Redriven](o, "work", "redrive", "--dry-run", "--error", "account_blocked")
	testkit.Equal(t, "a dry run", [2]int{dry.Matched, dry.Redriven.Count}, [2]int{3, 3})
	o.refused("--reason", "work", "redrive")
	o.refused("--rate", "work", "redrive", "--reason", "x", "--rate", "0")
	testkit.Equal(t, "still DEAD", o.Int(`SELECT count(*) FROM payment WHERE queue = 'dead'`), 3)

	o.run("work", "redrive", seeded["dead-refund"].ID.String(), seeded["debited"].ID.String(), "--reason", "one")
	p := o.Load("dead-refund")
	testkit.Equal(t, "redriven", [2]any{p.Queue, p.Attempts}, [2]any{payment.QueueWork, int32(0)})

	// At one item an hour, the second is still waiting when the operator interrupts.
	var printed strings.Builder
	slow := o.command(nil, "work", "redrive", "--reason", "slowly", "--rate", "0.0003")
	slow.Stdout = &printed
	testkit.Must(t, slow.Start())
	defer func() { _ = slow.Process.Kill() }()
	testkit.Await(t, "the first item", func() bool { return o.Int(`SELECT count(*) FROM operator_action`) >= 2 })
	testkit.Must(t, slow.Process.Signal(os.Interrupt))
	testkit.Equal(t, "an interrupted run fails", slow.Wait() != nil, true)
	wantLines(t, printed.String(), "matched 2", "count 1")
	testkit.Equal(t, "still DEAD", o.Int(`SELECT count(*) FROM payment WHERE queue = 'dead'`), 1)
	testkit.Equal(t, "the trail", o.Text(`SELECT string_agg(action || ' ' || why, ', ' ORDER BY id) FROM operator_action`), "redrive one, redrive slowly")
}

func TestClosingAndWritingOffEndOnlyWhatMayBeEnded(t *testing.T) {
	o := newOperator(t)
	seeded := o.Seed()
	id := func(key string) string { return seeded[key].ID.String() }
	o.refused("no DEAD work", "work", "close", id("timed-out"), "--reason", "x")
	o.refused("still open", "exposure", "write-off", id("dead-stand-in"), "--reason", "x")
	for key, want := range map[string][2]string{
		"dead-refund": {"REVERSAL_PENDING", ""}, "dead-capture": {"CAPTURE_FAILED", ""}, "dead-stand-in": {"STANDIN_UNRECOVERED", "AUDIT"},
	} {
		h := view[operate.History](o, "work", "close", id(key), "--reason", "by hand", "--who", "ops")
		testkit.Equal(t, key, [2]string{string(h.Payment.State), h.Payment.Work}, want)
		testkit.Equal(t, "its trail", h.Actions[0].Who+" "+h.Actions[0].Action+" "+h.Actions[0].Why, "ops close by hand")
		testkit.Equal(t, "its last event", h.Events[len(h.Events)-1].To, h.Payment.State)
	}
	const exposure = `SELECT amount FROM exposure WHERE account = ''`
	testkit.Equal(t, "exposure", o.Int(exposure), 7500)
	o.run("exposure", "write-off", id("unrecovered"), "--reason", "lost")
	o.refused("no open stand-in exposure", "exposure", "write-off", id("unrecovered"), "--reason", "again")
	p := o.Load("unrecovered")
	testkit.Equal(t, "written off, and still to be audited", [2]any{p.Exposure, p.DueAt}, [2]any{payment.ExposureWrittenOff, seeded["unrecovered"].DueAt})
	testkit.Equal(t, "exposure", o.Int(exposure), 5000)
	testkit.Equal(t, "the trail", len(view[[]postgres.Action](o, "audit")), 4)
}
