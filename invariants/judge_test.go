package invariants_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

// One sale of each kind, so that every invariant has something to examine.
const fixture = `
duration: 30s
with: [fraud, notify, sink]
accounts: {count: 1, balance: 10000}
service: {settle-window: 2s, audit-after: "5s,20s"}
switches: {standin.enabled: true, standin.currency: EUR, standin.floor: 500, standin.account-cap: 500, standin.account-count: 1, standin.global-cap: 500}
sales:
  - {at: 1s, amount: 100}
  - {at: 2s, amount: 200, reverse: 1s}
  - {at: 1500ms, amount: 90000}
  - {at: 4s, amount: 400}
  - {at: 6s, amount: 500}
  - {at: 28s, amount: 600}
  - {at: 7s, amount: 700, reverse: -1s}
faults:
  - {on: {sale: 4, call: debit}, fault: wallet.late-landing, delay: 9s}
  - {on: {sale: 5, call: debit}, fault: wallet.unavailable}
  - {at: 20s, fault: switches.set, set: {rollout.hold-capture-percent: 100}}
  - {at: 21s, fault: operator.close}
expect: {deadline-sli: 100%, drift: some}
`

const paid, reversed, refused, drifted, stoodIn, held, blocked = "sale-1", "sale-2", "sale-3", "sale-4", "sale-5", "sale-6", "sale-7"

type record struct{ *history.History }

func good(t *testing.T) record {
	t.Helper()
	return simulate(t, fixture)
}

func find[T any](list []T, matches func(T) bool) *T { return &list[slices.IndexFunc(list, matches)] }

func (r record) sale(key string) *history.Sale {
	return find(r.Sales, func(s history.Sale) bool { return s.Key == key })
}

func (r record) asked(key, kind string) *history.Exchange {
	return find(r.sale(key).Exchanges, func(x history.Exchange) bool { return x.Kind == kind })
}

func (r record) row(key string) *history.Payment {
	return find(r.Ledger.Payments, func(p history.Payment) bool { return p.Key == key })
}

func (r record) entry(key, op string) *history.Entry {
	return find(r.Wallet.Journal, func(e history.Entry) bool { return e.Op == op && strings.HasSuffix(e.Reference, r.row(key).ID) })
}

func (r record) request(key, call string) *history.Request {
	for _, p := range r.Processes {
		if at := slices.IndexFunc(p.Requests, func(q history.Request) bool { return q.Call == call && q.PaymentID == r.row(key).ID }); at >= 0 {
			return &p.Requests[at]
		}
	}
	return nil
}

func (r record) event(key, kind string) *history.Event {
	return find(r.Ledger.Events, func(e history.Event) bool { return e.Type == kind && e.PaymentID == r.row(key).ID })
}

func (r record) repeat(e *history.Entry, change func(*history.Entry)) {
	again := *e
	change(&again)
	r.Wallet.Journal = append(r.Wallet.Journal, again)
}

// goBack gives the run a recovery after its end.
func (r record) goBack() *history.Recovery {
	r.Recovery = history.Recovery{Window: history.Window{From: r.EndedAt + 1, To: r.EndedAt + 2}, ExportedAt: r.EndedAt + 1}
	return &r.Recovery
}

// lose takes the row of a payment with one event from the ledger, as a restore would.
func (r record) lose(key string) *history.Recovery {
	r.goBack().Lost = []history.Loss{{Payment: *r.row(key), Events: 1}}
	r.Ledger.Payments = slices.DeleteFunc(r.Ledger.Payments, func(p history.Payment) bool { return p.Key == key })
	return &r.Recovery
}

func (r record) check(name string) verdict.Check {
	return *find(invariants.Judge(r.History), func(c verdict.Check) bool { return c.Name == name })
}

func TestAGoodHistoryPassesEveryInvariantAndGivesEachSomethingToExamine(t *testing.T) {
	for _, check := range invariants.Judge(good(t).History) {
		if check.Verdict != verdict.Pass || check.Examined == 0 && check.Name != invariants.RecoveryIsWhole {
			t.Errorf("%+v", check)
		}
	}
}

