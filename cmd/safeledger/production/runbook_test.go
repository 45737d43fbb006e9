package production

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/walletsim"
)

// archive is a sink that keeps each event as a line of a file.
type archive struct {
	url, file string
	mu        sync.Mutex
	down      atomic.Bool
}

func (s *site) newArchive() *archive {
	a := &archive{file: filepath.Join(s.t.TempDir(), "events.jsonl")}
	file, err := os.Create(a.file)
	testkit.Must(s.t, err)
	s.t.Cleanup(func() { _ = file.Close() })
	a.url = s.listen(func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if event, err := io.ReadAll(r.Body); err != nil || a.down.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			fmt.Fprintf(file, "%s\n", event)
		}
	})
	return a
}

func (s *site) awaitWork() {
	s.t.Helper()
	testkit.Await(s.t, "all work to be done", func() bool {
		return ask[bool](s.t, s.database, `SELECT NOT EXISTS (SELECT FROM payment WHERE queue IN ('pending', 'work'))`)
	})
}

func (in *instance) undo(sale int) string {
	return in.post("/v1/reversals", fmt.Sprint("UNDO-", sale), fmt.Sprintf(`{"originalIdempotencyKey":"SALE-%d"}`, sale))
}

// recoverySteps is the command lines of the runbook's procedure, in order.
func recoverySteps(t *testing.T) (lines []string) {
	page, err := os.ReadFile("../../../docs/runbook.md")
	testkit.Must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## SafeLedgerLedgerFenced\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
		for line := range strings.Lines(strings.TrimSpace(block[1])) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// shell runs a line as an operator types it, in a folder of their own. It wants an exit status, and returns what was printed.
func (s *site) shell(dir, line string, status int, env ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "sh", "-c", `safeledger() { "$PROGRAM" "$@"; }; `+line)
	cmd.Dir, cmd.Env = dir, slices.Concat(env, []string{"PROGRAM=" + s.bin, "SAFELEDGER_DATABASE_URL=" + s.database, "SAFELEDGER_SETTLE_WINDOW=2s", "WALLET=" + s.walletURL})
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("%s: got %v, want the exit status %d\n%s", line, err, status, out)
	}
	return string(out)
}

// wantCharged waits until each account has paid for its one sale, but for those listed, which have paid nothing.
func (s *site) wantCharged(but ...int) {
	s.t.Helper()
	s.awaitWork()
	books, err := s.wallet.Books(s.t.Context(), time.Now())
	testkit.Must(s.t, err)
	want := map[string]int64{}
	for n := range int(s.tills.next.Load()) {
		if !slices.Contains(but, n) {
			want[account(n)] = price
		}
	}
	for _, a := range books.Accounts {
		testkit.Equal(s.t, "charged to and held on "+a.No, [2]int64{a.Opening - a.Closing, a.Held}, [2]int64{want[a.No], 0})
	}
}

func TestTheRunbookRecoversALedgerThatWentBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		back        setback
		keepRunning bool
		cause       string
	}{
		"a dump, with the instance stopped":          {dumpIntoAnotherCluster, false, "another PostgreSQL cluster"},
		"a point in time, with the instance stopped": {pointInTime, false, "timeline has changed from 1 to 2"},
		"a lagging standby, under the instance":      {laggingStandby, true, "has lost"},
	} {
		t.Run(name, func(t *testing.T) { followTheRunbook(t, c.back, c.keepRunning, c.cause) })
	}
}

func followTheRunbook(t *testing.T, back setback, keepRunning bool, cause string) {
	// These are numbers of sales. Those up to 5 are in the backup, and the sink has those up to 11.
	const refunded, repaidByHand, refundedLater, lostAndRefunded, lost, heardBySink = 0, 1, 2, 6, 11, 12
	// The sink has nothing of these sales, nor of the reversal of the first, which is in the backup.
	const unheardReversal, unheardAndRepeated, unheardAndRefunded, unheardAndReversedLater, unheard = 3, 12, 13, 14, 15
	server := newPrimary(t)
	s := siteOn(t, server.URL)
	address, database := frontOf(t, server.URL)
	s.database = database
	sink := s.newArchive()
	s.run("switches", "set", "rollout.hold-capture-percent=50", "--reason", "both modes")
	stolen := s.run("keys", "create", "--scope", "shop")
	in := s.serve(toSink(sink.url))
	in.sellAll(6)
	s.awaitWork()
	testkit.Must(t, s.wallet.Set(t.Context(), walletsim.Conditions{Blocked: []string{account(repaidByHand)}}))
	wantIn(t, in.undo(repaidByHand), "202")
	s.awaitWork()
	dead := ask[string](t, s.database, `SELECT id::text FROM payment WHERE queue = 'dead'`)

	goBack := back(t, server)
	s.run("work", "close", dead, "--reason", "repaid by bank transfer")
	testkit.Must(t, s.wallet.Set(t.Context(), walletsim.Conditions{}))
	s.run("keys", "revoke", "2")
	in.sellAll(6)
	wantIn(t, in.undo(refunded)+in.undo(lostAndRefunded), "202")
	s.awaitWork()
	testkit.Await(t, "the sink to have every event", func() bool { return s.delivered() == ask[int](t, s.database, `SELECT count(*) FROM outbox`) })
	var answers [heardBySink]string
	for n := range answers {
		answers[n] = in.repeat(n)
	}
	sink.down.Store(true)
	in.sellAll(4)
	s.awaitWork()
	wantIn(t, in.undo(unheardReversal)+in.undo(unheardAndRefunded), "202")
	s.awaitWork()
	refundedID := ask[string](t, s.database, fmt.Sprintf(`SELECT id::text FROM payment WHERE idem_key = 'SALE-%d'`, unheardReversal))
	if !keepRunning {
		in.drain()
	}

	calls := s.walletCalls.Load()
	address.target.Store(new(goBack()))
	if !keepRunning {
		in = s.start(toSink(sink.url)).awaitListening()
	}
	in.wantFenced(lost)
	wantIn(t, s.fence().Cause, cause)
	resumed := false
	for _, line := range recoverySteps(t) {
		if !resumed {
			in.wantFenced(lost)
			testkit.Equal(t, "wallet calls before "+line, s.walletCalls.Load(), calls)
		}
		status := 0
		if strings.HasPrefix(line, "safeledger reconcile --statement") {
			if status = 1; resumed {
				status = 0
				s.awaitWork()
			}
			s.writeStatement(filepath.Dir(sink.file))
		}
		s.shell(filepath.Dir(sink.file), line, status, "ID="+dead, "KEY_ID=2", "REFUNDED_ID="+refundedID, "FROM="+daysFromNow(-1), "TO="+daysFromNow(1))
		if strings.HasPrefix(line, "safeledger reconcile refund") {
			calls += 4 // It looks up each sale that the sink never received.
		}
		resumed = strings.HasPrefix(line, "safeledger recover resume --reason") || resumed
	}
	in.awaitReadiness("200")

	for n, answer := range answers {
		testkit.Equal(t, "a repeated key's answer", in.decided(n), answer)
	}
	wantIn(t, in.undo(refunded)+in.undo(refundedLater), "202")
	wantIn(t, in.decided(unheardAndRepeated), "APPROVED")
	wantIn(t, in.undo(unheardAndReversedLater), "COMPLETED")
	s.wantCharged(refunded, refundedLater, lostAndRefunded, unheardReversal, unheardAndRefunded, unheardAndReversedLater, unheard)
	in.wantDiscreetLog()
	s.key = stolen
	wantIn(t, in.repeat(0), "401")
}
