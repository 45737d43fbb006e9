package production

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/walletsim"
)

// reverse reverses sale 0, and waits until its money is back.
func (in *instance) reverse(body string) {
	t := in.site.t
	t.Helper()
	wantIn(t, in.post("/v1/reversals", "reversal", body), "202")
	testkit.Await(t, "the refund", func() bool { return ask[bool](t, in.site.database, `SELECT bool_and(state = 'REVERSED') FROM payment`) })
}

const saleZero = `{"originalIdempotencyKey":"SALE-0"}`

// guarded is the wallet, which fails the test on a call that lacks something.
func (s *site) guarded(has func(*http.Request) bool) (url string) {
	return s.listen(func(w http.ResponseWriter, r *http.Request) {
		if !has(r) {
			s.t.Errorf("%s %s came without part of its settings", r.Method, r.URL)
		}
		s.wallet.ServeHTTP(w, r)
	})
}

func TestEveryWalletCallHasTheQueryOfItsURL(t *testing.T) {
	s := newSite(t)
	wallet := s.guarded(func(r *http.Request) bool { return r.FormValue("code") == "k1" }) + "?code=k1"
	in := s.serve(launch{flags: map[string]string{"wallet-url": wallet}})
	in.sellAll(1)
	wantIn(t, s.run("payments", "show", "--key", "SALE-0", "--wallet-url", wallet), "shows debit")
	in.reverse(saleZero)
}

func TestSecretsAreTakenAsFilesAndVariablesHoldThem(t *testing.T) {
	s := newSite(t)
	wallet := s.guarded(func(r *http.Request) bool { return r.Header.Get("X-Key") == "one" && r.Header.Get("X-Tenant") == "two" })
	headers := filepath.Join(t.TempDir(), "headers")
	testkit.Must(t, os.WriteFile(headers, []byte("\uFEFFX-Key: one\r\n\r\nX-Tenant: two\r\n"), 0o600))
	in := s.serve(launch{
		database: s.database + "\r\n", flags: map[string]string{"wallet-url": wallet},
		env: []string{"SAFELEDGER_WALLET_HEADER_FILE=" + headers, "SAFELEDGER_FRAUD_ULR=misspelt"},
	})
	in.sellAll(1)
	in.awaitLog("SAFELEDGER_FRAUD_ULR")
}

func TestSteadyTrafficFollowsAWalletThatMoves(t *testing.T) {
	s := newSite(t)
	var moved atomic.Bool
	newHome := strings.TrimPrefix(s.guarded(func(*http.Request) bool { moved.Store(true); return true }), "http://")
	name := newFront(t, strings.TrimPrefix(s.walletURL, "http://"))
	in := s.serve(launch{flags: map[string]string{"wallet-url": "http://" + name.addr}})
	in.sellAll(1)
	name.target.Store(&newHome)
	within(t, 70*time.Second, "a call reaches the new address", func() bool {
		in.sellAll(1) // One at a time, so that no further connection is ever needed.
		time.Sleep(200 * time.Millisecond)
		return moved.Load()
	})
}

func TestWhatCannotBeHonouredIsRefusedAtTheStart(t *testing.T) {
	s := newSite(t)
	secret := func(bytes int) string { return "whsec_" + base64.StdEncoding.EncodeToString(make([]byte, bytes)) }
	for _, c := range []struct {
		cause string
		flags map[string]string
	}{
		{"24 to 64", map[string]string{"outbox-url": s.walletURL, "outbox-secret": secret(23)}},
		{"24 to 64", map[string]string{"outbox-url": s.walletURL, "outbox-secret": secret(65)}},
		{"nothing would be signed", map[string]string{"outbox-url": "nats://" + s.walletURL[len("http://"):], "outbox-secret": secret(32)}},
		{"no space, * or >", map[string]string{"outbox-url": "nats://" + s.walletURL[len("http://"):] + "/events.*"}},
		{"after #", map[string]string{"fraud-url": s.walletURL + "/check#key"}},
	} {
		s.refuses(launch{flags: c.flags}, c.cause)
	}
	s.refuses(launch{env: []string{"SAFELEDGER_OUTBOX_SECRET_FILE=/absent/secret"}}, "/absent/secret: no such file")
	s.refuses(launch{env: []string{"SAFELEDGER_DATABASE_URL_FILE=/absent/url"}}, "both set")
}