var spoilt = []struct {
	invariant, flaw, culprit string
	spoil                    func(record)
}{
	{"one-answer", "a replay has other bytes", paid, func(r record) { r.sale(paid).Decision().Body += " " }},
	{"one-answer", "a changed body is accepted", paid, func(r record) { r.asked(paid, history.PayChanged).Code = 201 }},
	{"one-answer", "a key has two rows", paid, func(r record) { r.row(held).Key = paid }},
	{"at-most-once", "two debits", paid, func(r record) { r.repeat(r.entry(paid, "debit"), func(*history.Entry) {}) }},
	{"at-most-once", "the wrong amount", paid, func(r record) { r.entry(paid, "debit").Amount++ }},
	{"at-most-once", "a debit with no payment", "", func(r record) { r.repeat(r.entry(paid, "debit"), func(e *history.Entry) { e.Reference = "x" }) }},
	{"approved-is-paid", "no debit", paid, func(r record) { r.entry(paid, "debit").Result = history.Dropped }},
	{"approved-is-paid", "a stand-in never posted", stoodIn, func(r record) {
		for i := range r.Wallet.Journal {
			if e := &r.Wallet.Journal[i]; e.Reference == r.row(stoodIn).ID {
				e.Result = "UNAVAILABLE"
			}
		}
	}},
	{"declined-is-free", "a decline was debited", refused, func(r record) { r.entry(refused, "debit").Result = history.Applied }},
	{"reversed-is-whole", "no credit", reversed, func(r record) { r.entry(reversed, "credit").Result = history.Dropped }},
	{"reversed-is-whole", "REVERSED before the credit", reversed, func(r record) { r.entry(reversed, "credit").At += time.Second }},
	{"reversed-is-whole", "a payment overtook its reversal", blocked, func(r record) { r.row(blocked).Reason = "WALLET_TIMEOUT" }},
	{"no-stray-credit", "an approval was credited", paid, func(r record) { r.repeat(r.entry(paid, "debit"), func(e *history.Entry) { e.Op = "credit" }) }},
	{"no-stray-credit", "a credit with no charge", reversed, func(r record) { r.entry(reversed, "debit").Result = history.Dropped }},
	{"outcomes-have-cause", "a refusal that the wallet never made", refused, func(r record) { r.entry(refused, "debit").Result = history.Dropped }},
	{"outcomes-have-cause", "unavailable while all was well", paid, func(r record) { r.row(paid).Reason = "WALLET_UNAVAILABLE" }},
	{"outcomes-have-cause", "a timeout while all was well", paid, func(r record) { r.row(paid).Reason = "WALLET_TIMEOUT" }},
	{"holds-end", "a live hold", held, func(r record) { r.entry(held, "capture").Result = history.Dropped }},
	{"holds-end", "a hold left to expire", held, func(r record) {
		capture := r.entry(held, "capture")
		capture.Op, capture.At = "expire", capture.At+time.Minute
		r.event(held, "PaymentCaptured").At += 2 * time.Minute
	}},
	{"replies-are-true", "a paid sale is read as DECLINED", paid, func(r record) { r.asked(paid, history.PaymentStatus).Status = "DECLINED" }},
	{"replies-are-true", "a 503 with no hit", paid, func(r record) { r.asked(paid, history.PaymentStatus).Code = 503 }},
	{"replies-are-true", "an improper request is taken", paid, func(r record) { r.asked(paid, history.PaymentStatus).Kind = history.Improper }},
	{"well-formed", "an unlisted reason", refused, func(r record) {
		x := r.asked(refused, history.Pay)
		x.Body = strings.Replace(x.Body, "INSUFFICIENT_FUNDS", "TOO_POOR", 1)
	}},
	{"well-formed", "a needless Retry-After", paid, func(r record) { r.asked(paid, history.Pay).Headers += "Retry-After: 1\n" }},
	{"well-formed", "a flaw that a receiver saw", "", func(r record) { r.Flaws = []history.Flaw{{What: "a bad signature"}} }},
	{"work-is-paced", "a refund waits a minute", reversed, func(r record) { r.event(reversed, "PaymentReversed").At += time.Minute }},
	{"neighbours-told", "a decline is announced", refused, func(r record) {
		post := *find(r.Posts, func(p history.Post) bool { return p.PaymentID == r.row(refused).ID })
		post.Call = history.CallNotify
		r.Posts = append(r.Posts, post)
	}},
	{"neighbours-told", "another amount is screened", paid, func(r record) { r.Posts[0].Amount++ }},
	{"operators-obeyed", "live work is closed", drifted, func(r record) {
		command := find(r.Commands, func(c history.Command) bool { return c.PaymentID == r.row(drifted).ID })
		command.Done, command.Audited = true, true
	}},
	{"steps-keep-rules", "a debit has a longer timeout", paid, func(r record) { r.request(paid, "debit").Timeout++ }},
	{"steps-keep-rules", "a refund is not sent", reversed, func(r record) { r.request(reversed, "credit").Call = "debit" }},
	{"steps-keep-rules", "an intent is quiet too soon", paid, func(r record) { r.Processes[0].Intents[0].QuietAfter-- }},
	{"steps-keep-rules", "drift is not logged", drifted, func(r record) {
		for i := range r.Processes {
			r.Processes[i].Log = slices.DeleteFunc(r.Processes[i].Log, func(line history.LogLine) bool { return line.Level == "ERROR" })
		}
	}},
	{"steps-keep-rules", "a wallet call is not counted", "", func(r record) {
		find(r.Readings, func(reading history.Reading) bool { return reading.Name == "wallet_calls_total" }).Value--
	}},
	{"alerts-honest", "a counter is off", "", func(r record) {
		find(r.Readings, func(reading history.Reading) bool { return reading.Name == "payments_decided_total" }).Value++
	}},
	{"outbox-complete", "an event names another account", paid, func(r record) { r.Deliveries[0].Body.Account = "A9" }},
	{"standin-limits", "a limit that was not missed", paid, func(r record) { r.row(paid).Limit = "floor" }},
	{"standin-limits", "one unit over the global cap", stoodIn, func(r record) { r.Ledger.Switches[0].GlobalCap-- }},
	{"standin-limits", "one unit over the account's cap", stoodIn, func(r record) { r.Ledger.Switches[0].AccountCap-- }},
	{"standin-limits", "one unit over the floor", stoodIn, func(r record) { r.Ledger.Switches[0].Floor-- }},
	{"standin-limits", "switched off", stoodIn, func(r record) { r.Ledger.Switches[0].StandIn = false }},
	{"standin-limits", "after an ambiguous call", stoodIn, func(r record) { r.entry(stoodIn, "debit").Unclear = true }},
	{"standin-limits", "after a lack of funds", stoodIn, func(r record) { r.row(refused).CreatedAt = 5 * time.Second }},
	{"standin-limits", "with a stand-in unpaid", stoodIn, func(r record) { r.event(paid, "PaymentApproved").To = "STANDIN_UNRECOVERED" }},
	{"comes-to-rest", "work done over and over", reversed, func(r record) {
		for range 3 {
			r.repeat(r.entry(reversed, "credit"), func(e *history.Entry) { e.Result = history.Repeated })
		}
	}},
	{"standin-limits", "a stale approval", stoodIn, func(r record) { r.Settings.KnownFor = time.Second }},
	{"exposure-adds-up", "a counter is off", "", func(r record) { r.Ledger.Exposure[0].Amount-- }},
	{"exposure-adds-up", "recovered and still open", stoodIn, func(r record) { r.row(stoodIn).Exposure = "OPEN" }},
	{"conservation", "a cent is missing", "", func(r record) { r.Wallet.Accounts[0].Closing-- }},
	{"conservation", "overdrawn", paid, func(r record) { r.Wallet.Accounts[0].Opening = 0 }},
	{"ledger-matches-wallet", "another debit's id", paid, func(r record) { r.row(paid).WalletID = "other" }},
	{"ledger-matches-wallet", "an illegal transition", paid, func(r record) { r.event(paid, "PaymentApproved").From = "DECLINED" }},
	{"ledger-matches-wallet", "a till saw PENDING", paid, func(r record) { r.asked(paid, history.PaymentStatus).Status = "PENDING" }},
	{"outbox-complete", "a transition with no event", "", func(r record) { r.event(held, "PaymentCaptured").PaymentID = "other" }},
	{"outbox-complete", "an event never delivered", paid, func(r record) { r.Deliveries = r.Deliveries[1:] }},
	{"outbox-complete", "delivered out of order", held, func(r record) { slices.Reverse(r.Deliveries) }},
	{"drift-honest", "drift kept quiet", drifted, func(r record) { r.event(drifted, "ReconciliationDriftDetected").Type = "PaymentReversalRequested" }},
	{"drift-honest", "drift made up", reversed, func(r record) { r.row(reversed).Drifted = true }},
	{"drift-honest", "closed inside the settle window", drifted, func(r record) { r.Settings.SettleWindow = 10 * time.Second }},
	{"drift-honest", "drift where none is expected", drifted, func(r record) { r.Expect.Drift = "none" }},
	{"recovery-is-whole", "a decision behind the fence", paid, func(r record) {
		r.Recovery.Window = history.Window{From: time.Millisecond, To: 1100 * time.Millisecond}
	}},
	{"recovery-is-whole", "a refund behind the fence", reversed, func(r record) {
		sent := r.entry(reversed, "credit").ReceivedAt
		r.Recovery.Window = history.Window{From: sent - 1, To: sent + 1}
	}},
	{"recovery-is-whole", "a step of the runbook fails", "", func(r record) { r.goBack().Failures = []string{"`recover import` failed"} }},
	{"recovery-is-whole", "a sale that is lost for good stays charged", paid, func(r record) { r.lose(paid).ExportedAt = 0 }},
	{"one-answer", "a sale that the sink had is not rebuilt", paid, func(r record) { r.lose(paid) }},
	{"outbox-complete", "an event names another debit", paid, func(r record) { r.Deliveries[0].Body.WalletID = "other" }},
	{"outbox-complete", "an event leaves out its credit", reversed, func(r record) {
		find(r.Deliveries, func(d history.Delivery) bool { return d.Body.CreditID != "" }).Body.CreditID = ""
	}},
	{"kill-switch", "a hold 8 s after the switch", held, func(r record) { r.Ledger.Switches[1].KillSwitch = true }},
	{"comes-to-rest", "DEAD work", reversed, func(r record) { r.row(reversed).Queue = "dead" }},
	{"comes-to-rest", "past the bound", "", func(r record) { r.RestBound = 0 }},
	{"deadline-sli", "a late answer", paid, func(r record) { r.sale(paid).PlannedAt -= 3 * time.Second }},
	{"deadline-sli", "a till's deadline overrun", drifted, func(r record) { r.sale(drifted).Deadline = 500 * time.Millisecond }},
}

