package service_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"safeledger/internal/testkit"
)

type till struct {
	t        *testing.T
	url, key string
}

type answer struct {
	http   int
	header http.Header
	body   string

	PaymentID, ReversalID, DeclineReason, Code, Detail string
	Status                                             any // a number in a problem
	StandIn                                            bool
}

// gist is the decline's reason, the problem's code, or else the status.
func (a answer) gist() string {
	if a.Code != "" {
		return fmt.Sprint(a.http, " ", a.Code)
	}
	return strings.TrimSpace(fmt.Sprint(a.Status, " ", a.DeclineReason))
}

// send makes one request. Headers are pairs of name and value, and an empty
// value takes a usual header away.
func (c till) send(method, path, body string, headers ...string) (a answer) {
	r, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	r.GetBody, r.Header = nil, http.Header{}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	for name, value := range map[string]string{"Authorization": "Bearer " + c.key, "Content-Type": "application/json"} {
		if r.Header[name] == nil {
			r.Header.Set(name, value)
		} else if r.Header.Get(name) == "" {
			r.Header.Del(name)
		}
	}
	reply, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return answer{Code: err.Error()}
	}
	defer reply.Body.Close()
	raw, _ := io.ReadAll(reply.Body) // a body cut short fails to decode
	if err := json.Unmarshal(raw, &a); err != nil {
		a.Code = err.Error()
	}
	a.http, a.header, a.body = reply.StatusCode, reply.Header, string(raw)
	return a
}

func sale(account string, amount int64, currency string) string {
	return fmt.Sprintf(`{"accountNo":%q,"amount":%d,"currency":%q}`, account, amount, currency)
}

func (c till) post(key, body string, headers ...string) answer {
	return c.send(http.MethodPost, "/v1/payments", body, append(headers, "Idempotency-Key", key)...)
}

// pay takes euro cents from account A.
func (c till) pay(key string, amount int64, headers ...string) answer {
	return c.post(key, sale("A", amount, "EUR"), headers...)
}

// payLater is pay in the background.
func (c till) payLater(key string, amount int64) <-chan answer {
	done := make(chan answer, 1)
	go func() { done <- c.pay(key, amount) }()
	return done
}

// insist repeats a key after 409 and 503, as the till contract says.
func (c till) insist(key, body string) (a answer) {
	testkit.Await(errorOnly{c.t}, "a decision on "+key, func() bool {
		a = c.post(key, body)
		return a.http != http.StatusConflict && a.http != http.StatusServiceUnavailable
	})
	return a
}

func (c till) reverse(key, original string) answer {
	return c.send(http.MethodPost, "/v1/reversals", fmt.Sprintf(`{"originalIdempotencyKey":%q}`, original), "Idempotency-Key", key)
}

func (c till) get(path string) answer { return c.send(http.MethodGet, path, "") }

func (c till) expect(a answer, gist string) answer {
	c.t.Helper()
	if a.gist() != gist {
		c.t.Fatalf("got %s, want %s: %s", a.gist(), gist, a.body)
	}
	return a
}

// errorOnly fails a test from a goroutine that is not the test's own.
type errorOnly struct{ *testing.T }

func (t errorOnly) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	runtime.Goexit()
}
