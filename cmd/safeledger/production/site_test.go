package production

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/chaos/live"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/service/settings"
	"safeledger/walletsim"
)

var (
	service = flag.String("service", "", "the safeledger binary to test, in place of one built from this checkout")
	slack   = flag.Int("slack", 4, "how many times its promised limit a recovery may take; 1 checks the promise, on an idle machine")
	stall   = flag.Duration("stall", 12*time.Second, "how long the standby is stalled")
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	accounts = 200
	opening  = 1_000_000
	price    = 100
)

func account(n int) string { return "ACCOUNT-" + strconv.Itoa(n%accounts) }

// site is a ledger and a wallet, for instances to be started on.
type site struct {
	t         *testing.T
	bin       string
	database  string // the URL that the test itself uses
	key       string
	wallet    *walletsim.Wallet
	walletURL string
	// walletDown makes the wallet answer that it is unavailable.
	walletDown  atomic.Bool
	walletCalls atomic.Int64
	tills       tills
}

// newSite uses the cluster that the tests share.
func newSite(t *testing.T) *site {
	t.Parallel()
	return siteOn(t, testkit.DurableDatabase(t))
}

// newSiteOfPlainRole is a site whose database belongs to a role with no other rights.
func newSiteOfPlainRole(t *testing.T) *site {
	t.Parallel()
	database := testkit.DurableDatabase(t)
	u, err := url.Parse(database)
	testkit.Must(t, err)
	role, password := strings.TrimPrefix(u.Path, "/"), rand.Text()
	testkit.Must(t, scratchdb.Exec(t.Context(), database, fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%s'; ALTER DATABASE %[1]s OWNER TO %[1]s`, role, password)))
	u.User = url.UserPassword(role, password)
	return siteOn(t, u.String())
}

func binary(t *testing.T) string {
	if *service != "" {
		return *service
	}
	built, _ := testkit.Binaries(t)
	return built
}

func siteOn(t *testing.T, database string) *site { return siteOf(t, binary(t), database) }

func siteOf(t *testing.T, bin, database string) *site {
	s := &site{t: t, bin: bin, database: database}
	var config walletsim.Config
	for n := range accounts {
		config.Accounts = append(config.Accounts, walletsim.Account{No: account(n), Currency: "EUR", Balance: opening})
	}
	var err error
	s.wallet, err = walletsim.New(config)
	testkit.Must(t, err)
	s.walletURL = s.listen(func(w http.ResponseWriter, r *http.Request) {
		if s.walletCalls.Add(1); !s.walletDown.Load() {
			s.wallet.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprint(w, `{"code":"UNAVAILABLE"}`)
	})
	s.key, err = live.Deployment{Bin: s.bin, DatabaseURL: database}.SetUp(t.Context(), "shop")
	testkit.Must(t, err)
	return s
}

func (s *site) listen(handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	s.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// try runs an operator's command.
func (s *site) try(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 20*time.Second)
	defer cancel()
	return live.Deployment{Bin: s.bin, DatabaseURL: s.database}.Run(ctx, args...)
}

func (s *site) run(args ...string) string {
	s.t.Helper()
	out, err := s.try(args...)
	testkit.Must(s.t, err)
	return out
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// ask is the one value that a query gives, on a connection of its own.
func ask[V any](t *testing.T, url, sql string) (v V) {
	t.Helper()
	conn := connect(t, url)
	defer conn.Close(t.Context())
	testkit.Must(t, conn.QueryRow(t.Context(), sql).Scan(&v))
	return v
}

// instance is a running `safeledger serve`.
type instance struct {
	*process.Process
	site     *site
	api, ops string
	logFile  string
}

// launch says how to start an instance. Its zero value is the site's own database and wallet.
type launch struct {
	database string
	flags    map[string]string
	env      []string
	stderr   *os.File
}

// start does not wait for the instance. Only the windows that delay a refund are shorter than by default.
func (s *site) start(l launch) *instance {
	logDir := s.t.TempDir() // It is made first, so that it is removed after the log has been shown.
	var cleanup process.Cleanup
	s.t.Cleanup(func() { _ = cleanup.Close() })
	address := func() string {
		port, err := cleanup.Port(s.t.Context(), process.Loopback)
		testkit.Must(s.t, err)
		return port.Addr
	}
	log, err := cleanup.Log(logDir, "service")
	testkit.Must(s.t, err)
	in := &instance{site: s, api: address(), ops: address(), logFile: log.Name()}
	flags := map[string]string{
		"listen": in.api, "ops-listen": in.ops, "wallet-url": s.walletURL,
		"settle-window": "2s", "stale-after": "1s", "sweep-every": "500ms", "claim-lease": "4s",
	}
	maps.Copy(flags, l.flags)
	env := live.Deployment{DatabaseURL: cmp.Or(l.database, s.database)}.Env()
	cmd := process.Command(s.bin, append(env, l.env...), append([]string{"serve"}, settings.Args(flags)...)...)
	cmd.Stderr = cmp.Or(l.stderr, log.File)
	in.Process, err = process.Start(cmd, syscall.SIGKILL)
	testkit.Must(s.t, err)
	cleanup.Add(in.Stop)
	cleanup.Add(func() error {
		if s.t.Failed() {
			s.t.Logf("the service logged:\n%.6000s", in.log())
		}
		return nil
	})
	return in
}

// serve returns once the instance is ready.
func (s *site) serve(l launch) *instance {
	s.t.Helper()
	in := s.start(l)
	testkit.Must(s.t, process.Await(s.t.Context(), in.Done(), process.Answers("http://"+in.ops+"/readyz")))
	return in
}

// refuses wants an instance to end at once, having named a cause.
func (s *site) refuses(l launch, cause string) {
	s.t.Helper()
	in := s.start(l)
	testkit.Await(s.t, "a refusal that says "+cause, func() bool { return process.Exited(in) })
	wantIn(s.t, in.log(), cause)
}

func (in *instance) log() string {
	text, _ := os.ReadFile(in.logFile) // An empty log fails whoever reads it.
	return string(text)
}

func (in *instance) awaitLog(text string) {
	in.site.t.Helper()
	testkit.Await(in.site.t, "the log to say "+text, func() bool { return strings.Contains(in.log(), text) })
}

// wantDiscreetLog wants no key and no account number in the log.
func (in *instance) wantDiscreetLog() {
	in.site.t.Helper()
	if leak := regexp.MustCompile(`.*(ACCOUNT-|SALE-|` + in.site.key + `).*`).FindString(in.log()); leak != "" {
		in.site.t.Errorf("the log holds a key or an account: %s", leak)
	}
}

// client waits a little longer than a till.
var client = &http.Client{Timeout: 4 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 512}}

// do is the reply's status and body, or the error.
func (in *instance) do(method, url, key, body string) string {
	r, _ := http.NewRequestWithContext(context.Background(), method, url, strings.NewReader(body)) // The URL is our own.
	r.Header = http.Header{"Authorization": {"Bearer " + in.site.key}, "Content-Type": {"application/json"}, "Idempotency-Key": {key}}
	reply, err := client.Do(r)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body) // A short one fails the comparison.
	return strconv.Itoa(reply.StatusCode) + " " + string(text)
}

func (in *instance) post(path, key, body string) string {
	return in.do(http.MethodPost, "http://"+in.api+path, key, body)
}

func (in *instance) probe(path string) string {
	return in.do(http.MethodGet, "http://"+in.ops+path, "", "")
}

func (in *instance) awaitReadiness(status string) {
	in.site.t.Helper()
	testkit.Await(in.site.t, "/readyz to answer "+status, func() bool { return strings.HasPrefix(in.probe("/readyz"), status) })
}

// metric is the value of one series, or -1.
func (in *instance) metric(series string) float64 {
	_, rest, _ := strings.Cut(in.probe("/metrics"), "\nsafeledger_"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return -1
	}
	return value
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

// within wants something to happen in the time that the manual promises, times -slack.
func within(t *testing.T, promised time.Duration, what string, happened func() bool) {
	t.Helper()
	start := time.Now()
	for !happened() {
		if time.Sleep(20 * time.Millisecond); time.Since(start) > promised*time.Duration(*slack) {
			t.Fatalf("%s: not after %s", what, time.Since(start).Round(time.Millisecond))
		}
	}
	took := time.Since(start).Round(time.Millisecond)
	if t.Logf("%s: after %s", what, took); took > promised*time.Duration(*slack) {
		t.Errorf("that is over the %s that are promised", promised)
	}
}
