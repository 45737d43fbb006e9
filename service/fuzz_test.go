package service_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http/httpguts"

	"safeledger/internal/testkit"
	"safeledger/service"
	"safeledger/service/ledger"
	"safeledger/service/ledger/memory"
	"safeledger/service/payment"
	"safeledger/service/settings"
	"safeledger/service/tillkey"
)

const goodSale = `{"accountNo":"A","amount":820,"currency":"EUR"}`

// counter is a service on an empty ledger, and a wallet that notes each call and refuses it.
type counter struct {
	t       *testing.T
	store   *memory.Store
	service *service.Service
	calls   []*http.Request
}

func (c *counter) RoundTrip(r *http.Request) (*http.Response, error) {
	c.calls = append(c.calls, r)
	return &http.Response{StatusCode: http.StatusConflict, Body: io.NopCloser(strings.NewReader(`{"code":"INSUFFICIENT_FUNDS"}`))}, nil
}

var defaults, _ = settings.Parse(nil) // service.New refuses what a failure would leave

func newCounter(t *testing.T) *counter {
	c := &counter{t: t, store: memory.New(time.Now)}
	testkit.Must(t, c.store.IssueKey(t.Context(), "shop", tillkey.Hash("key"), "test", "test"))
	s, err := service.New(service.Config{
		Settings: defaults, Wiring: settings.Wiring{WalletURL: "http://wallet.test"}, Store: c.store, WalletTransport: c,
		Random: rand.Uint64, Log: slog.New(slog.DiscardHandler),
	})
	testkit.Must(t, err)
	c.service = s
	return c
}

// send wants JSON back, never a 5xx, and no trace of a request that was refused.
func (c *counter) send(method string, target *url.URL, body []byte, header http.Header) (*httptest.ResponseRecorder, []payment.Payment) {
	r := httptest.NewRequest(method, "/", bytes.NewReader(body))
	r.URL, r.Header = target, http.Header{"Authorization": {"Bearer key"}, "Content-Type": {"application/json"}, "Idempotency-Key": {"k"}}
	for name, values := range header {
		r.Header[name] = values
	}
	before, calls, answer := c.payments(), len(c.calls), httptest.NewRecorder()
	c.service.Handler.ServeHTTP(answer, r)
	after := c.payments()
	if answer.Code >= 500 || !json.Valid(answer.Body.Bytes()) || answer.Code >= 400 && (len(after) != len(before) || len(c.calls) != calls) {
		c.t.Fatalf("%d %q, with %d payments and %d wallet calls", answer.Code, answer.Body, len(after), len(c.calls))
	}
	return answer, after
}

func (c *counter) payments() (all []payment.Payment) {
	testkit.Must(c.t, c.store.Export(c.t.Context(), ledger.Range{}, ledger.Visitor{
		Payment: func(p *payment.Payment) { all = append(all, *p) }, Event: func(ledger.Event) {}, Reversal: func(payment.Reversal, bool) {},
	}))
	return all
}

var (
	payments, reversals = &url.URL{Path: "/v1/payments"}, &url.URL{Path: "/v1/reversals"}
	accountNo           = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
)

// FuzzTillBody wants an accepted sale to be exactly what the standard decoder reads.
func FuzzTillBody(f *testing.F) {
	for _, amount := range []string{"820", "8.2", "82e1", "-1", "0820", "20500000000000000000", `1,"amount":2`, `1,"x":[[{}]]`, "999999999999 "} {
		f.Add([]byte(strings.Replace(goodSale, "820", amount, 1)))
	}
	for _, body := range []string{"\uFEFF" + goodSale, goodSale + "x", `{"originalIdempotencyKey":"\"k\""}`, `{"paymentId":"019b7e2c-51a0-7c3e-9d41-6f0a2b8c7d15"}`, "", "null"} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		c := newCounter(t)
		clean := bytes.TrimPrefix(body, []byte("\uFEFF"))
		if answer, stored := c.send(http.MethodPost, payments, body, nil); answer.Code < 400 {
			var meant struct {
				AccountNo, Currency string
				Amount              json.Number
			}
			testkit.Must(t, json.Unmarshal(clean, &meant))
			p := stored[0]
			testkit.Equal(t, "sale", [3]string{p.Account, strconv.FormatInt(p.Amount, 10), p.Currency}, [3]string{meant.AccountNo, meant.Amount.String(), strings.ToUpper(meant.Currency)})
			testkit.Equal(t, "within the limits", accountNo.MatchString(p.Account) && p.Amount >= 1 && p.Amount <= 999_999_999_999, true)
		}
		if answer, _ := c.send(http.MethodPost, reversals, body, nil); answer.Code < 400 {
			testkit.Equal(t, "an accepted reversal is JSON", json.Valid(clean), true)
		}
	})
}

// FuzzTillHeaders wants a key that was accepted, however spelt, to be found and reversed under the same spelling.
func FuzzTillHeaders(f *testing.F) {
	f.Add("k", "900", "", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01", "application/json")
	f.Add(`"a\"b\\"`, "NaN", "1005.000", "x\r\nSet-Cookie: y", "application/json; charset=utf-8")
	f.Add(`" "a" "`, "-1e308", "1e308", "", "text/plain")
	f.Add("a&b=%00 +", "0x1p4", "9999999999.999", "", "application/json")
	f.Fuzz(func(t *testing.T, key, relative, absolute, trace, contentType string) {
		c := newCounter(t)
		answer, stored := c.send(http.MethodPost, payments, []byte(goodSale), http.Header{
			"Idempotency-Key": {key}, "Request-Deadline-Ms": {relative}, "X-Deadline": {absolute}, "Traceparent": {trace}, "Content-Type": {contentType},
		})
		if answer.Code >= 400 {
			return
		}
		p := stored[0]
		if wait := p.QuietAt.Sub(p.CreatedAt) - defaults.SettleWindow; wait < 0 || wait > defaults.ServerTotal {
			t.Fatalf("the headers made a deadline of %s", wait)
		}
		for _, call := range c.calls {
			testkit.Equal(t, "a valid trace header", httpguts.ValidHeaderFieldValue(call.Header.Get("Traceparent")), true)
		}
		found, _ := c.send(http.MethodGet, &url.URL{Path: payments.Path, RawQuery: url.Values{"idempotencyKey": {key}}.Encode()}, nil, nil)
		testkit.Equal(t, "looked up", addedToLookups.ReplaceAllString(found.Body.String(), ""), answer.Body.String())
		body, _ := json.Marshal(map[string]string{"originalIdempotencyKey": key}) // strings always encode
		reversed, stored := c.send(http.MethodPost, reversals, body, nil)
		testkit.Equal(t, "reversed, with no tombstone beside it", [2]int{reversed.Code, len(stored)}, [2]int{http.StatusAccepted, 1})
	})
}

// FuzzTillTarget wants nothing but a problem from an empty ledger.
func FuzzTillTarget(f *testing.F) {
	for _, target := range []string{"/v1/payments/019b7e2c-51a0-7c3e-9d41-6f0a2b8c7d15", "/v1/reversals/%2F%00", "/v1/payments?idempotencyKey=a&idempotencyKey=%zz", "/v1/payments/"} {
		f.Add(target)
	}
	f.Fuzz(func(t *testing.T, target string) {
		if parsed, err := url.ParseRequestURI(target); err == nil {
			answer, _ := newCounter(t).send(http.MethodGet, parsed, nil, nil)
			testkit.Equal(t, "Content-Type", answer.Header().Get("Content-Type"), "application/problem+json")
		}
	})
}
