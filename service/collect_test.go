package service_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/operate"
	"safeledger/service/payment"
)

var operator = operate.Signature{Who: "ops", Why: "agreed"}

func (s *shop) collect(key string) {
	s.t.Helper()
	_, err := operate.Desk{Store: s.Store}.Collect(s.t.Context(), s.Load(key).ID, operator)
	testkit.Must(s.t, err)
}

// otherSystem moves account A's money, as a legacy system does.
func (s *shop) otherSystem(kind, amount string) {
	r := httptest.NewRequest(http.MethodPost, "/v1/accounts/A/"+kind, strings.NewReader(`{"reference":"other","amount":`+amount+`,"currency":"EUR"}`))
	r.Header.Set("Content-Type", "application/json")
	s.wallet.ServeHTTP(httptest.NewRecorder(), r)
}

// failCapture has a sale of 2,500 approved on a hold that expires.
func (s *shop) failCapture() *instance {
	s.switches("rollout.hold-capture-percent=100")
	in := s.start("")
	capturing, capture := s.wallet.stall("capture")
	in.expect(in.pay("k", 2500), "APPROVED")
	capturing()
	_, err := s.wallet.ExpireHolds(s.t.Context())
	testkit.Must(s.t, err)
	capture()
	s.await(1, `state = 'CAPTURE_FAILED' AND queue = ''`)
	return in
}

func TestAnUnrecoveredStandInIsCollectedOnceTheFundsAreThere(t *testing.T) {
	s := newShop(t)
	s.otherSystem("debits", "9000")
	s.Live(ledgertest.Intent("k", payment.DirectDebit), ledgertest.StandIn, ledgertest.NotFound)
	s.Advance(48 * time.Hour)
	s.collect("k")
	s.collect("k")
	s.start("")
	s.await(1, `state = 'STANDIN_UNRECOVERED' AND last_error = 'INSUFFICIENT_FUNDS' AND queue = 'audit' AND due_at > ledger_now()`)

	s.otherSystem("credits", "9000")
	s.wallet.next("debits", loseReply)
	s.collect("k")
	s.await(1, `state = 'DEBITED' AND NOT drifted AND exposure = 'RELEASED'`)
	s.collect("k")
	s.wallet.expect("debit credit debit", 7500)
	testkit.Equal(t, "events", s.events("k"), "PaymentApproved StandInUnrecovered StandInRecovered")
	testkit.Equal(t, "the trail", s.Int(`SELECT count(*) FROM operator_action WHERE action = 'collect'`), 2)
}

func TestAFailedCaptureIsCollectedByADebitThatCanBeRefunded(t *testing.T) {
	s := newShop(t)
	in := s.failCapture()
	first := in.pay("k", 2500).body
	s.collect("k")
	s.await(1, `state = 'DEBITED'`)
	s.wallet.expect("hold expire debit", 7500)
	testkit.Equal(t, "the replayed answer", in.pay("k", 2500).body, first)
	in.expect(in.reverse("r", "k"), "PENDING")
	s.await(1, `state = 'REVERSED'`)
	s.wallet.expect("hold expire debit credit", 10_000)
	testkit.Equal(t, "events", s.events("k"), "PaymentApproved PaymentCaptureFailed PaymentCollected PaymentReversalRequested PaymentReversed")
}

func TestAReversalThatBeatsACollectionsDebitReturnsIt(t *testing.T) {
	s := newShop(t)
	in := s.failCapture()
	debiting, debit := s.wallet.stall("debits")
	s.collect("k")
	debiting()
	in.expect(in.reverse("r", "k"), "PENDING")
	s.await(1, `state = 'REVERSAL_PENDING' AND due_at > ledger_now() + interval '20 s'`)
	debit()
	testkit.Await(t, "the debit", func() bool { return s.wallet.books().Accounts[0].Closing == 7500 })
	s.Advance(time.Minute)
	s.await(1, `state = 'REVERSED' AND NOT drifted`)
	s.wallet.expect("hold expire debit credit", 10_000)
}

// An operator may have closed a capture whose hold is still there, or whose reply was lost.
func TestACollectionNeverDebitsBesideAHoldThatCanPay(t *testing.T) {
	s := newShop(t)
	s.switches("rollout.hold-capture-percent=100")
	in := s.start("")
	in.expect(in.pay("captured", 1000), "APPROVED")
	s.await(1, `state = 'CAPTURED'`)
	in.stop()
	in.expect(in.pay("held", 1000), "APPROVED")
	s.Exec(`UPDATE payment SET state = 'CAPTURE_FAILED', queue = '', due_at = NULL`)
	s.collect("captured")
	s.collect("held")
	s.start("")
	s.await(2, `state = 'CAPTURED'`)
	s.wallet.expect("hold capture hold capture", 8000)
}

func TestAHoldThatWasRebuiltWithoutItsIDIsCaptured(t *testing.T) {
	s := newShop(t)
	s.switches("rollout.hold-capture-percent=100")
	in := s.start("")
	in.stop()
	in.expect(in.pay("k", 2500), "APPROVED")
	s.Exec(`UPDATE payment SET wallet_id = ''`)
	s.wallet.next("holds", loseReply)
	s.start("")
	s.await(1, `state = 'CAPTURED' AND wallet_id <> ''`)
	s.wallet.expect("hold capture", 7500)
}

func TestALookupGivesTheSaleAndAPostDoesNot(t *testing.T) {
	s := newShop(t)
	s.Freeze(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC))
	in := s.build("")
	posted := in.pay("k", 2500).body
	testkit.Equal(t, "the answer", posted, `{"paymentId":"`+s.Load("k").ID.String()+`","status":"APPROVED"}`)
	testkit.Equal(t, "the lookup", in.get("/v1/payments?idempotencyKey=k").body,
		strings.TrimSuffix(posted, "}")+`,"amount":2500,"currency":"EUR","createdAt":"2030-01-02T03:04:05Z"}`)
	in.reverse("r", "never sent")
	testkit.Equal(t, "a tombstone has an amount", strings.Contains(in.get("/v1/payments?idempotencyKey=never+sent").body, "amount"), false)
}