func TestEachFlawFailsItsInvariantAndNamesThePayment(t *testing.T) {
	covered := map[string]bool{}
	for _, c := range spoilt {
		covered[c.invariant] = true
		t.Run(c.invariant+"/"+c.flaw, func(t *testing.T) {
			r := good(t)
			c.spoil(r)
			if check := r.check(c.invariant); check.Verdict != verdict.Fail || check.Violations[0].Key != c.culprit {
				t.Errorf("want a failure that names %q, got %+v", c.culprit, check)
			}
		})
	}
	for _, invariant := range invariants.All {
		if !covered[invariant.Name] {
			t.Errorf("no history fails %s", invariant.Name)
		}
	}
}

func TestTooLittleEvidenceIsInconclusive(t *testing.T) {
	for name, spoil := range map[string]func(record){
		invariants.FaultsFired: func(r record) { r.Faults[1].Fired = 0 },
		"deadline-sli":         func(r record) { r.Stalls = []history.Window{{From: time.Second, To: 2 * time.Second}} },
		"holds-end":            func(r record) { r.Expect.Exercises, r.Wallet.Journal = []string{"holds-end"}, nil },
	} {
		r := good(t)
		if spoil(r); r.check(name).Verdict != verdict.Inconclusive {
			t.Errorf("%+v", r.check(name))
		}
	}
}
