package service_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/tillkey"
	"safeledger/walletsim"
)

const strangerID = "019b7e2c-51a0-7c3e-9d41-6f0a2b8c7d15"

func TestABadRequestGetsItsProblemAndLeavesNoTrace(t *testing.T) {
	s := newShop(t)
	in := s.build("")
	good := sale("A", 820, "EUR")
	body := func(from, to string) answer { return in.post("k", strings.Replace(good, from, to, 1)) }
	reversal := func(body string) answer {
		return in.send(http.MethodPost, "/v1/reversals", body, "Idempotency-Key", "r")
	}
	const bad, unauthorized, notFound = "400 BAD_REQUEST", "401 UNAUTHORIZED", "404 NOT_FOUND"
	for i, tc := range []struct {
		got         answer
		gist, names string
	}{
		{body("820", "8.2"), bad, "amount"},
		{body("820", "820.0"), bad, "amount"},
		{body("820", "82e1"), bad, "amount"},
		{body("820", "0"), bad, "amount"},
		{body("820", "-1"), bad, "amount"},
		{body("820", "1000000000000"), bad, "amount"},
		{body("820", "20500000000000000000"), bad, "amount"},
		{body("820", `"820"`), bad, "amount"},
		{body("820", "null"), bad, "amount"},
		{body(`"amount":820,`, ""), bad, "amount"},
		{body("820", `820,"amount":1`), bad, "more than once"},
		{body("820", `820,"\u0061mount":1`), bad, "more than once"},
		{body("820", `820,"tip":1`), bad, "tip"},
		{body("EUR", "EURO"), bad, "currency"},
		{body("EUR", "QQQ"), bad, "ISO 4217"},
		{body("EUR", ""), bad, "currency"},
		{body(`"A"`, `""`), bad, "accountNo"},
		{body(`"A"`, `"../A"`), bad, "accountNo"},
		{body(`"A"`, `"A\n"`), bad, "accountNo"},
		{body(`"A"`, `"A\u0000"`), bad, "accountNo"},
		{body(`"A"`, `"`+strings.Repeat("A", 65)+`"`), bad, "accountNo"},
		{body("}", ""), bad, "JSON"},
		{body("}", "}{}"), bad, "JSON"},
		{body(good, ""), bad, "body"},
		{body(good, "[]"), bad, "JSON"},
		{body("}", "}"+strings.Repeat(" ", 16<<10)), "413 TOO_LARGE", "16 KiB"},
		{in.post("k", good, "Content-Type", "text/plain"), bad, "Content-Type"},
		{in.post("k", good, "Content-Type", ""), bad, "Content-Type"},
		{in.send(http.MethodPost, "/v1/payments", good), bad, "Idempotency-Key"},
		{in.post("", good), bad, "Idempotency-Key"},
		{in.post(`""`, good), bad, "Idempotency-Key"},
		{in.post(strings.Repeat("k", 256), good), bad, "255"},
		{in.post("clé", good), bad, "ASCII"},
		{in.post("k", good, "Idempotency-Key", "other"), bad, "more than once"},
		{in.post("k", good, "Authorization", ""), unauthorized, "Bearer"},
		{in.post("k", good, "Authorization", "Basic "+tillKey), unauthorized, "Bearer"},
		{in.post("k", "{", "Authorization", "Bearer slk_other"), unauthorized, "unknown or revoked"},
		{reversal(`{}`), bad, "exactly one"},
		{reversal(`{"originalIdempotencyKey":"k","paymentId":"` + strangerID + `"}`), bad, "exactly one"},
		{reversal(`{"originalIdempotencyKey":"k\u0000"}`), bad, "ASCII"},
		{reversal(`{"paymentId":"` + strangerID + `"}`), notFound, "no such"},
		{reversal(`{"paymentId":"seven"}`), notFound, "no such"},
		{in.get("/v1/payments"), bad, "idempotencyKey"},
		{in.get("/v1/payments?idempotencyKey=k"), notFound, "no such"},
		{in.get("/v1/payments/" + strangerID), notFound, "no such"},
		{in.get("/v1/reversals/" + strangerID), notFound, "no such"},
		{in.get("/v1/reversals/00000000-0000-0000-0000-000000000000"), notFound, "no such"},
		{in.get("/v2/payments"), notFound, "no such path"},
		{in.send(http.MethodDelete, "/v1/payments", ""), "405 METHOD_NOT_ALLOWED", "POST"},
	} {
		a := tc.got
		if a.gist() != tc.gist || !strings.Contains(a.Detail, tc.names) || a.Status != float64(a.http) ||
			a.header.Get("Content-Type") != "application/problem+json" || (a.header.Get("WWW-Authenticate") != "") != (tc.gist == unauthorized) {
			t.Errorf("row %d: got %d %v %s, want %s naming %q", i, a.http, a.header, a.body, tc.gist, tc.names)
		}
	}
	testkit.Equal(t, "rows", s.Int(`SELECT (SELECT count(*) FROM payment) + (SELECT count(*) FROM reversal) + (SELECT count(*) FROM outbox)`), 0)
	testkit.Equal(t, "wallet calls", len(s.wallet.requests()), 0)
}

