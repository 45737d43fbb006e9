package service_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"safeledger/internal/testkit"
)

// neighbour is a fraud service or a notifier.
type neighbour struct {
	calls atomic.Int32
	last  atomic.Pointer[string]
	reply atomic.Pointer[http.HandlerFunc]
}

func (n *neighbour) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short one fails the comparison
	n.last.Store(new(string(body) + " " + r.Header.Get("X-Deadline")))
	reply := *n.reply.Load()
	n.calls.Add(1)
	reply(w, r)
}

func (n *neighbour) answers(status int, body string) {
	n.reply.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})))
}

// stalls keeps callers waiting until resume, and then allows.
func (n *neighbour) stalls() (resume func()) {
	goOn := make(chan struct{})
	n.reply.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-goOn:
			fmt.Fprint(w, allow)
		case <-r.Context().Done():
		}
	})))
	return func() { close(goOn) }
}

const allow = `{"allow":true}`

func withNeighbours(t *testing.T) (s *shop, fraud, notifier *neighbour) {
	s, fraud, notifier = newShop(t), new(neighbour), new(neighbour)
	fraud.answers(http.StatusOK, allow)
	notifier.answers(http.StatusNoContent, "")
	s.wiring.FraudURL, s.wiring.NotifyURL = serve(t, fraud), serve(t, notifier)
	return s, fraud, notifier
}

func (n *neighbour) await(t *testing.T, calls int32) {
	testkit.Await(t, "a call", func() bool { return n.calls.Load() == calls })
}

func TestOneDeadlineAndTheTraceReachEveryHop(t *testing.T) {
	s, fraud, notifier := withNeighbours(t)
	in := s.build("")
	const trace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	deadline := strconv.FormatInt(time.Now().Unix()+15, 10) + ".250"
	paid := in.expect(in.pay("k", 2500, "X-Deadline", deadline, "traceparent", trace, "tracestate", "a=1", "tracestate", "b=2"), "APPROVED")
	testkit.Equal(t, "Notified", paid.header.Get("Notified"), "true")
	want := `{"paymentId":"` + paid.PaymentID + `","accountNo":"A","amount":2500,"currency":"EUR"} ` + deadline
	testkit.Equal(t, "the fraud check", *fraud.last.Load(), want)
	testkit.Equal(t, "the notification", *notifier.last.Load(), want)
	sent := s.wallet.requests()[0]
	testkit.Equal(t, "the debit", sent.Get("X-Deadline")+" "+sent.Get("traceparent"), deadline+" "+trace)
	testkit.Equal(t, "its trace state", sent.Get("tracestate"), "a=1,b=2")

	testkit.Equal(t, "Notified on a replay", in.pay("k", 2500).header.Get("Notified"), "")
	testkit.Equal(t, "calls after a replay", fraud.calls.Load()+notifier.calls.Load(), 2)
	in.expect(in.pay("bad trace", 1, "traceparent", "00-<script>"), "APPROVED")
	testkit.Equal(t, "a malformed trace", s.wallet.requests()[1].Get("traceparent"), "")
}

func TestWithNoTimeForTheFraudCheckNothingIsCalled(t *testing.T) {
	s, fraud, notifier := withNeighbours(t)
	in := s.build("")
	in.expect(in.pay("within the reserve", 1, "Request-Deadline-Ms", "100"), "DECLINED DEADLINE_EXCEEDED")
	in.expect(in.pay("past", 1, "X-Deadline", "1005.000"), "DECLINED DEADLINE_EXCEEDED")
	testkit.Equal(t, "calls", int(fraud.calls.Load()+notifier.calls.Load())+len(s.wallet.requests()), 0)
}

