package run

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

const ms = time.Millisecond

// steady is a run of approved sales, 1 ms apart, of which the nth takes n%100+1 ms.
func steady(sales int) *history.History {
	h := &history.History{Header: history.Header{Instances: 1, Settings: history.Settings{SettleWindow: 30 * time.Second}}}
	for i := range sales {
		at, id := time.Duration(i)*ms, fmt.Sprint("p", i)
		h.Sales = append(h.Sales, history.Sale{Key: "k" + id, Account: "A1", Amount: 1250, Currency: "EUR", PlannedAt: at, Exchanges: []history.Exchange{
			{Kind: history.Pay, Instance: 1, SentAt: at, DoneAt: at + time.Duration(i%100+1)*ms, Code: 201, ID: id, Status: "APPROVED"}}})
		h.Wallet.Journal = append(h.Wallet.Journal, history.Entry{ReceivedAt: at, At: at, Op: history.OpDebit, Result: history.Applied, Reference: id, Amount: 1250, Currency: "EUR"})
		h.Ledger.Payments = append(h.Ledger.Payments, history.Payment{ID: id, Key: "k" + id, Mode: "DIRECT_DEBIT", State: "DEBITED", CreatedAt: at})
		h.Ledger.Events = append(h.Ledger.Events, history.Event{PaymentID: id, At: at, Type: "PaymentApproved", From: "PENDING", To: "DEBITED"})
	}
	return h
}

// stranded is one declined sale whose debit lands 25 s late and is never refunded.
func stranded() (verdict.Run, *history.History) {
	h := steady(1)
	h.EndedAt = time.Minute
	h.Faults = []history.Fault{{Window: history.Window{To: 5 * time.Second}, Kind: "wallet.late-landing", Fired: 1}}
	h.Sales[0].Exchanges[0] = history.Exchange{Kind: history.Pay, Instance: 1, DoneAt: 1100 * ms, Code: 201, ID: "p0", Status: "DECLINED", Reason: "WALLET_TIMEOUT"}
	debit := &h.Wallet.Journal[0]
	debit.ReceivedAt, debit.At, debit.Faults, debit.Unclear = 2*ms, 25002*ms, []int{0, 7}, true
	h.Ledger.Payments[0].State = "REVERSED"
	h.Ledger.Events = []history.Event{{PaymentID: "p0", At: 1099 * ms, Type: "PaymentDeclined", From: "PENDING", To: "REVERSAL_PENDING"}}
	return verdict.Run{Scenario: "stranded", World: "sim", Seed: 7, Verdict: verdict.Fail, Payments: 1, Replay: "ledgerlab run stranded --seed 7", Checks: []verdict.Check{
		{Name: "one-answer", Verdict: verdict.Pass, Examined: 1, Note: "measured 12 of 13"},
		{Name: "declined-is-free", Verdict: verdict.Fail, Examined: 1, Violated: 3, Violations: []verdict.Violation{{Message: "declined but charged", Key: "kp0", PaymentID: "p0"}}},
	}}, h
}

type written struct {
	verdict verdict.Verdict
	files   map[string]string // with the terminal's text as "terminal"
	suites  junit.Testsuites
	result  Result
}

func finish(tb testing.TB, add func(*Report)) written {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "new")
	r, err := New(dir, "Chaos")
	if err != nil {
		tb.Fatal(err)
	}
	add(r)
	var terminal strings.Builder
	var w written
	if w.verdict, err = r.Finish(&terminal); err != nil {
		tb.Fatal(err)
	}
	w.files = map[string]string{"terminal": terminal.String()}
	for _, name := range []string{page.Index, junitFile, resultFile, summaryFile} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			tb.Fatal(err)
		}
		w.files[name] = string(text)
	}
	if err := xml.Unmarshal([]byte(w.files[junitFile]), &w.suites); err != nil {
		tb.Fatal(err)
	}
	if err := json.Unmarshal([]byte(w.files[resultFile]), &w.result); err != nil {
		tb.Fatal(err)
	}
	return w
}

func (w written) expect(t *testing.T, file string, inOrder ...string) {
	t.Helper()
	rest := page.Text(w.files[file])
	for _, want := range inOrder {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%s lacks %q at its place:\n%.3000s", file, want, w.files[file])
		}
	}
}