func TestAReplayGoesByMeaningAndAChangedSaleIsRefused(t *testing.T) {
	s := newShop(t)
	in := s.build("")
	first := in.expect(in.pay(`k"1`, 2500), "APPROVED")
	testkit.Equal(t, "replayed", first.header.Get("Idempotent-Replayed"), "")
	for _, again := range []answer{
		in.post(`k"1`, "\uFEFF{ \"currency\": \"eur\",\r\n\t\"amount\": 2500 , \"accountNo\": \"\\u0041\" }\n"),
		in.pay(`"k\"1"`, 2500, "Request-Deadline-Ms", "0", "Content-Type", "application/json; charset=utf-8"),
	} {
		testkit.Equal(t, "replay", [3]any{again.http, again.body, again.header.Get("Idempotent-Replayed")}, [3]any{201, first.body, "true"})
	}
	for _, changed := range []string{sale("A", 2501, "EUR"), sale("a", 2500, "EUR"), sale("A", 2500, "USD")} {
		in.expect(in.post(`k"1`, changed), "422 KEY_REUSED")
	}
	in.expect(in.reverse(`k"1`, `k"1`), "PENDING") // reversals have keys of their own
	in.expect(in.reverse(`k"1`, "other"), "422 KEY_REUSED")
	testkit.Equal(t, "payments", s.Int(`SELECT count(*) FROM payment`), 1)
	s.wallet.expect("debit", 7500)
}

func TestEachKindOfAnswerHasFixedBytes(t *testing.T) {
	s := newShop(t, walletsim.Account{No: "A", Currency: "EUR", Balance: 10_000}, walletsim.Account{No: "B", Currency: "EUR", Blocked: true})
	s.switches(standInOn)
	in := s.start("")
	in.stop()
	golden := func(a answer, status int, retryAfter, want string) {
		t.Helper()
		want = strings.NewReplacer("PID", `"paymentId":"`+a.PaymentID+`"`, "RID", `"reversalId":"`+a.ReversalID+`"`).Replace(want)
		testkit.Equal(t, "answer", [3]any{a.http, a.header.Get("Retry-After"), a.body}, [3]any{status, retryAfter, want})
	}
	final := func(reason string) string {
		return `{PID,"status":"DECLINED","declineReason":"` + reason + `","retryable":false}`
	}
	retryable := func(reason string) string { return strings.Replace(final(reason), "false", "true", 1) }
	s.wallet.next("debits", loseReply)
	for range 2 { // first answers, then replays
		s.wallet.set(healthy)
		golden(in.pay("approved", 1), 201, "", `{PID,"status":"APPROVED"}`)
		golden(in.pay("poor", 10_000), 201, "", final("INSUFFICIENT_FUNDS"))
		golden(in.post("blocked", sale("B", 1, "EUR")), 201, "", final("ACCOUNT_BLOCKED"))
		golden(in.post("unknown", sale("C", 1, "EUR")), 201, "", final("ACCOUNT_NOT_FOUND"))
		golden(in.post("dollars", sale("A", 1, "USD")), 201, "", final("CURRENCY_MISMATCH"))
		golden(in.pay("able to pay again", 1), 201, "", `{PID,"status":"APPROVED"}`)
		golden(in.pay("hasty", 1, "Request-Deadline-Ms", "0"), 201, "1", retryable("DEADLINE_EXCEEDED"))
		golden(in.reverse("r1", "early"), 202, "", `{RID,"status":"COMPLETED"}`)
		golden(in.pay("early", 1), 201, "", final("REVERSED_BEFORE_AUTH"))
		golden(in.reverse("r2", "approved"), 202, "", `{RID,"status":"PENDING"}`)
		golden(in.get("/v1/payments?idempotencyKey=approved"), 200, "",
			`{PID,"status":"REVERSAL_PENDING","amount":1,"currency":"EUR","createdAt":"`+s.Load("approved").CreatedAt.UTC().Format(time.RFC3339)+`"}`)
		s.wallet.set(down)
		golden(in.pay("stand-in", 1), 201, "", `{PID,"status":"APPROVED","standIn":true}`)
		golden(in.pay("over the floor", 1001), 201, "1", retryable("WALLET_UNAVAILABLE"))
		s.wallet.delay("debits")
		golden(in.pay("lost", 1), 201, "1", retryable("WALLET_TIMEOUT"))
		golden(in.pay("approved", 2), 422, "",
			`{"title":"Unprocessable Entity","status":422,"code":"KEY_REUSED","detail":"this Idempotency-Key was first used with other content"}`)
	}
}

