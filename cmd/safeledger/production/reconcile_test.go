package production

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"safeledger/chaos/live"
	"safeledger/internal/process"
	"safeledger/internal/testkit"
	"safeledger/service/payment"
	"safeledger/service/reconcile"
	"safeledger/walletsim"
)

// writeStatement saves the wallet's statement as statement.csv in dir.
func (s *site) writeStatement(dir string) (path string) {
	reply := httptest.NewRecorder()
	walletsim.ControlHandler(s.wallet).ServeHTTP(reply, httptest.NewRequestWithContext(s.t.Context(), http.MethodGet, "/statement", nil))
	path = filepath.Join(dir, "statement.csv")
	testkit.Must(s.t, os.WriteFile(path, reply.Body.Bytes(), 0o600))
	return path
}

func daysFromNow(n int) string { return time.Now().UTC().AddDate(0, 0, n).Format(time.DateOnly) }

// reconcile runs that command on a fresh statement, wants an exit status, and returns all that it printed.
func (s *site) reconcile(status int, args ...string) string {
	s.t.Helper()
	args = append(append([]string{"reconcile"}, args...), "--statement", s.writeStatement(s.t.TempDir()), "--from", daysFromNow(-1), "--to", daysFromNow(1))
	cmd := process.Command(s.bin, append(live.Deployment{DatabaseURL: s.database}.Env(), "SAFELEDGER_WALLET_URL="+s.walletURL), args...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("%q: got %v, want the exit status %d\n%s", args, err, status, out)
	}
	return string(out)
}

func TestTheHonestStatementOfARunWithFaultsAgrees(t *testing.T) {
	s := newSite(t)
	s.run("switches", "set", "rollout.hold-capture-percent=50", "--reason", "both modes")
	in := s.serve(launch{flags: map[string]string{"breaker-window": "100000", "breaker-min-calls": "100000"}})
	in.sellAll(4)
	testkit.Must(t, s.wallet.Set(t.Context(), walletsim.Conditions{LegacyRate: 20, TopUpRate: 5, LegacyMin: 1, LegacyMax: 50, Faults: []walletsim.Fault{
		{ID: 0, Kind: "wallet.lose-reply", Share: 0.2}, {ID: 1, Kind: "wallet.lose-request", Share: 0.1},
		{ID: 2, Kind: "wallet.garbled-reply", Share: 0.2}, {ID: 3, Kind: "wallet.unavailable", Share: 0.1},
	}}))
	var tills sync.WaitGroup
	for range 40 {
		tills.Go(func() {
			sale := s.newSale()
			if in.repeat(sale); sale%3 == 0 {
				in.undo(sale)
			}
		})
	}
	tills.Wait()
	testkit.Must(t, s.wallet.Set(t.Context(), walletsim.Conditions{}))
	in.undo(0)
	s.awaitWork()

	var report reconcile.Report
	testkit.Must(t, json.Unmarshal([]byte(s.reconcile(0, "--json")), &report))
	ours := ask[int](t, s.database, `SELECT count(*) FILTER (WHERE state IN ('DEBITED', 'CAPTURED')) + 2 * count(*) FILTER (WHERE credit_id <> '') FROM payment`)
	if len(report.Totals) != 1 || report.Totals[0].Kind != reconcile.Matched || report.Totals[0].Count != ours || report.Rows != ours+report.OtherSystems {
		t.Errorf("want %d movements, all matched; got %+v", ours, report)
	}
	wantIn(t, s.reconcile(2, "--amount-column", "sum"), `line 1: the header has no column "sum"`)
	wantIn(t, s.reconcile(2, "--no-such-flag"), "unknown flag")
	compare := "safeledger reconcile --statement " + s.writeStatement(t.TempDir())
	wantIn(t, s.shell(".", compare, 2), "give the period")
	wantIn(t, s.shell(".", compare+" --from 2001-03-01 --to 2001-03-31", 2), "none of our rows is between --from and --to")
}

// moveAtWallet makes a movement behind the ledger's back.
func (s *site) moveAtWallet(account, kind, reference string) {
	s.t.Helper()
	reply := (&instance{site: s}).do(http.MethodPost, s.walletURL+"/v1/accounts/"+account+"/"+kind, reference,
		fmt.Sprintf(`{"reference":%q,"amount":%d,"currency":"EUR"}`, reference, price))
	wantIn(s.t, reply, "201")
}

