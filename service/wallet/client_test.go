package wallet

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"safeledger/internal/testkit"
	"safeledger/service/metrics"
	"safeledger/service/payment"
	"safeledger/service/resilience"
)

const ref = "019b7e2c-51a0-7c3e-9d41-6f0a2b8c7d15"

var (
	sale     = payment.Sale{Account: "A", Amount: 2500, Currency: "EUR"}
	direct   = payment.Payment{ID: uuid.MustParse(ref), Sale: sale, Mode: payment.DirectDebit}
	holding  = payment.Payment{ID: direct.ID, Sale: sale, Mode: payment.HoldCapture}
	held     = payment.Payment{ID: direct.ID, Sale: sale, Mode: payment.HoldCapture, WalletID: "h/1"}
	aDebit   = `{"debitId":"d1","reference":"` + ref + `","amount":2500,"currency":"EUR"}`
	aCredit  = `{"creditId":"c1","reference":"rev-` + ref + `","amount":2500,"currency":"EUR"}`
	aHold    = `{"holdId":"h/1","reference":"` + ref + `","amount":2500,"currency":"EUR","status":"HELD","expiresAt":"2030-01-01T00:00:00Z"}`
	patience = resilience.Deadline{At: time.Now().Add(time.Hour)}
)

var calls = map[string]func(context.Context, *Client) Outcome{
	"debit":      func(ctx context.Context, c *Client) Outcome { return c.Take(ctx, patience, &direct) },
	"find debit": func(ctx context.Context, c *Client) Outcome { return c.Find(ctx, patience, &direct) },
	"credit":     func(ctx context.Context, c *Client) Outcome { return c.Credit(ctx, patience, &direct) },
	"hold":       func(ctx context.Context, c *Client) Outcome { return c.Take(ctx, patience, &holding) },
	"find hold":  func(ctx context.Context, c *Client) Outcome { return c.Find(ctx, patience, &holding) },
	"get hold":   func(ctx context.Context, c *Client) Outcome { return c.Find(ctx, patience, &held) },
	"capture":    func(ctx context.Context, c *Client) Outcome { return c.Capture(ctx, patience, &held) },
	"release":    func(ctx context.Context, c *Client) Outcome { return c.Release(ctx, patience, &held, "h/1") },
}

func with(body, from, to string) string { return strings.Replace(body, from, to, 1) }
func code(name string) string           { return `{"code":"` + name + `"}` }