// rewriting is a wallet whose every reply is rewritten.
func (s *site) rewriting(rewrite func(w http.ResponseWriter, status int, body string)) launch {
	return launch{flags: map[string]string{"wallet-url": s.listen(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		s.wallet.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.Header().Del("Content-Length")
		rewrite(w, reply.Code, reply.Body.String())
	})}}
}

func TestAWalletThatAlwaysGzips(t *testing.T) {
	s := newSite(t)
	in := s.serve(s.rewriting(func(w http.ResponseWriter, status int, body string) {
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(status)
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprint(packed, body)
	}))
	in.sellAll(1)
	in.reverse(saleZero)
}

func TestARefusalWithAnExtraField(t *testing.T) {
	s := newSite(t)
	in := s.serve(s.rewriting(func(w http.ResponseWriter, status int, body string) {
		w.WriteHeader(status)
		fmt.Fprint(w, strings.Replace(body, `"code"`, `"amount":{"available":7,"currency":"EUR"},"code"`, 1))
	}))
	wantIn(t, in.post("/v1/payments", "k", `{"accountNo":"ACCOUNT-1","amount":999999999,"currency":"EUR"}`), "INSUFFICIENT_FUNDS")
}

func TestNullStandsForAnAbsentField(t *testing.T) {
	in := newSite(t).serve(launch{})
	in.sellAll(1)
	in.reverse(`{"originalIdempotencyKey":"SALE-0","paymentId":null}`)
}

func TestAPaymentInAWithdrawnCurrencyIsReplayedAndShown(t *testing.T) {
	s := newSite(t)
	in := s.serve(launch{})
	const sale = `{"accountNo":"ACCOUNT-1","amount":2500,"currency":"%s"}`
	first := in.post("/v1/payments", "k", fmt.Sprintf(sale, "EUR"))
	testkit.Must(t, scratchdb.Exec(t.Context(), s.database, `UPDATE payment SET currency = 'BGN'`))
	testkit.Equal(t, "the replay", in.post("/v1/payments", "k", fmt.Sprintf(sale, "BGN")), first)
	wantIn(t, in.post("/v1/payments", "new", fmt.Sprintf(sale, "BGN")), "400", "currency BGN")
	wantIn(t, s.run("payments", "show", "--key", "k"), "25.00 BGN")
}

func TestAClosedRefundStaysInSight(t *testing.T) {
	s := newSite(t)
	in := s.serve(launch{})
	in.sellAll(1)
	testkit.Must(t, s.wallet.Set(t.Context(), walletsim.Conditions{Blocked: []string{account(0)}}))
	wantIn(t, in.post("/v1/reversals", "reversal", saleZero), "202")
	testkit.Await(t, "the refund to be refused", func() bool { return ask[string](t, s.database, `SELECT queue FROM payment`) == "dead" })
	id := ask[string](t, s.database, `SELECT id::text FROM payment`)
	s.run("work", "close", id, "--reason", "test")
	wantIn(t, s.run("work", "list"), "[closedRefunds]", "owed to customers 1 1.00 EUR", id)
	testkit.Equal(t, "the gauge", in.metric(`closed_refunds_amount{currency="EUR"}`), price)
}

func TestANewKeyAsJSON(t *testing.T) {
	s := newSite(t)
	var made struct {
		ID         int
		Scope, Key string
	}
	testkit.Must(t, json.Unmarshal([]byte(s.run("keys", "create", "--scope", "shop", "--json")), &made))
	testkit.Equal(t, "id and scope", fmt.Sprint(made.ID, " ", made.Scope), "2 shop")
	s.key = made.Key
	s.serve(launch{}).sellAll(1)
}
