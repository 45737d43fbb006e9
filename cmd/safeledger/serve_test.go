package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
)

const approved = `"status":"APPROVED"`

func TestSIGTERMDrainsWithoutLosingAnAnswer(t *testing.T) {
	o := newOperator(t)
	const tills = 8
	var waiting atomic.Int32
	books, goOn := newWallet(t, ""), make(chan struct{})
	wallet := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		waiting.Add(1)
		<-goOn
		books.ServeHTTP(w, r)
	}))
	resume := sync.OnceFunc(func() { close(goOn) })
	defer resume()
	in := o.serve(wallet.URL)
	answers := make(chan string, tills)
	for i := range tills {
		go func() { answers <- in.pay(strconv.Itoa(i)) }()
	}
	testkit.Await(t, "the debits", func() bool { return waiting.Load() == tills })
	testkit.Must(t, in.Signal(syscall.SIGTERM))
	in.awaitProbe("/readyz", "503 Service Unavailable draining")
	testkit.Await(t, "the port to close", func() bool { return strings.Contains(in.do(http.MethodGet, "http://"+in.till, "", ""), "refused") })
	resume()
	for range tills {
		wantLines(t, <-answers, approved)
	}
	testkit.Must(t, in.Wait(t.Context()))
	testkit.Equal(t, "debited", o.Int(`SELECT count(*) FROM payment WHERE state = 'DEBITED'`), tills)
}

func TestReadinessFollowsTheDatabaseAndNotTheWallet(t *testing.T) {
	o := newOperator(t)
	wallet := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	in := o.serve(wallet.URL, "--breaker-min-calls=1", "--breaker-open=60s")
	wantLines(t, in.pay("k"), "WALLET_TIMEOUT")
	in.awaitProbe("/readyz", "200 OK")
	wantLines(t, in.probe("/metrics"), "safeledger_breaker_state 2", `safeledger_pool_max{pool="wallet-decision"} 17`,
		`safeledger_payments_open{state="REVERSAL_PENDING"} 1`, `reason="WALLET_TIMEOUT",status="DECLINED"`)

	// A database cannot be closed to connections from inside itself.
	name, neighbour := o.Text(`SELECT current_database()`), testkit.DurableDatabase(t)
	alter := func(how string) {
		testkit.Must(t, scratchdb.Exec(t.Context(), neighbour, `ALTER DATABASE `+name+` `+how))
		testkit.Must(t, scratchdb.Exec(t.Context(), neighbour, `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '`+name+`'`))
	}
	alter("ALLOW_CONNECTIONS false")
	in.awaitProbe("/readyz", "503")
	wantLines(t, in.probe("/healthz")+in.probe("/metrics"), "200 OK ok", "safeledger_ledger_up 0")
	alter("SET default_transaction_read_only = on")
	alter("ALLOW_CONNECTIONS true")
	in.awaitProbe("/metrics", "safeledger_ledger_up 1")
	wantLines(t, in.probe("/readyz"), "503")
	alter("RESET ALL")
	in.awaitProbe("/readyz", "200 OK")
}

func TestTLSTowardTillsAndAWalletWithAPrivateCA(t *testing.T) {
	o := newOperator(t)
	const auth = "Authorization: Bearer wallet, secret"
	wallet := httptest.NewUnstartedServer(newWallet(t, auth))
	wallet.Config.ErrorLog = log.New(io.Discard, "", 0)
	wallet.StartTLS()
	defer wallet.Close()
	cert, key := savePEM(t, wallet.TLS.Certificates[0])
	in := o.serve(wallet.URL, "--wallet-ca", cert, "--wallet-header", auth, "--tls-cert", cert, "--tls-key", key)
	testkit.Equal(t, "approved in the clear", strings.Contains(in.pay("clear"), approved), false)
	in.scheme, in.client = "https", wallet.Client()
	wantLines(t, in.pay("k"), approved)
	wantLines(t, o.run("payments", "show", "--key", "k", "--wallet-url", wallet.URL, "--wallet-ca", cert, "--wallet-header", auth), "shows debit")
	wantLines(t, o.serve(wallet.URL, "--wallet-header", auth).pay("untrusted"), "WALLET_UNAVAILABLE")
}