func TestAFailureComesFirstAndNamesItsPaymentInEveryFormat(t *testing.T) {
	good := verdict.Run{Scenario: "healthy", World: "sim", Seed: 1, Verdict: verdict.Pass, Payments: 1000, Checks: []verdict.Check{{Name: "one-answer", Verdict: verdict.Pass}}}
	bad, h := stranded()
	w := finish(t, func(r *Report) {
		r.Add(good, steady(1000))
		r.Add(bad, h)
	})
	for i := range w.result.Runs {
		if w.result.Runs[i].Measures == nil {
			t.Errorf("run %d has no measures", i+1)
		}
		w.result.Runs[i].Measures = nil
	}
	if want := (Result{1, verdict.Fail, []verdict.Run{good, bad}}); w.verdict != verdict.Fail || !reflect.DeepEqual(w.result, want) {
		t.Errorf("%s, %+v", w.verdict, w.result)
	}
	if w.suites.Tests != 3 || w.suites.Failures != 1 {
		t.Errorf("%+v", w.suites)
	}
	w.expect(t, "terminal", "pass ", "healthy", "1,000", "100%", "99 ms", "FAIL", "declined but charged (payment p0, key kp0)", "and 2 more", bad.Replay, "1 of 2 runs failed", "index.html")
	w.expect(t, summaryFile, "1 of 2 runs failed", "payment p0", bad.Replay, "| FAIL | stranded", "measured 12 of 13", "| pass | healthy")
	w.expect(t, junitFile, "payment p0", "wallet.late-landing begins", bad.Replay)
	w.expect(t, page.Index, "1 of 2 runs failed", "stranded", "healthy", bad.Replay, `class="lanes"`, "1 never paid", "Landing delays against", "measured 12 of 13",
		"p50 50 ms, p99 99 ms, p99.9 100 ms, slowest 100 ms")
}

func TestNoRunsAtAllIsInconclusive(t *testing.T) {
	w := finish(t, func(*Report) {})
	if w.verdict != verdict.Inconclusive || w.result.Verdict != w.verdict || w.suites.Errors != 1 {
		t.Errorf("%+v", w)
	}
	w.expect(t, resultFile, `"runs": []`)
}

func TestARunWithoutHistoryListsEachCheckWithItsNote(t *testing.T) {
	w := finish(t, func(r *Report) {
		r.Add(verdict.Run{Scenario: "contract", Checks: []verdict.Check{
			{Name: "V1", Verdict: verdict.Pass, Examined: 40, Note: "40 races"}, {Name: "H1", Verdict: verdict.Inconclusive, Note: "no v2"}}}, nil)
	})
	if w.verdict != verdict.Inconclusive || w.suites.Errors != 1 || w.suites.Skipped != 0 {
		t.Errorf("%+v", w)
	}
	for _, file := range []string{"terminal", summaryFile} {
		w.expect(t, file, "V1", "40 races", "INCONCLUSIVE", "H1", "no v2")
	}
}

func TestRunsWithNoSaleOneSaleOrNoAnswerReportSensibly(t *testing.T) {
	silent := steady(1)
	silent.Sales[0].Exchanges = nil
	for want, h := range map[string]*history.History{"<dd>none</dd>": {}, "100% of 1 sale": steady(1), "0% of 1 sale": silent} {
		w := finish(t, func(r *Report) { r.Add(verdict.Run{Scenario: "small", Verdict: verdict.Pass}, h) })
		w.expect(t, page.Index, want)
		if html := w.files[page.Index]; strings.Contains(html, "NaN") || strings.Contains(html, "Inf") || strings.Contains(html, "ZgotmplZ") {
			t.Errorf("%s: the page has a broken value", want)
		}
	}
}

func TestMarkupAndControlCharactersStayText(t *testing.T) {
	const odd = "<b>x</b>|]]>\x1b[2J\x00\n```"
	run, h := stranded()
	run.Scenario, run.Checks[1].Violations[0].Message, run.Checks[1].Violations[0].Evidence, h.Source = odd, odd, odd, odd
	w := finish(t, func(r *Report) { r.Add(run, h) })
	if strings.Contains(w.files[page.Index], "<b>x") || strings.ContainsAny(w.files["terminal"], "\x1b\x00") || strings.Contains(w.files[summaryFile], "\n```") {
		t.Error(w.files["terminal"], w.files[summaryFile])
	}
	w.expect(t, summaryFile, `| FAIL | \<b\>x\</b\>\|`)
}

func TestNewRemovesAnEarlierVerdict(t *testing.T) {
	dir := t.TempDir()
	if err := WriteResults(dir, "old", verdict.Run{Verdict: verdict.Pass}); err != nil {
		t.Fatal(err)
	}
	if _, err := New(dir, "new"); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Error(left)
	}
}