var replies = []struct {
	call   string
	status int
	body   string
	kind   Kind
	detail string // the id on success, or else the code
}{
	{"debit", 201, aDebit, Success, "d1"},
	{"debit", 201, with(aDebit, "{", `{"fee":{"x":[1]},`), Success, "d1"},
	{"debit", 409, `{"code":"DUPLICATE_REFERENCE","debitId":"d1"}`, Success, "d1"},
	{"debit", 409, code("INSUFFICIENT_FUNDS"), Rejected, "INSUFFICIENT_FUNDS"},
	{"debit", 423, `{"status":423,"code":"ACCOUNT_BLOCKED"}`, Rejected, "ACCOUNT_BLOCKED"},
	{"debit", 404, code("ACCOUNT_NOT_FOUND"), Rejected, "ACCOUNT_NOT_FOUND"},
	{"debit", 422, code("CURRENCY_MISMATCH"), Rejected, "CURRENCY_MISMATCH"},
	{"debit", 503, code("UNAVAILABLE"), Unavailable, "UNAVAILABLE"},
	{"debit", 409, `{"code":"INSUFFICIENT_FUNDS","amount":{"short":1},"items":[1],"currency":[],"debitId":null}`, Rejected, "INSUFFICIENT_FUNDS"},
	{"debit", 409, `{"code":"INSUFFICIENT_FUNDS","amount":12.5}`, Rejected, "INSUFFICIENT_FUNDS"},
	{"debit", 201, with(aDebit, "{", `{"items":[1],`), Success, "d1"},
	{"debit", 201, with(aDebit, "2500", `"2500"`), Ambiguous, unreadable.Code},
	{"debit", 400, code(InvalidRequest), Rejected, InvalidRequest},
	{"debit", 400, "<h1>Bad Request</h1>", Ambiguous, unreadable.Code},
	{"debit", 429, "<h1>Slow down</h1>", Unavailable, RateLimited},
	{"capture", 429, "", Unavailable, RateLimited},
	{"find debit", 400, `{"code":"INVALID_REQUEST","items":[]}`, Rejected, InvalidRequest},
	{"debit", 422, code(Mismatch), Ambiguous, Mismatch},
	{"debit", 201, with(aDebit, "2500", "2501"), Ambiguous, Mismatch},
	{"debit", 201, with(aDebit, "EUR", "USD"), Ambiguous, Mismatch},
	{"debit", 201, with(aDebit, "2500", "18446744073709554116"), Ambiguous, unreadable.Code},
	{"debit", 201, with(aDebit, ref, "other"), Ambiguous, unreadable.Code},
	{"debit", 201, with(aDebit, "d1", `d\u0000`), Ambiguous, unreadable.Code},
	{"debit", 201, aDebit[:40], Ambiguous, unreadable.Code},
	{"debit", 201, aDebit + aDebit, Ambiguous, unreadable.Code},
	{"debit", 201, aDebit + "<html>", Ambiguous, unreadable.Code},
	{"debit", 201, with(aDebit, "{", `{"pad":"`+strings.Repeat("x", 70_000)+`",`), Ambiguous, unreadable.Code},
	{"debit", 200, aDebit, Ambiguous, unreadable.Code},
	{"debit", 409, code("DUPLICATE_REFERENCE"), Ambiguous, unreadable.Code},
	{"debit", 409, code("HOLD_NOT_ACTIVE"), Ambiguous, unreadable.Code},
	{"debit", 500, code("INSUFFICIENT_FUNDS"), Ambiguous, unreadable.Code},
	{"debit", 502, code("UNAVAILABLE"), Ambiguous, unreadable.Code},
	{"debit", 503, "", Ambiguous, unreadable.Code},
	{"debit", 503, "{}", Ambiguous, unreadable.Code},
	{"debit", 404, "<h1>Not Found</h1>", Ambiguous, unreadable.Code},
	{"debit", 302, "", Ambiguous, unreadable.Code},
	{"debit", 307, "", Ambiguous, unreadable.Code},
	{"find debit", 200, `{"items":[` + aDebit + `]}`, Success, "d1"},
	{"find debit", 200, `{"items":[]}`, Success, ""},
	{"find debit", 200, `{}`, Ambiguous, unreadable.Code},
	{"find debit", 200, `{"items":null}`, Ambiguous, unreadable.Code},
	{"find debit", 200, `{"items":[` + aDebit + `,` + aDebit + `]}`, Ambiguous, unreadable.Code},
	{"find debit", 200, `{"items":[` + with(aDebit, "2500", "25") + `]}`, Ambiguous, Mismatch},
	{"find debit", 404, code("ACCOUNT_NOT_FOUND"), Ambiguous, unreadable.Code},
	{"credit", 201, aCredit, Success, "c1"},
	{"credit", 409, `{"code":"DUPLICATE_REFERENCE","creditId":"c1"}`, Success, "c1"},
	{"credit", 423, code("ACCOUNT_BLOCKED"), Rejected, "ACCOUNT_BLOCKED"},
	{"credit", 409, code("INSUFFICIENT_FUNDS"), Ambiguous, unreadable.Code},
	{"hold", 201, aHold, Success, "h/1"},
	{"hold", 201, with(aHold, "2030", "soon"), Ambiguous, unreadable.Code},
	{"hold", 201, with(aHold, "HELD", "EXPIRED"), Ambiguous, unreadable.Code},
	{"find hold", 200, `{"items":[` + with(aHold, "HELD", "EXPIRED") + `]}`, Success, "h/1"},
	{"get hold", 200, with(aHold, "h/1", "h2"), Ambiguous, unreadable.Code},
	{"get hold", 404, code("HOLD_NOT_FOUND"), Rejected, "HOLD_NOT_FOUND"},
	{"capture", 200, with(aHold, "HELD", "CAPTURED"), Success, "h/1"},
	{"capture", 200, aHold, Ambiguous, unreadable.Code},
	{"capture", 409, code("HOLD_NOT_ACTIVE"), Rejected, "HOLD_NOT_ACTIVE"},
	{"release", 200, with(aHold, "HELD", "EXPIRED"), Success, "h/1"},
	{"release", 200, with(aHold, "HELD", "CAPTURED"), Ambiguous, unreadable.Code},
}

// dial serves handler on a socket. The client's breaker opens on one failure.
func dial(t *testing.T, handler http.HandlerFunc) (*Client, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	endpoint, err := ParseEndpoint(server.URL+"/wallet/", nil)
	testkit.Must(t, err)
	transport := resilience.NewSender(1, nil)
	log := slog.New(slog.DiscardHandler)
	breaker := resilience.NewBreaker(resilience.BreakerPolicy{
		Window: 1, MinCalls: 1, FailurePercent: 100, SlowPercent: 100, SlowCall: time.Hour, Open: time.Hour, OpenMax: time.Hour, Probes: 1,
	}, log)
	gates := map[string]*resilience.Gate{}
	for _, operation := range Operations {
		gates[operation] = &resilience.Gate{Breaker: breaker}
	}
	return &Client{
		Dependency: &resilience.Dependency{Endpoint: endpoint, Transport: transport, Bulkhead: resilience.NewBulkhead(1)},
		Gates:      gates, Move: time.Minute, Look: time.Minute, HoldTTL: time.Hour, Metrics: metrics.New(time.Hour), Log: log,
	}, server
}