func TestADebitWithNoPaymentIsRefundedOnce(t *testing.T) {
	s := newSite(t)
	in := s.serve(launch{})
	in.sellAll(1)
	newID := func() string { return payment.NewID(time.Now(), rand.Uint64).String() }
	sold, lost, lostAndRefunded := ask[string](t, s.database, `SELECT id::text FROM payment`), newID(), newID()
	const foreign = "7d444840-9dc0-41d1-b245-5ffdce74fad2"
	s.moveAtWallet(account(1), "debits", lost)
	s.moveAtWallet(account(2), "debits", lostAndRefunded)
	s.moveAtWallet(account(2), "credits", "rev-"+lostAndRefunded)
	s.moveAtWallet(account(3), "debits", foreign)
	s.moveAtWallet(account(3), "credits", "the other system's refund")
	wantIn(t, s.reconcile(1), "otherSystems 2", "no payment 3 3.00 EUR", "no payment "+lost+" debit ACCOUNT-1 1.00 EUR")
	wantIn(t, s.reconcile(1, "--csv"), "kind,reference,type,account,amount,currency,", "no payment,"+lost+",debit,ACCOUNT-1,1.00,EUR,")

	wantIn(t, s.reconcile(1, "refund", sold, foreign, "--reason", "x"), "it has a payment, which is DEBITED", "another system's")
	wantIn(t, s.reconcile(2, "refund", lost, newID(), "--reason", "x"), "nothing was refunded")
	wantIn(t, s.reconcile(2, "refund", lost, "--reason", " "), "--reason")
	wantIn(t, s.reconcile(0, "refund", "--all", "--dry-run", "--reason", "x"), "queued 2", "would be queued")
	s.walletDown.Store(true)
	wantIn(t, s.reconcile(2, "refund", "--all", "--reason", "x"), "the wallet did not say")
	s.walletDown.Store(false)
	for cause, row := range map[string]string{
		"no such debit": account(4) + ",debit," + lost + ",1.00", "another amount": account(1) + ",debit," + lost + ",9.00", "no such capture": account(1) + ",capture," + lost + ",1.00",
	} {
		wrong := filepath.Join(t.TempDir(), "wrong.csv")
		testkit.Must(t, os.WriteFile(wrong, []byte("time,account,type,reference,amount,currency\n2026-03-01,"+row+",EUR\n"), 0o600))
		wantIn(t, s.shell(".", "safeledger reconcile refund "+lost+" --reason x --wallet-url $WALLET --statement "+wrong, 1), cause)
	}
	testkit.Equal(t, "payments before any refund", ask[int](t, s.database, `SELECT count(*) FROM payment`), 1)

	wantIn(t, s.reconcile(0, "refund", lost, lost, "--reason", "lost in the restore", "--who", "finance"), "queued 1 queuedBefore 1")
	s.awaitWork()
	s.run("recover", "fence", "--reason", "restored")
	wantIn(t, s.reconcile(2, "refund", "--all", "--reason", "too soon"), "run `safeledger recover import` first")
	wantIn(t, s.reconcile(0, "refund", "--all", "--without-import", "--reason", "the rest"), "queued 1 queuedBefore 0")
	s.run("recover", "resume", "--reason", "reconciled", "--settle-window", "2s")
	s.wantCharged()
	wantIn(t, s.reconcile(0, "refund", lost, lostAndRefunded, "--reason", "again"), "queued 0 queuedBefore 2")
	s.wantCharged()
	wantIn(t, s.reconcile(0), "matched 5 5.00 EUR")
	trail := s.run("audit")
	wantIn(t, trail, "finance refund "+lost+" lost in the restore")
	testkit.Equal(t, "audited refunds", strings.Count(trail, " refund "), 2)
}

func TestADebitThatLandsAfterTheLastAuditIsRefundedOnce(t *testing.T) {
	s := newSite(t)
	in := s.serve(launch{flags: map[string]string{"audit-after": "1s"}})
	testkit.Must(t, s.wallet.Set(t.Context(), walletsim.Conditions{Faults: []walletsim.Fault{{Kind: "wallet.lose-request", Operation: "debit"}}}))
	in.repeat(s.newSale())
	testkit.Must(t, s.wallet.Set(t.Context(), walletsim.Conditions{}))
	givenUp := func() bool {
		return ask[int](t, s.database, `SELECT count(*) FROM payment WHERE state = 'REVERSED' AND queue = ''`) == 1
	}
	testkit.Await(t, "the last audit", givenUp)
	late := ask[string](t, s.database, `SELECT id::text FROM payment`)
	s.moveAtWallet(ask[string](t, s.database, `SELECT account FROM payment`), "debits", late)
	wantIn(t, s.reconcile(1), "mismatch")

	wantIn(t, s.reconcile(0, "refund", late, "--dry-run", "--reason", "x"), "would be queued")
	testkit.Equal(t, "given up after a dry run", givenUp(), true)
	wantIn(t, s.reconcile(0, "refund", late, "--reason", "landed late", "--who", "finance"), "queued 1")
	testkit.Await(t, "the refund", func() bool {
		return ask[int](t, s.database, `SELECT count(*) FROM payment WHERE state = 'REVERSED' AND drifted AND credit_id <> ''`) == 1
	})
	wantIn(t, s.reconcile(0), "matched 2 2.00 EUR")
	wantIn(t, s.reconcile(1, "refund", late, "--reason", "again"), "it has a payment, which is REVERSED")
	wantIn(t, s.run("audit"), "finance refund "+late+" landed late")
}
