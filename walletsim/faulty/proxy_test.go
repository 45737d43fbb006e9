package faulty_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
	"safeledger/walletsim"
	"safeledger/walletsim/faulty"
)

const (
	openingBalance = 5000
	patience       = time.Second // how long a caller waits for a reply
)

// proxied is a Handler in front of a reverse proxy to a fault-free simulated wallet.
type proxied struct {
	*faulty.Handler
	t      *testing.T
	wallet *walletsim.Wallet
	client *http.Client
	url    string
	origin time.Time
}

// withProxy runs test in virtual time.
func withProxy(t *testing.T, options faulty.Options, test func(*proxied)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newProxied(t, options, serveOverPipes)) })
}

// serveFunc starts a server that stops when the test ends.
type serveFunc func(*testing.T, http.Handler) (url string, transport http.RoundTripper)

func newProxied(t *testing.T, options faulty.Options, serve serveFunc) *proxied {
	wallet := newWallet(t)
	walletURL, toWallet := serve(t, wallet)
	target, _ := url.Parse(walletURL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = toWallet
	p := &proxied{Handler: faulty.New(proxy, options), t: t, wallet: wallet, origin: time.Now()}
	p.client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	p.url, p.client.Transport = serve(t, p)
	t.Cleanup(p.Close)
	return p
}

func newWallet(t *testing.T) *walletsim.Wallet {
	wallet, err := walletsim.New(walletsim.Config{Accounts: []walletsim.Account{{No: "A", Currency: "EUR", Balance: openingBalance}}})
	if err != nil {
		t.Fatal(err)
	}
	return wallet
}

func serveOverLoopback(t *testing.T, h http.Handler) (string, http.RoundTripper) {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL, server.Client().Transport
}

// serveOverPipes uses no socket, because virtual time stands still while a goroutine waits on one.
func serveOverPipes(t *testing.T, h http.Handler) (string, http.RoundTripper) {
	listener := &pipeListener{accepted: make(chan net.Conn)}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: h}}
	server.Start()
	t.Cleanup(server.Close)
	// Without keep-alives the client never repeats a request whose connection broke.
	return server.URL, &http.Transport{DialContext: listener.dial, DisableKeepAlives: true}
}

type pipeListener struct {
	accepted  chan net.Conn
	closeOnce sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	l.accepted <- server
	return client, nil
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *pipeListener) Close() error {
	l.closeOnce.Do(func() { close(l.accepted) })
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func (p *proxied) set(faults ...faulty.Fault) {
	p.t.Helper()
	if err := p.Set(faults); err != nil {
		p.t.Fatal(err)
	}
}

func always(kind fault.Kind, delay time.Duration) faulty.Fault {
	return faulty.Fault{ID: 7, Kind: string(kind), Share: 1, Delay: delay}
}

// answer is what a caller saw.
type answer struct {
	form                        string // such as "201", "409 INSUFFICIENT_FUNDS" or "silence"
	Code, Reference, HoldID     string
	DebitID, CreditID, Currency string
	Amount                      int64
}

func (p *proxied) do(method, path, key, body string) (a answer) {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, method, p.url+path, strings.NewReader(body))
	request.Header.Set("Idempotency-Key", key)
	response, err := p.client.Do(request)
	if err != nil && ctx.Err() != nil {
		return answer{form: "silence"}
	} else if err != nil {
		return answer{form: "reset"}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if json.Unmarshal(text, &a) != nil {
		a.Code = "unreadable"
	}
	a.form = strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", a.Code, " ", response.Header.Get("Retry-After")))
	return a
}

func (p *proxied) post(path, reference string, amount int64) answer {
	a := p.do("POST", path, reference, fmt.Sprintf(`{"reference":%q,"amount":%d,"currency":"EUR","ttlSeconds":3600}`, reference, amount))
	if a.form == "201" && (a.Reference != reference || a.Amount != amount || a.DebitID+a.HoldID+a.CreditID == "" || a.Currency != "EUR") {
		a.form += " mismatch"
	}
	return a
}

func (p *proxied) debit(reference string, amount int64) answer {
	return p.post("/v1/accounts/A/debits", reference, amount)
}

func (p *proxied) hold(reference string) string {
	return p.post("/v2/accounts/A/holds", reference, 10).HoldID
}

func (p *proxied) end(how, id, key string) { p.do("POST", "/v2/holds/"+id+"/"+how, key, "{}") }

func (p *proxied) get(path string) answer { return p.do("GET", path, "", "") }

// settle lets every delayed request land. It works only in virtual time.
func (p *proxied) settle() []history.Entry {
	p.t.Helper()
	time.Sleep(10 * time.Minute)
	if busy := p.Busy(); busy != 0 {
		p.t.Fatalf("%d requests have not landed", busy)
	}
	return p.Journal(p.origin)
}

// wantAgreement compares the handler's journal with the wallet's own journal and balance.
func (p *proxied) wantAgreement() {
	p.t.Helper()
	books, _ := p.wallet.Books(p.t.Context(), p.origin)
	content := func(e history.Entry) string {
		return fmt.Sprintln(e.Op, e.Result, e.Account, e.Reference, e.Amount, e.Currency, e.ID)
	}
	var got, want []string
	for _, e := range books.Journal {
		if e.Op != history.OpExpire {
			want = append(want, content(e))
		}
	}
	balance := int64(openingBalance)
	directions := map[string]int64{history.OpDebit: -1, history.OpCapture: -1, history.OpCredit: 1}
	forcedResults := []string{history.Dropped, "UNAVAILABLE", "INVALID_REQUEST", "RATE_LIMITED", history.NotFound, "HOLD_NOT_FOUND"}
	for _, e := range p.Journal(p.origin) {
		if e.Faults == nil || !slices.Contains(forcedResults, e.Result) {
			got = append(got, content(e))
		}
		if e.Result == history.Applied {
			balance += directions[e.Op] * e.Amount
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		p.t.Errorf("the handler's journal has\n%s\nand the wallet's has\n%s", got, want)
	}
	if closing := books.Accounts[0].Closing; balance != closing {
		p.t.Errorf("the journal gives a balance of %d, and the wallet has %d", balance, closing)
	}
}

// describe joins what the journal says of a request to what its caller saw.
func describe(e history.Entry, a answer) string {
	clarity := "clear"
	if e.Unclear {
		clarity = "unclear"
	}
	return fmt.Sprintf("%s, %s: %s", e.Result, clarity, a.form)
}
