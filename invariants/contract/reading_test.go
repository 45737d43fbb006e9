package contract

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"safeledger/internal/testkit"
	"safeledger/service/metrics"
	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// canned answers every request in the same way.
type canned struct {
	status            int
	contentType, body string
}

func (c *canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: c.status, Header: http.Header{"Content-Type": {c.contentType}}, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

// oddReplies spoils each well-formed reply to a request in many ways.
func oddReplies(q request) (replies []canned) {
	movement := fmt.Sprintf(`{"%s":"id-1","reference":%q,"amount":1250,"currency":"EUR","status":"HELD","expiresAt":"2030-01-02T03:04:05Z"}`, q.op.idField(), q.reference)
	wellFormed := []canned{{status: 200, body: `{"items":[]}`}, {status: 200, body: `{"items":[` + movement + `]}`},
		{status: 200, body: `{"items":[` + movement + "," + movement + `]}`}}
	for _, state := range []string{held, captured, released, expired} {
		wellFormed = append(wellFormed, canned{status: q.op.successStatus(), body: strings.Replace(movement, held, state, 1)})
	}
	for code, status := range statusOf {
		wellFormed = append(wellFormed, canned{status: status, body: fmt.Sprintf(`{"code":%q,%q:"id-1"}`, code, q.op.idField())})
	}
	edits := [][2]string{
		{"", ""}, {"{", "\uFEFF{"}, {"{", " \r\n{ "}, {"{", "[{"}, {"}", "} x"}, {"}", ""}, {"}", "}{}"}, {":", " : "},
		{"{", `{"Status":"ok","CODE":"X","Amount":3,"Items":1,`}, {"{", `{"status":409,"amount":{"short":5},"detail":[1],`},
		{"}", `,"status":409}`}, {"}", `,"code":null}`}, {"}", `,"amount":{}}`}, {"}", `,"code":"UNAVAILABLE"}`},
		{"{", `{"pad":"` + strings.Repeat("x", maxReplyBytes) + `",`}, {"{", "{\"name\":\"caf\xe9\","},
		{"1250", "1250.0"}, {"1250", "1.25e3"}, {"1250", `"1250"`}, {"1250", "1251"}, {"1250", "-1250"}, {"1250", "null"}, {"1250", "18446744073709552866"},
		{"EUR", "eur"}, {"EUR", "USD"}, {`"currency"`, `"Currency"`}, {`"amount"`, `"Amount"`}, {`"code"`, `"Code"`}, {`"code"`, `"\u0063ode"`},
		{`"id-1"`, "17"}, {"id-1", ""}, {"id-1", ".."}, {"id-1", "id-2"}, {"id-1", `a\u0000b`}, {"id-1", "a\xffb"}, {"id-1", "a/b c"}, {"id-1", strings.Repeat("i", 256)}, {`Id"`, `ID"`},
		{q.reference, strings.ToUpper(q.reference)}, {q.reference, q.reference[:35]}, {`"reference"`, `"ref"`},
		{held, "held"}, {held, "PENDING"}, {"05Z", "05"}, {"05Z", "05.123456789+02:00"}, {"02T", "02 "}, {`"expiresAt"`, `"expires"`},
		{"[]", "null"}, {"[]", "{}"}, {"[]", "[null]"}, {"[]", "[1]"}, {"items", "data"}, {"_", "-"},
	}
	for _, reply := range wellFormed {
		for _, edit := range edits {
			if strings.Contains(reply.body, edit[0]) {
				replies = append(replies, canned{reply.status, "application/json", strings.Replace(reply.body, edit[0], edit[1], 1)})
			}
		}
		for _, status := range []int{200, 201, 202, 204, 302, 400, 401, 404, 408, 409, 422, 429, 500, 503} {
			replies = append(replies, canned{status, "application/json", reply.body}, canned{status, "text/html", "<p>no</p>"})
		}
		replies = append(replies, canned{reply.status, "application/problem+json", reply.body}, canned{reply.status, "", reply.body})
	}
	return replies
}

func TestTheCheckerAndTheServiceReadEveryReplyAlike(t *testing.T) {
	t.Parallel()
	reply := new(canned)
	checker, err := newClient(Options{URL: "http://wallet.test", Transport: reply, Rate: 1}, newBooks())
	testkit.Must(t, err)
	service := &wallet.Client{
		Dependency: &resilience.Dependency{Transport: reply, Bulkhead: resilience.NewBulkhead(1)},
		Move:       time.Minute, Look: time.Minute, Metrics: metrics.New(time.Second), Log: slog.New(slog.DiscardHandler),
	}
	ctx, by := t.Context(), resilience.Deadline{At: time.Now().Add(time.Hour)}
	sale := payment.Payment{ID: uuid.MustParse("0190a1b2-c3d4-7e5f-8a6b-7c8d9e0f1a2b"), Mode: payment.DirectDebit, Sale: payment.Sale{Account: "A", Amount: 1250, Currency: "EUR"}}
	onHold := sale
	onHold.Mode = payment.HoldCapture
	known := onHold
	known.WalletID = "id-1"
	readings := map[reading]int{}
	for o, call := range map[op]func() wallet.Outcome{
		debit:     func() wallet.Outcome { return service.Take(ctx, by, &sale) },
		findDebit: func() wallet.Outcome { return service.Find(ctx, by, &sale) },
		credit:    func() wallet.Outcome { return service.Credit(ctx, by, &sale) },
		hold:      func() wallet.Outcome { return service.Take(ctx, by, &onHold) },
		findHold:  func() wallet.Outcome { return service.Find(ctx, by, &onHold) },
		readHold:  func() wallet.Outcome { return service.Find(ctx, by, &known) },
		capture:   func() wallet.Outcome { return service.Capture(ctx, by, &known) },
		release:   func() wallet.Outcome { return service.Release(ctx, by, &known, known.WalletID) },
	} {
		q := request{op: o, account: "A", reference: map[op]string{credit: "rev-"}[o] + sale.ID.String(), holdID: "id-1", amount: 1250, currency: "EUR"}
		for _, *reply = range oddReplies(q) {
			x, out := checker.send(ctx, q), call()
			readings[x.reading()]++
			if string(x.reading()) != string(out.Kind) || out.Kind == wallet.Success && out.ID != x.got.id || out.Kind == wallet.Rejected && out.Code != x.got.code {
				t.Errorf("%s, %d %.200q: the checker reads %s %+v, and the service %s %s %s", o, reply.status, reply.body, x.reading(), x.got, out.Kind, out.Code, out.ID)
			}
		}
	}
	if t.Log(readings); len(readings) != len(wallet.Kinds) {
		t.Error("the replies do not give every reading")
	}
}
