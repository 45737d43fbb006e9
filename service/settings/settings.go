// Package settings holds every flag of `safeledger serve`, with its default
// and the rules that tie one to another.
package settings

import (
	"time"

	"safeledger/service/credentials"
)

// Wiring says where the service listens and whom it calls.
type Wiring struct {
	Listen       string   `default:"127.0.0.1:8080" help:"Address of the till API."`
	OpsListen    string   `default:"127.0.0.1:9090" help:"Address of /metrics, /healthz and /readyz."`
	TLSCert      string   `name:"tls-cert" and:"tls" help:"PEM certificate chain; with it, tills connect over TLS."`
	TLSKey       string   `name:"tls-key" and:"tls" help:"PEM private key of that certificate."`
	WalletURL    string   `name:"wallet-url" required:"" help:"Base URL of the wallet."`
	WalletHeader []string `sep:"none" placeholder:"'NAME: VALUE'" help:"Header to send to the wallet, such as its credentials. Repeatable."`
	WalletCA     string   `name:"wallet-ca" help:"PEM file of a private CA to trust for the wallet."`
	FraudURL     string   `name:"fraud-url" help:"URL that must allow each payment. None: no fraud check."`
	NotifyURL    string   `name:"notify-url" help:"URL that is told of each approval. None: no notification."`
	OutboxURL    string   `name:"outbox-url" help:"Where events go: an http(s) webhook, or nats://HOST:PORT/SUBJECT. None: events wait in the ledger."`
	OutboxSecret string   `help:"Standard Webhooks secret (whsec_...) that signs each webhook."`
	Instance     string   `help:"This instance's name in 'switches show'. None: host name and listen address."`
	PgBouncer    bool     `name:"pgbouncer" help:"The database URL names PgBouncer in transaction mode."`

	credentials.Flags
}

// Settings say how the service behaves. A scenario may set any of them.
type Settings struct {
	ServerTotal        time.Duration `default:"2400ms" help:"Longest a payment may take to decide."`
	DeadlineReserve    time.Duration `default:"100ms" help:"Kept back from each call's timeout, for the ledger write that follows."`
	WalletDecisionCall time.Duration `default:"800ms" help:"Timeout of a debit or hold while a till waits."`
	WalletLookupCall   time.Duration `default:"300ms" help:"Timeout of the lookup after an ambiguous call while a till waits."`
	WalletAsyncCall    time.Duration `default:"2s" help:"Timeout of a worker's wallet call."`
	FraudCall          time.Duration `default:"600ms" help:"Timeout of the fraud check."`
	NotifyCall         time.Duration `default:"300ms" help:"Timeout of the notification."`
	RetryAfter         time.Duration `default:"1s" help:"Retry-After of retryable declines, 409 and 503, in whole seconds."`

	MaxInFlight     int `default:"1024" help:"Till requests served at once; more get 503 OVERLOADED."`
	DecisionPermits int `default:"40" help:"Wallet calls at once for waiting tills."`
	AsyncPermits    int `default:"8" help:"Wallet calls at once for workers."`
	FraudPermits    int `default:"40" help:"Fraud checks at once."`
	NotifyPermits   int `default:"40" help:"Notifications at once."`

	BreakerWindow         int           `default:"100" help:"Latest wallet calls that the breaker judges."`
	BreakerMinCalls       int           `default:"20" help:"Fewest calls on which the breaker opens."`
	BreakerFailurePercent int           `default:"50" help:"Share of failed calls that opens the breaker."`
	BreakerSlowPercent    int           `default:"50" help:"Share of slow calls that opens the breaker."`
	BreakerSlowCall       time.Duration `default:"500ms" help:"A call that takes longer is slow."`
	BreakerOpen           time.Duration `default:"5s" help:"First open time; it doubles after each failed probe."`
	BreakerOpenMax        time.Duration `default:"60s" help:"Longest open time."`
	BreakerProbes         int           `default:"5" help:"Good calls that close a half-open breaker."`

	SettleWindow time.Duration   `default:"30s" help:"How long after it was sent a wallet call may still take effect."`
	StaleAfter   time.Duration   `default:"10s" help:"How long past its deadline a PENDING payment is taken for crashed."`
	SweepEvery   time.Duration   `default:"5s" help:"Period of the stale sweeper."`
	PollEvery    time.Duration   `default:"500ms" help:"Sleep of the workers and the relay when nothing is due."`
	ClaimBatch   int             `default:"256" help:"Most work items in one claim; free permits bound it too."`
	ClaimLease   time.Duration   `default:"60s" help:"How long a claimed item is left to its worker."`
	BackoffBase  time.Duration   `default:"1s" help:"The wait after n attempts is random, up to this times 2^n."`
	BackoffMax   time.Duration   `default:"5m" help:"Ceiling of that wait."`
	MaxAttempts  int             `default:"12" help:"Attempts after which an item is DEAD."`
	ReviveEvery  time.Duration   `default:"5m" help:"Period at which the reconciler revives DEAD items."`
	AuditAfter   []time.Duration `default:"5m,1h,24h" help:"When to look again at a payment closed on absence."`
	HoldTTL      time.Duration   `name:"hold-ttl" default:"1h" help:"Life asked for each hold, in whole seconds."`
	ReapEvery    time.Duration   `default:"1m" help:"Period of the hold reaper."`

	SwitchesEvery   time.Duration `default:"2s" help:"Period at which the switches are read; under 5s, after which they count as stale."`
	StandinKnownFor time.Duration `default:"720h" help:"How long a wallet approval qualifies an account for stand-in."`
	EventRetention  time.Duration `default:"168h" help:"How long delivered events of settled payments are kept."`

	DatabasePool    int           `default:"8" help:"Most connections to PostgreSQL."`
	DatabaseAcquire time.Duration `default:"250ms" help:"Longest wait for a connection."`
	DrainGrace      time.Duration `default:"0s" help:"After SIGTERM, how long to keep serving while /readyz fails."`
	LogLevel        string        `default:"info" enum:"debug,info,warn,error" help:"Least severe level logged: debug, info, warn or error."`
}

// SwitchesMaxAge is the promise behind the kill switch: routing switches older
// than this mean direct debit.
const SwitchesMaxAge = 5 * time.Second
