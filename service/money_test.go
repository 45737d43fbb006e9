package service_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/operate"
	"safeledger/walletsim"
)

const (
	timedOut = "DECLINED WALLET_TIMEOUT"
	// untilQuiet is the patient deadline plus the settle window.
	untilQuiet = 50 * time.Second
)

func TestASlowSuccessIsInFlightAndThenApproved(t *testing.T) {
	s := newShop(t)
	in := s.start("")
	arrived, resume := s.wallet.stall("debits")
	first := in.payLater("k", 2500)
	arrived()
	testkit.Equal(t, "Retry-After", in.expect(in.pay("k", 2500), "409 IN_FLIGHT").header.Get("Retry-After"), "1")
	in.expect(in.get("/v1/payments?idempotencyKey=k"), "409 IN_FLIGHT")
	resume()
	approved := in.expect(receive(t, first), "APPROVED")
	testkit.Equal(t, "replay", in.pay("k", 2500).body, approved.body)
	s.wallet.expect("debit", 7500)
}

func TestALostReplyIsSettledByALookup(t *testing.T) {
	s := newShop(t)
	in := s.start("")
	s.wallet.next("debits", loseReply)
	in.expect(in.pay("k", 2500), "APPROVED")
	s.wallet.expect("debit", 7500)
}

func TestARetryUnderANewKeyChargesOnce(t *testing.T) {
	s := newShop(t)
	in := s.start("")
	land := s.wallet.delay("debits")
	in.expect(in.pay("k", 2500), timedOut)
	in.expect(in.pay("again", 2500), "APPROVED")
	s.Advance(20 * time.Second)
	land()
	s.Advance(untilQuiet)
	s.await(1, `state = 'REVERSED'`)
	s.wallet.expect("debit debit credit", 7500)
	testkit.Equal(t, "events", s.events("k"), "PaymentDeclined PaymentReversed")
	in.expect(in.pay("k", 2500), timedOut)
}

func TestAKeyWhoseInstanceDiedAfterTheDebitIsDeclinedAndRefunded(t *testing.T) {
	s := newShop(t)
	dying, survivor := s.build(""), s.start("")
	s.wallet.next("debits", func(w http.ResponseWriter, _ *http.Request, act func() *httptest.ResponseRecorder) {
		dying.store.Close()
		forward(w, act())
	})
	dying.expect(dying.pay("k", 2500), "503 OUTCOME_UNKNOWN")
	survivor.expect(survivor.pay("k", 2500), "409 IN_FLIGHT")
	testkit.Equal(t, "stale within 10 s of the deadline", s.Int(`SELECT count(*) FROM payment WHERE due_at <= created_at + interval '30 s'`), 1)
	s.Advance(30 * time.Second)
	survivor.expect(survivor.insist("k", sale("A", 2500, "EUR")), timedOut)
	s.Advance(untilQuiet)
	s.await(1, `state = 'REVERSED'`)
	s.wallet.expect("debit credit", 10_000)
}

func TestARequestThatOutlivesTheSweeperTellsTheStoredDecline(t *testing.T) {
	s := newShop(t)
	in := s.start("")
	arrived, resume := s.wallet.stall("debits")
	first := in.payLater("k", 2500)
	arrived()
	s.Advance(30 * time.Second)
	s.await(1, `state = 'REVERSAL_PENDING'`)
	resume()
	in.expect(receive(t, first), timedOut)
	s.Advance(untilQuiet)
	s.await(1, `state = 'REVERSED'`)
	s.wallet.expect("debit credit", 10_000)
}

func TestARefundWhoseReplyIsLostIsPaidOnce(t *testing.T) {
	s := newShop(t)
	in := s.start("")
	s.wallet.next("credits", loseReply)
	paid := in.expect(in.pay("k", 2500), "APPROVED")
	reversal := in.expect(in.reverse("r", "k"), "PENDING")
	s.await(1, `state = 'REVERSED'`)
	s.wallet.expect("debit credit", 10_000)
	in.expect(in.get("/v1/payments/"+paid.PaymentID), "REVERSED")
	in.expect(in.get("/v1/reversals/"+reversal.ReversalID), "COMPLETED")
}

func TestARefusedRefundIsShownAsOwedAndPaidLaterWithNoOperator(t *testing.T) {
	s := newShop(t)
	in := s.start("")
	paid := in.expect(in.pay("k", 2500), "APPROVED")
	s.wallet.set(blocked)
	in.expect(in.reverse("r", "k"), "PENDING")
	s.await(1, `queue = 'dead' AND last_error = 'ACCOUNT_BLOCKED'`)
	in.expect(in.get("/v1/payments/"+paid.PaymentID), "REVERSAL_PENDING")
	work, err := operate.Desk{Store: s.Store}.Work(t.Context(), operate.Filter{Dead: true}, 10)
	testkit.Must(t, err)
	testkit.Equal(t, "owed", work.Totals[0], operate.Total{What: "owed to customers", Count: 1, Amount: operate.Money{Minor: 2500, Currency: "EUR"}})
	s.wallet.set(healthy)
	s.Advance(5 * time.Minute)
	s.await(1, `state = 'REVERSED'`)
	s.wallet.expect("debit credit", 10_000)
}