func TestScopesArePrivate(t *testing.T) {
	s := newShop(t)
	in := s.build("")
	rival, colleague := till{t, in.url, "slk_rival"}, till{t, in.url, "slk_colleague"}
	testkit.Must(t, s.Store.IssueKey(t.Context(), "rival", tillkey.Hash(rival.key), "test", "test"))
	testkit.Must(t, s.Store.IssueKey(t.Context(), ledgertest.Scope, tillkey.Hash(colleague.key), "test", "test"))
	paid, reversal := in.expect(in.pay("k", 2500), "APPROVED"), in.expect(in.reverse("r", "other"), "COMPLETED")
	for _, path := range []string{"/v1/payments/" + paid.PaymentID, "/v1/payments?idempotencyKey=k", "/v1/reversals/" + reversal.ReversalID} {
		rival.expect(rival.get(path), "404 NOT_FOUND")
		testkit.Equal(t, "for the same scope", colleague.get(path).http, http.StatusOK)
	}
	rival.expect(rival.send(http.MethodPost, "/v1/reversals", `{"paymentId":"`+paid.PaymentID+`"}`, "Idempotency-Key", "r"), "404 NOT_FOUND")
	testkit.Equal(t, "the same payment", rival.expect(rival.pay("k", 100), "APPROVED").PaymentID == paid.PaymentID, false)
	rival.expect(rival.reverse("r", "k"), "PENDING")
	in.expect(in.get("/v1/payments/"+paid.PaymentID), "APPROVED")
}

func TestOverloadIsShedAndLeavesNoRow(t *testing.T) {
	s := newShop(t)
	in := s.build("max-in-flight=1")
	arrived, resume := s.wallet.stall("debits")
	slow := in.payLater("slow", 1)
	arrived()
	testkit.Equal(t, "Retry-After", in.expect(in.pay("shed", 1), "503 OVERLOADED").header.Get("Retry-After"), "1")
	testkit.Equal(t, "rows", s.Int(`SELECT count(*) FROM payment WHERE idem_key = 'shed'`), 0)
	resume()
	in.expect(receive(t, slow), "APPROVED")
	in.expect(in.insist("shed", sale("A", 1, "EUR")), "APPROVED")
}

func TestWithoutAnAcknowledgedIntentNothingIsSent(t *testing.T) {
	s := newShop(t)
	in := s.build("")
	in.expect(in.get("/v1/payments/"+strangerID), "404 NOT_FOUND") // the till's key is now remembered
	in.store.Close()
	testkit.Equal(t, "Retry-After", in.expect(in.pay("k", 1), "503 OUTCOME_UNKNOWN").header.Get("Retry-After"), "1")
	testkit.Equal(t, "wallet calls", len(s.wallet.requests()), 0)
}

func TestATillThatHangsUpCancelsNothing(t *testing.T) {
	s := newShop(t)
	in := s.build("")
	arrived, resume := s.wallet.stall("debits")
	gone := make(chan struct{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		context.AfterFunc(r.Context(), func() { close(gone) })
		in.Handler.ServeHTTP(w, r)
	}))
	defer front.Close()
	till{t, front.URL, tillKey}.payLater("k", 2500)
	arrived()
	front.CloseClientConnections()
	receive(t, gone)
	resume()
	s.await(1, `state = 'DEBITED'`)
}

func TestAScopeThatFillsTheInstanceYieldsItsNextPlaceToAnother(t *testing.T) {
	s := newShop(t)
	in := s.build("max-in-flight=2")
	rival := till{t, in.url, "slk_rival"}
	testkit.Must(t, s.Store.IssueKey(t.Context(), "rival", tillkey.Hash(rival.key), "test", "test"))
	in.expect(in.pay("known", 1), "APPROVED")
	var resumes []func()
	for _, key := range []string{"a", "b"} {
		arrived, resume := s.wallet.stall("debits")
		in.payLater(key, 1)
		arrived()
		resumes = append(resumes, resume)
	}
	owed := rival.payLater("k", 1)
	in.expect(in.pay("c", 1), "503 OVERLOADED")
	resumes[0]()
	rival.expect(receive(t, owed), "APPROVED")
	resumes[1]()
}

func TestANullTargetIsOneThatIsLeftOut(t *testing.T) {
	in := newShop(t).build("")
	reversal := func(key, body string) answer {
		return in.send(http.MethodPost, "/v1/reversals", body, "Idempotency-Key", key)
	}
	paid := in.expect(in.pay("paid", 1), "APPROVED")
	in.expect(reversal("r1", `{"originalIdempotencyKey":"k","paymentId":null}`), "COMPLETED")
	in.expect(reversal("r2", `{"originalIdempotencyKey":null,"paymentId":"`+paid.PaymentID+`"}`), "PENDING")
	in.expect(reversal("r3", `{"originalIdempotencyKey":null,"paymentId":null}`), "400 BAD_REQUEST")
}

func TestTheWalletsRetryAfterReachesTheTill(t *testing.T) {
	s := newShop(t)
	in := s.build("")
	s.wallet.next("debits", func(w http.ResponseWriter, _ *http.Request, _ func() *httptest.ResponseRecorder) {
		w.Header().Set("Retry-After", "50")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	testkit.Equal(t, "Retry-After", in.expect(in.pay("limited", 1), unavailable).header.Get("Retry-After"), "50")
	in.expect(in.pay("paused", 1), unavailable)
	testkit.Equal(t, "wallet calls", len(s.wallet.requests()), 1)
}