func TestEachReplyHasOneOutcomeAndOnlyAnswersKeepTheBreakerClosed(t *testing.T) {
	for _, r := range replies {
		var requests atomic.Int32
		client, _ := dial(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(r.status)
			fmt.Fprint(w, r.body)
		})
		out := calls[r.call](t.Context(), client)
		name := fmt.Sprintf("%s, %d %.200s", r.call, r.status, r.body)
		testkit.Equal(t, name, [2]any{out.Kind, out.ID + out.Code}, [2]any{r.kind, r.detail})
		testkit.Equal(t, name+": requests", requests.Load(), 1)
		answer := r.kind == Success || r.kind == Rejected || r.detail == Mismatch || r.detail == RateLimited
		testkit.Equal(t, name+": breaker closed", client.Gates[OpDebit].Room(1).Admits(sale.Account), answer)
	}
}

func TestRequestsDeriveFromThePaymentAlone(t *testing.T) {
	movement := `"reference":"` + ref + `","amount":2500,"currency":"EUR"`
	for call, want := range map[string]string{
		"debit":      "POST /wallet/v1/accounts/A/debits  {" + movement + "}",
		"credit":     "POST /wallet/v1/accounts/A/credits  {" + with(movement, ref, "rev-"+ref) + "}",
		"find debit": "GET /wallet/v1/accounts/A/debits?reference=" + ref + "  ",
		"hold":       "POST /wallet/v2/accounts/A/holds hold:" + ref + " {" + movement + `,"ttlSeconds":3600}`,
		"find hold":  "GET /wallet/v2/accounts/A/holds?reference=" + ref + "  ",
		"get hold":   "GET /wallet/v2/holds/h%2F1  ",
		"capture":    "POST /wallet/v2/holds/h%2F1/capture capture:" + ref + " {}",
		"release":    "POST /wallet/v2/holds/h%2F1/release release:" + ref + " {}",
	} {
		seen := make(chan [2]string, 1)
		client, _ := dial(t, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			seen <- [2]string{r.Method + " " + r.RequestURI + " " + r.Header.Get("Idempotency-Key") + " " + string(body), r.Header.Get("X-Deadline")}
		})
		calls[call](t.Context(), client)
		testkit.Equal(t, call, <-seen, [2]string{want, patience.Header()})
	}
}

func TestAKeyedPostIsNotResentWhenAReusedConnectionDies(t *testing.T) {
	for _, call := range []string{"debit", "credit", "hold", "capture", "release"} {
		var posts atomic.Int32
		client, _ := dial(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				posts.Add(1)
				panic(http.ErrAbortHandler)
			}
			fmt.Fprint(w, `{"items":[]}`)
		})
		testkit.Equal(t, "the lookup that opens the connection", calls["find debit"](t.Context(), client).Kind, Success)
		out := calls[call](t.Context(), client)
		testkit.Equal(t, call, [3]any{out.Kind, out.Sent(), posts.Load()}, [3]any{Ambiguous, true, int32(1)})
	}
}

func TestARefusedConnectionIsCertainlyUnavailable(t *testing.T) {
	client, server := dial(t, nil)
	server.Close()
	for _, want := range []string{"NO_CONNECTION", "BREAKER_OPEN"} {
		out := calls["debit"](t.Context(), client)
		testkit.Equal(t, "outcome", [3]any{out.Kind, out.Code, out.Sent()}, [3]any{Unavailable, want, false})
	}
}

func TestGivingUpAfterSendingIsAmbiguous(t *testing.T) {
	for _, partial := range []string{"", aDebit[:30]} {
		ctx, giveUp := context.WithCancel(t.Context())
		client, _ := dial(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if partial != "" {
				w.WriteHeader(http.StatusCreated)
				fmt.Fprint(w, partial)
				w.(http.Flusher).Flush()
			}
			giveUp()
			<-r.Context().Done()
		})
		out := calls["debit"](ctx, client)
		testkit.Equal(t, "outcome", [2]any{out.Kind, out.Sent()}, [2]any{Ambiguous, true})
	}
}

func TestAWalletThatAlwaysCompressesIsUnderstood(t *testing.T) {
	client, _ := dial(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(http.StatusCreated)
		packed := gzip.NewWriter(w)
		fmt.Fprint(packed, aDebit)
		testkit.Must(t, packed.Close())
	})
	testkit.Equal(t, "the debit", calls["debit"](t.Context(), client).ID, "d1")
}
