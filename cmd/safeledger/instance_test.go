package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"safeledger/internal/process"
	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/walletsim"
)

// instance is a running `safeledger serve`.
type instance struct {
	*process.Process
	t                 *testing.T
	logFile           string
	scheme, till, ops string
	key               string
	client            *http.Client
}

var serving = regexp.MustCompile(`"listen":"([^"]+)","ops":"([^"]+)"`)

// serve takes its flags from the environment, but for args. Its timeouts are
// long, so that a loaded machine changes no outcome.
func (o operator) serve(walletURL string, args ...string) *instance {
	in := &instance{t: o.t, scheme: "http", client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	in.key = strings.TrimSpace(o.run("keys", "create", "--scope", ledgertest.Scope))
	log, err := process.OpenLog(o.t.TempDir(), "service")
	testkit.Must(o.t, err)
	defer log.Close()
	cmd := o.command([]string{
		"SAFELEDGER_WALLET_URL=" + walletURL, "SAFELEDGER_LISTEN=127.0.0.1:0", "SAFELEDGER_OPS_LISTEN=127.0.0.1:0", "SAFELEDGER_LOG_LEVEL=debug",
		"SAFELEDGER_SERVER_TOTAL=20s", "SAFELEDGER_WALLET_DECISION_CALL=15s", "SAFELEDGER_DATABASE_ACQUIRE=3s", "SAFELEDGER_DECISION_PERMITS=17",
	}, append([]string{"serve"}, args...)...)
	cmd.Stdout, cmd.Stderr, in.logFile = log.File, log.File, log.Name()
	in.Process, err = process.Start(cmd, syscall.SIGKILL)
	testkit.Must(o.t, err)
	o.t.Cleanup(func() {
		_ = in.Stop()
		if strings.Contains(in.log(), "DATA RACE") || o.t.Failed() {
			o.t.Errorf("the service logged:\n%s", in.log())
		}
	})
	testkit.Await(o.t, "the service to start", func() bool { return serving.MatchString(in.log()) || process.Exited(in) })
	addresses := serving.FindStringSubmatch(in.log())
	testkit.Equal(o.t, "started", addresses != nil, true)
	in.till, in.ops = addresses[1], addresses[2]
	return in
}

func (in *instance) log() string {
	text, _ := os.ReadFile(in.logFile) // an empty log fails whoever reads it
	return string(text)
}

// do is the reply's status line and body, or the error.
func (in *instance) do(method, url, key, body string) string {
	r, _ := http.NewRequestWithContext(in.t.Context(), method, url, strings.NewReader(body)) // the URL is our own
	r.Header = http.Header{"Authorization": {"Bearer " + in.key}, "Content-Type": {"application/json"}, "Idempotency-Key": {key}}
	reply, err := in.client.Do(r)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body) // a short one fails the comparison
	return reply.Status + " " + string(text)
}

const account = "ACCOUNT-4711"

func (in *instance) pay(key string) string {
	return in.do(http.MethodPost, in.scheme+"://"+in.till+"/v1/payments", key, `{"accountNo":"`+account+`","amount":1,"currency":"EUR"}`)
}

func (in *instance) probe(path string) string {
	return in.do(http.MethodGet, "http://"+in.ops+path, "", "")
}

func (in *instance) awaitProbe(path, want string) {
	in.t.Helper()
	testkit.Await(in.t, path+" to say "+want, func() bool { return strings.Contains(in.probe(path), want) })
}

func newWallet(t *testing.T, authHeader string) *walletsim.Wallet {
	wallet, err := walletsim.New(walletsim.Config{Accounts: []walletsim.Account{{No: account, Currency: "EUR", Balance: 10_000}}, AuthHeader: authHeader})
	testkit.Must(t, err)
	return wallet
}

func listen(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// savePEM writes a test server's self-signed certificate, which is its own CA, and its key.
func savePEM(t *testing.T, certificate tls.Certificate) (certFile, keyFile string) {
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	testkit.Must(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	testkit.Must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), 0o600))
	testkit.Must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile
}