func TestSlowClientsAreCutOffAndARevokedKeyStopsWorking(t *testing.T) {
	o := newOperator(t)
	in := o.serve(listen(t, newWallet(t, "")).URL)
	wantLines(t, in.pay("before"), approved)
	head := "POST /v1/payments HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer " + in.key + "\r\nContent-Type: application/json\r\nIdempotency-Key: slow\r\n"
	var slow []net.Conn
	for _, sent := range []string{"", head, head + "Content-Length: 100\r\n\r\n{"} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", in.till)
		testkit.Must(t, err)
		defer conn.Close()
		fmt.Fprint(conn, sent)
		slow = append(slow, conn)
	}

	o.run("keys", "revoke", "1")
	limit := time.Now().Add(5 * time.Second)
	testkit.Await(t, "the key to stop", func() bool {
		late, answer := time.Now().After(limit), in.pay("before")
		if late && strings.Contains(answer, approved) {
			t.Fatal("a request sent 5 s after the revocation was served")
		}
		return strings.HasPrefix(answer, "401")
	})
	for i, conn := range slow {
		testkit.Must(t, conn.SetReadDeadline(time.Now().Add(10*time.Second)))
		if heard, err := io.ReadAll(conn); err != nil {
			t.Errorf("slow client %d was left connected, having heard %q: %v", i, heard, err)
		}
	}
	testkit.Equal(t, "payments", o.Int(`SELECT count(*) FROM payment`), 1)
}

func TestNoSecretReachesTheLogTheMetricsOrAnError(t *testing.T) {
	o := newOperator(t)
	const secret = "c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"
	books := newWallet(t, "")
	var failing atomic.Bool
	peer := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if failing.Load() || !strings.HasPrefix(r.URL.Path, "/v1/") {
			panic(http.ErrAbortHandler)
		}
		books.ServeHTTP(w, r)
	}))
	host := "://user:" + secret + "@" + peer.Listener.Addr().String()
	database, err := url.Parse(o.URL)
	testkit.Must(t, err)
	password, has := database.User.Password()
	if !has {
		password = secret
	}
	database.User = url.UserPassword(database.User.Username(), password)
	in := o.serve("http"+host, "--database-url", database.String(), "--wallet-header", "X-Key: "+secret, "--poll-every", "20ms",
		"--notify-url", "http"+host+"/n?token="+secret, "--outbox-url", "http"+host+"/e/"+secret, "--outbox-secret", "whsec_"+secret)
	wantLines(t, in.pay("key-"+secret), approved)
	failing.Store(true)
	wantLines(t, in.pay("lost-"+secret), "WALLET_TIMEOUT")
	testkit.Await(t, "the relay's failure", func() bool { return strings.Contains(in.log(), "relaying events") })
	said := in.probe("/metrics")
	o.Exec(`ALTER TABLE payment ADD CHECK (false) NOT VALID`) // the server's detail of this error quotes the row
	wantLines(t, in.pay("refused-"+secret), "OUTCOME_UNKNOWN")
	said += in.log()

	serve := []string{"serve", "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0", "--wallet-url", peer.URL}
	for cause, args := range map[string][]string{
		"database URL":    {"migrate", "--database-url", "postgres://user:" + secret + "@[bad"},
		"--wallet-url":    append(serve, "--wallet-url", "ftp"+host),
		"NAME: VALUE":     append(serve, "--wallet-header", secret),
		"--outbox-url":    append(serve, "--outbox-url", "kafka"+host),
		"--outbox-secret": append(serve, "--outbox-url", peer.URL, "--outbox-secret", "whsec_!"+secret),
	} {
		said += o.refused(cause, args...)
	}
	for _, private := range []string{secret, password, in.key, account} {
		if at := strings.Index(said, private); at >= 0 {
			t.Errorf("%q was said: %s", private, said[max(0, at-200):at])
		}
	}
}

func TestServeRefusesUnsafeSettingsAndAnUnknownSchema(t *testing.T) {
	o := newOperator(t)
	serve := []string{"serve", "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0", "--wallet-url", listen(t, newWallet(t, "")).URL}
	o.refused("--hold-ttl", append(serve, "--hold-ttl", "10m")...)
	o.run("migrate")
	o.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
	o.Exec(`CREATE OR REPLACE FUNCTION oldest_compatible_schema() RETURNS integer LANGUAGE sql AS 'SELECT 999'`)
	o.refused("run a newer safeledger", serve...)
}