func TestInDoubtTheFraudCheckDeclines(t *testing.T) {
	s, fraud, notifier := withNeighbours(t)
	in, hasty := s.build("fraud-permits=1"), s.build("fraud-call=50ms")
	const doubt = "DECLINED FRAUD_UNAVAILABLE"
	for body, status := range map[string]int{allow: 500, `{}`: 200, `{"allow":"true"}`: 200, `{"allow":null}`: 200, "yes": 200, "": 302} {
		fraud.answers(status, body)
		in.expect(in.pay("k"+body, 1), doubt)
	}
	fraud.answers(http.StatusOK, `{"allow":false}`)
	in.expect(in.pay("refused", 1), "DECLINED FRAUD_REJECTED")

	resume, calls := fraud.stalls(), fraud.calls.Load()
	slow := in.payLater("slow", 1)
	fraud.await(t, calls+1)
	in.expect(in.pay("bulkhead full", 1), doubt)
	hasty.expect(hasty.pay("timeout", 1), doubt)
	testkit.Equal(t, "later calls", len(s.wallet.requests())+int(notifier.calls.Load()), 0)
	resume()
	in.expect(receive(t, slow), "APPROVED")
}

func TestWithNoTimeLeftTheWalletIsNotCalled(t *testing.T) {
	s := newShop(t) // with no fraud check, which would be the first to run out
	in := s.build("")
	in.expect(in.pay("k", 1, "Request-Deadline-Ms", "100"), "DECLINED DEADLINE_EXCEEDED")
	testkit.Equal(t, "wallet calls", len(s.wallet.requests()), 0)
	s.await(1, `state = 'DECLINED'`)
}

func TestASlowWalletTiesUpOnlyItsOwnPermits(t *testing.T) {
	s, fraud, _ := withNeighbours(t)
	in := s.start("decision-permits=1 fraud-permits=1")
	in.expect(in.pay("earlier", 100), "APPROVED")
	arrived, resume := s.wallet.stall("debits")
	slow := in.payLater("slow", 2500)
	arrived()
	in.expect(in.pay("busy", 1), unavailable)
	testkit.Equal(t, "fraud checks and wallet calls", [2]int{int(fraud.calls.Load()), len(s.wallet.requests())}, [2]int{3, 2})
	in.expect(in.reverse("r", "earlier"), "PENDING")
	s.await(1, `state = 'REVERSED'`)
	resume()
	in.expect(receive(t, slow), "APPROVED")
}

func TestAWalletThatTimesOutLeavesTheChargeToBeResolved(t *testing.T) {
	s, _, notifier := withNeighbours(t)
	in := s.build("wallet-decision-call=1s")
	s.wallet.stall("debits")
	in.expect(in.pay("k", 2500), timedOut)
	s.await(1, `state = 'REVERSAL_PENDING' AND queue = 'work' AND due_at = quiet_at`)
	testkit.Equal(t, "notifications", notifier.calls.Load(), 0)
}

func TestNoTroubleOfTheNotifierFailsAPayment(t *testing.T) {
	s, _, notifier := withNeighbours(t)
	in, hasty := s.build("notify-permits=1"), s.build("notify-call=50ms")
	unnotified := func(a answer) {
		t.Helper()
		testkit.Equal(t, "Notified", in.expect(a, "APPROVED").header.Get("Notified"), "false")
	}
	notifier.answers(http.StatusInternalServerError, "")
	unnotified(in.pay("error", 1))
	resume := notifier.stalls()
	slow := in.payLater("slow", 1)
	notifier.await(t, 2)
	s.await(2, `state = 'DEBITED'`)
	unnotified(in.pay("bulkhead full", 1))
	unnotified(hasty.pay("timeout", 1))
	resume()
	in.expect(receive(t, slow), "APPROVED")
}

func TestWithNoTimeLeftTheNotifierIsNotCalled(t *testing.T) {
	s, _, notifier := withNeighbours(t)
	in := s.build("")
	// The debit goes through in good time, and its commit waits out the deadline.
	s.Exec(`CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN PERFORM pg_sleep_until(quiet_at - interval ''30 s'') FROM payment; RETURN NEW; END';
		CREATE TRIGGER linger BEFORE INSERT ON outbox FOR EACH ROW EXECUTE FUNCTION linger()`)
	paid := in.expect(in.pay("k", 1, "Request-Deadline-Ms", "3000"), "APPROVED")
	testkit.Equal(t, "Notified", paid.header.Get("Notified"), "false")
	testkit.Equal(t, "notifications", notifier.calls.Load(), 0)
}