func TestAServiceClockThatRunsAheadBringsNoEarlyNotFound(t *testing.T) {
	s := newShop(t)
	s.Freeze(time.Now().Add(-90 * time.Second))
	in := s.start("")
	land := s.wallet.delay("debits")
	in.expect(in.pay("k", 2500), timedOut)
	s.Advance(25 * time.Second)
	// Work is claimed oldest first, so by the end of a later refund the workers have passed this one over.
	in.expect(in.pay("later", 100), "APPROVED")
	in.expect(in.reverse("r", "later"), "PENDING")
	s.await(1, `idem_key = 'later' AND state = 'REVERSED'`)
	testkit.Equal(t, "changes and claims", s.Load("k").Version, 1)
	land()
	s.Advance(untilQuiet)
	s.await(2, `state = 'REVERSED' AND NOT drifted`)
	s.wallet.expect("debit credit debit credit", 10_000)
}

func TestALandingAfterTheSettleWindowIsPublishedAndThenRefunded(t *testing.T) {
	s := newShop(t)
	in := s.start("")
	land := s.wallet.delay("debits")
	in.expect(in.pay("k", 2500), timedOut)
	reversal := in.expect(in.reverse("r", "k"), "PENDING")
	s.Advance(untilQuiet)
	s.await(1, `state = 'REVERSED' AND absent`)
	land()
	s.wallet.set(blocked)
	s.Advance(5 * time.Minute)
	s.await(1, `drifted AND queue = 'dead'`)
	in.expect(in.get("/v1/reversals/"+reversal.ReversalID), "COMPLETED")
	s.wallet.set(healthy)
	s.Advance(5 * time.Minute)
	s.await(1, `state = 'REVERSED' AND queue = ''`)
	s.wallet.expect("debit credit", 10_000)
	testkit.Equal(t, "events", s.events("k"), "PaymentDeclined PaymentReversed ReconciliationDriftDetected PaymentReversed")
}

func TestAReversalThatComesFirstOrMeanwhileBlocksItsPayment(t *testing.T) {
	s := newShop(t)
	in := s.start("")
	in.expect(in.reverse("r1", "early"), "COMPLETED")
	in.expect(in.pay("early", 2500), "DECLINED REVERSED_BEFORE_AUTH")
	testkit.Equal(t, "wallet calls", len(s.wallet.requests()), 0)

	arrived, resume := s.wallet.stall("debits")
	first := in.payLater("k", 2500)
	arrived()
	in.expect(in.reverse("r2", "k"), "PENDING")
	resume()
	in.expect(receive(t, first), "DECLINED REVERSED_BEFORE_AUTH")
	s.Advance(untilQuiet)
	s.await(1, `state = 'REVERSED'`)
	s.wallet.expect("debit credit", 10_000)
}

func TestAmountsReachTheWalletExactlyAndCurrenciesAreNeverSummed(t *testing.T) {
	accounts := []walletsim.Account{{No: "A", Currency: "EUR", Balance: 10_000}, {No: "J", Currency: "JPY", Balance: 10_000}, {No: "K", Currency: "KWD", Balance: 10_000}}
	s := newShop(t, accounts...)
	in := s.build("")
	amounts, shown := []int64{820, 500, 1250}, []string{"8.20 EUR", "500 JPY", "1.250 KWD"}
	for i, a := range accounts {
		in.expect(in.post(a.No, sale(a.No, amounts[i], a.Currency)), "APPROVED")
		in.expect(in.reverse(a.No, a.No), "PENDING")
	}
	work, err := operate.Desk{Store: s.Store}.Work(t.Context(), operate.Filter{}, 10)
	testkit.Must(t, err)
	for i, entry := range s.wallet.books().Journal {
		testkit.Equal(t, "debit", [2]any{entry.Amount, entry.Currency}, [2]any{amounts[i], accounts[i].Currency})
	}
	for i, want := range shown {
		testkit.Equal(t, "owed", work.Totals[i].Amount.String(), want)
	}
}

func TestTwoHundredCopiesOfOneKeyOverTwoInstancesMakeOneDebit(t *testing.T) {
	s := newShop(t)
	instances := []*instance{s.start(""), s.start("")}
	var answers [200]answer
	together(len(answers), func(i int) { answers[i] = instances[i%2].insist("k", sale("A", 2500, "EUR")) })
	firsts := 0
	for _, a := range answers {
		testkit.Equal(t, "answer", a.body, instances[0].expect(answers[0], "APPROVED").body)
		if a.header.Get("Idempotent-Replayed") == "" {
			firsts++
		}
	}
	testkit.Equal(t, "answers that were no replay", firsts, 1)
	testkit.Equal(t, "wallet calls", len(s.wallet.requests()), 1)
	s.wallet.expect("debit", 7500)
}
