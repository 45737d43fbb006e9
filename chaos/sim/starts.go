package sim

import (
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"safeledger/service"
	"safeledger/service/ledger/memory"
)

// secret stands wherever a slip could put a password. No error may repeat it.
const secret = "hunter2"

// A slip is one way for an operator to start an instance. The service must refuse it with an error that has
// the words of says or, if there are none, must start.
type slip struct {
	says   string
	change func(*service.Config)
}

func walletAt(url string, headers ...string) func(*service.Config) {
	return func(c *service.Config) { c.WalletURL, c.WalletHeader = url, headers }
}

func withHeaders(headers ...string) func(*service.Config) {
	return walletAt("http://wallet", headers...)
}

func sinkAt(url, signingSecret string) func(*service.Config) {
	return func(c *service.Config) { c.OutboxURL, c.OutboxSecret = url, signingSecret }
}

func signedWith(bytes int) func(*service.Config) {
	return sinkAt("http://sink", " whsec_"+base64.StdEncoding.EncodeToString(make([]byte, bytes))+"\n")
}

// holdsLast sets retries that can wait 2 + 4 + 5 s in all, and a reaper that comes each second.
func holdsLast(ttl time.Duration) func(*service.Config) {
	return func(c *service.Config) {
		c.BackoffBase, c.BackoffMax, c.MaxAttempts, c.ReapEvery, c.HoldTTL = time.Second, 5*time.Second, 4, time.Second, ttl
	}
}

// slips names a loopback port for NATS, since a service that wrongly started would dial it.
var slips = []slip{
	{"--wallet-url must be a URL", walletAt("wallet:8080")},
	{"--wallet-url must be a URL", walletAt("ftp://wallet")},
	{"--wallet-url must be a URL", walletAt("http://:80")},
	{"--wallet-url must be a URL", walletAt("http://user:" + secret + "@wallet/%zz")},
	{"port of --wallet-url", walletAt("http://wallet:0")},
	{"port of --wallet-url", walletAt("http://wallet:65536")},
	{"after #", walletAt("http://wallet/?key=a#" + secret)},
	{"has a space", walletAt("http://wallet/?key=a " + secret)},
	{"named reference", walletAt("http://wallet/?reference=1")},
	{"keep one", walletAt("http://user:"+secret+"@wallet", "Authorization: Bearer "+secret)},

	{"header 2 for --wallet-url is not of the form", withHeaders("A: 1", secret)},
	{"header 1 for --wallet-url is not of the form", withHeaders("Api Key: " + secret)},
	{"header 1 for --wallet-url is not of the form", withHeaders("Key: \x01" + secret)},
	{"header 1 for --wallet-url is not of the form", withHeaders("Host: a b")},
	{"header 2 for --wallet-url has no value", withHeaders("A: 1\n\nKey: ")},
	{"header 1 for --wallet-url is X-Deadline", withHeaders("x-deadline: 1")},
	{"header 2 for --wallet-url is a second Host", withHeaders("Host: a", "host: b")},
	{"header 2 for --wallet-url is a second User-Agent", withHeaders("User-Agent: a", "User-Agent: b")},
	{"header 2 for --wallet-url is a second Authorization", withHeaders("Authorization: a", "Authorization: "+secret)},

	{"--fraud-url must be a URL", func(c *service.Config) { c.FraudURL = "fraud" }},
	{"--notify-url must be a URL", func(c *service.Config) { c.NotifyURL = "tcp://notifier" }},
	{"NATS is written", sinkAt("kafka://sink", "")},
	{"NATS is written", sinkAt("nats:events", "")},
	{"NATS is written", sinkAt("nats://%zz", "")},
	{"names no webhook", sinkAt(" ", secret)},
	{"names no webhook", sinkAt("nats://127.0.0.1:1", secret)},
	{"port of --outbox-url", sinkAt("nats://127.0.0.1:0", "")},
	{"has a query", sinkAt("tls://127.0.0.1:1?token="+secret, "")},
	{"the subject", sinkAt("nats://127.0.0.1:1/payments.*", "")},
	{"--outbox-secret must be", sinkAt("http://sink", strings.Repeat("A", 40)+secret+"!")},
	{"--outbox-secret must be", signedWith(23)},
	{"--outbox-secret must be", signedWith(65)},
	{"", signedWith(24)},
	{"", signedWith(64)},
	{"", sinkAt(" ", " ")},

	{"retry window, 11s,", holdsLast(12 * time.Second)},
	{"", holdsLast(13 * time.Second)},
	{"--hold-ttl", func(c *service.Config) { c.MaxAttempts, c.BackoffMax = 1000, 10*365*24*time.Hour }},
}

// trySlips starts the service in a few of the ways of slips, apart from the run's own instances and ledger.
func (w *world) trySlips() {
	const tries = 2
	for try := range uint64(tries) {
		s := slips[mix(w.Scenario.Seed, try)%uint64(len(slips))]
		config := service.Config{
			Settings: w.Settings, Wiring: w.wiring(1), Store: memory.New(time.Now), Random: func() uint64 { return 1 }, Log: slog.New(slog.DiscardHandler),
		}
		s.change(&config)
		instance, err := service.New(config)
		if err == nil {
			stopped, stop := context.WithCancel(context.Background())
			stop()
			instance.Start(stopped)()
		}
		if said := fmt.Sprint(err); (err == nil) != (s.says == "") || !strings.Contains(said, s.says) || strings.Contains(said, secret) {
			w.startFlaws = append(w.startFlaws, fmt.Sprintf("a start that should give the error %q, and repeat no secret, gave: %s", s.says, said))
		}
	}
}