func TestTheTimelineTellsAPaymentsStoryFromKeyOrID(t *testing.T) {
	_, h := stranded()
	const want = `    0.000 s  fault   wallet.late-landing begins
    0.000 s  till    pays EUR 12.50 from A1, at instance 1
    0.000 s  ledger  stores payment p0 DIRECT_DEBIT
    0.002 s  wallet  receives a debit
    1.099 s  ledger  PENDING → REVERSAL_PENDING (PaymentDeclined)
    1.100 s  till    hears 201 DECLINED WALLET_TIMEOUT
    5.000 s  fault   wallet.late-landing ends
   25.002 s  wallet  debit EUR 12.50 APPLIED, 25 s after it came, struck by wallet.late-landing; the caller never learns this
   60.000 s  ledger  ends as REVERSED
`
	if byKey, byID := Timeline(h, "kp0", ""), Timeline(h, "", "p0"); byKey != want || byID != want || Timeline(h, "other", "") != "" {
		t.Errorf("by key:\n%s\nby id:\n%s", byKey, byID)
	}
	for i := range 500 {
		h.Sales[0].Exchanges = append(h.Sales[0].Exchanges, history.Exchange{Kind: history.Reverse, SentAt: time.Duration(i) * 100 * ms, DoneAt: time.Duration(i) * 100 * ms})
	}
	if long := Timeline(h, "kp0", ""); strings.Count(long, "\n") != 13 || !strings.Contains(long, "APPLIED") || !strings.Contains(long, "(500 of 500)") {
		t.Error(long)
	}
}

func TestARefundWaitRunsFromWhenTheMoneyWasTakenAndOwed(t *testing.T) {
	h := steady(4)
	for _, id := range []string{"p0", "p1", "p2"} {
		h.Ledger.Events = append(h.Ledger.Events, history.Event{PaymentID: id, At: time.Second, To: "REVERSAL_PENDING"})
	}
	h.Wallet.Journal[1].At = 10 * time.Second
	h.Wallet.Journal = append(h.Wallet.Journal,
		history.Entry{At: 12 * time.Second, Op: history.OpCredit, Result: history.Dropped, Reference: "rev-p0"},
		history.Entry{At: 13 * time.Second, Op: history.OpCredit, Result: history.Applied, Reference: "rev-p0"},
		history.Entry{At: 14 * time.Second, Op: history.OpCredit, Result: history.Applied, Reference: "rev-p1"})
	if waits, unpaid := refundWaits(h); !reflect.DeepEqual(waits, page.Spread{4 * time.Second, 12 * time.Second}) || unpaid != 1 {
		t.Error(waits, unpaid)
	}
}

func TestThePageDoesNotGrowWithTheRun(t *testing.T) {
	h := steady(60_000)
	for i := range 60_000 {
		h.Samples = append(h.Samples, history.Sample{At: time.Duration(i) * ms, Backlog: i % 97, OldestWork: time.Duration(i%89) * ms, OpenBreakers: i % 2})
	}
	w := finish(t, func(r *Report) { r.Add(verdict.Run{Verdict: verdict.Pass}, h) })
	if size := len(w.files[page.Index]); size > 60_000 {
		t.Errorf("%d bytes", size)
	}
}

func BenchmarkReport(b *testing.B) {
	for _, sales := range []int{1200, 1_000_000} {
		b.Run(fmt.Sprint(sales), func(b *testing.B) {
			run, _ := stranded()
			h := steady(sales)
			for b.Loop() {
				w := finish(b, func(r *Report) { r.Add(run, h) })
				b.ReportMetric(float64(len(w.files[page.Index])), "page-bytes")
			}
		})
	}
}

func TestAStoryPointsAtTheCodeThatLeftTheRulesAndFoldsProbesAway(t *testing.T) {
	_, h := stranded()
	at := func(t history.Time) history.Window { return history.Window{From: t, To: t} }
	h.Notes = []history.Note{
		{Window: at(-ms), Level: "WARN", Text: "breaker opened caller=till"},
		{Window: at(1098 * ms), PaymentID: "p0", Text: "commits REVERSED", Source: []string{"item.endHold service/followup/compensate.go:66"}},
		{Window: at(1500 * ms), PaymentID: "other", Text: "commits DEBITED"},
		{Window: at(2000 * ms), PaymentID: "p0", Level: "DEBUG", Text: "later", Source: []string{"item.audit service/followup/work.go:9"}},
	}
	h.Sales[0].Exchanges = append(h.Sales[0].Exchanges, history.Exchange{Kind: history.PaymentStatus, SentAt: 3000 * ms, DoneAt: 3001 * ms})
	checks := []verdict.Check{{Name: "steps-keep-rules", Verdict: verdict.Fail, Violations: []verdict.Violation{{PaymentID: "p0", At: 1098 * ms}}}}
	r := &run{Run: verdict.Run{Verdict: verdict.Fail, Checks: checks}, Stories: violationStories(h, checks)}
	if where := r.Suspect().Where(); where != "item.endHold service/followup/compensate.go:66" {
		t.Errorf("the suspect is %s", where)
	}
	text := Timeline(h, "", "p0", checks...)
	for part, shown := range map[string]bool{"breaker opened": true, "DEBUG later": true, "commits DEBITED": false, "asks about": false} {
		if strings.Contains(text, part) != shown {
			t.Errorf("%q should be shown: %v\n%s", part, shown, text)
		}
	}
}
