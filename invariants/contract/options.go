package contract

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The defaults of Options. The settle window, the TTL and the timeout are the service's.
const (
	DefaultSettleWindow = 30 * time.Second
	DefaultHoldTTL      = time.Hour
	DefaultCallTimeout  = 800 * time.Millisecond
	DefaultExpiryGrace  = 10 * time.Second
	DefaultBudget       = 1_000_000
	DefaultRate         = 200
	DefaultRounds       = 2
)

// The limits of the API.
const (
	maxAmount    = 999_999_999_999
	maxNameBytes = 255 // of a reference, key or id
	maxTTL       = 365 * 24 * time.Hour
)

// The limits of Options.
const (
	minFunds    = 1000 // minor units
	maxAccounts = 64
	maxRounds   = 1000
	maxWait     = time.Hour
	maxAge      = 7 * 24 * time.Hour
)

var accountNo = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Options say which wallet to use, and how much load to put on it. Only URL and Accounts are
// required; a zero value means the default.
type Options struct {
	URL      string
	Accounts []string // nobody else may use them during the run
	Currency string   // default: whatever each account holds

	Budget       int64   // the most that may be available on an account, since a run may spend it all
	Rate         float64 // requests a second
	SettleWindow time.Duration
	RestoreDir   string // where to keep the restore file; default: keep none

	Header    http.Header       // sent with every request, and never shown
	RootCAs   *x509.CertPool    // default: the system's
	Transport http.RoundTripper // replaces RootCAs, and may add credentials; it must never repeat a request

	// The rest is for Check alone.

	Only        []string      // default: all of Names
	HoldTTL     time.Duration // what the service asks for
	CallTimeout time.Duration // how long the service waits for a debit or hold
	ExpiryGrace time.Duration // how long after its TTL a hold may still be HELD
	Age         time.Duration // how long promises are left alone; default: a little over two settle windows
	Rounds      int           // of each race, and of generated cases
	Seed        uint64
	Progress    func(done, total int) // called after each case, never concurrently

	// Without its fixture, a clause is reported as not tested.

	BlockedAccount       string // an account that is blocked
	UnknownAccount       string // a number that the wallet does not know
	OtherCurrencyAccount string // used like those in Accounts, and exempt from Currency
	SetBlocked           func(ctx context.Context, account string, blocked bool) error
}

func (o Options) withDefaults() Options {
	o.SettleWindow = cmp.Or(o.SettleWindow, DefaultSettleWindow)
	o.HoldTTL = cmp.Or(o.HoldTTL, DefaultHoldTTL)
	o.CallTimeout = cmp.Or(o.CallTimeout, DefaultCallTimeout)
	o.ExpiryGrace = cmp.Or(o.ExpiryGrace, DefaultExpiryGrace)
	o.Age = cmp.Or(o.Age, 2*o.SettleWindow+3*time.Second)
	o.Budget = cmp.Or(o.Budget, DefaultBudget)
	o.Rate = cmp.Or(o.Rate, DefaultRate)
	o.Rounds = cmp.Or(o.Rounds, DefaultRounds)
	o.Accounts = normalise(o.Accounts, strings.Clone)
	o.Currency = strings.ToUpper(strings.TrimSpace(o.Currency))
	o.Only = normalise(o.Only, strings.ToUpper)
	if len(o.Only) == 0 {
		o.Only = Names
	}
	for _, fixture := range []*string{&o.BlockedAccount, &o.UnknownAccount, &o.OtherCurrencyAccount} {
		*fixture = strings.TrimSpace(*fixture)
	}
	return o
}

// normalise trims each name and passes it through spell. It drops blanks and repeats.
func normalise(names []string, spell func(string) string) (kept []string) {
	for _, name := range names {
		name = spell(strings.TrimSpace(name))
		if name != "" && !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

// spendable lists the accounts whose money a run may spend.
func (o Options) spendable() []string {
	return normalise(append(slices.Clone(o.Accounts), o.OtherCurrencyAccount), strings.Clone)
}

func (o Options) validate() error {
	for _, name := range o.Only {
		if !slices.Contains(Names, name) {
			return fmt.Errorf("unknown contract %q: use some of %s", name, strings.Join(Names, ", "))
		}
	}
	named := o.spendable()
	for _, fixture := range []string{o.BlockedAccount, o.UnknownAccount} {
		if slices.Contains(named, fixture) {
			return fmt.Errorf("account %s is named for two purposes", fixture)
		} else if fixture != "" {
			named = append(named, fixture)
		}
	}
	for _, no := range named {
		if !accountNo.MatchString(no) {
			return fmt.Errorf("account %q: a number is 1-64 of A-Z a-z 0-9 . _ -, starting with a letter or digit", no)
		}
	}
	switch {
	case len(o.Accounts) < 1 || len(o.Accounts) > maxAccounts:
		return fmt.Errorf("name from 1 to %d test accounts", maxAccounts)
	case o.SettleWindow < 0 || o.SettleWindow > maxWait || o.ExpiryGrace < 0 || o.ExpiryGrace > maxWait:
		return fmt.Errorf("the settle window and the expiry grace must be positive, and %s at most", maxWait)
	case o.Age <= o.SettleWindow || o.Age > maxAge:
		return fmt.Errorf("the age must be more than the settle window of %s, and %s at most", o.SettleWindow, maxAge)
	case o.HoldTTL < time.Second || o.HoldTTL > maxTTL || o.HoldTTL%time.Second != 0:
		return errors.New("the hold TTL must be whole seconds, from 1 second to a year")
	case o.CallTimeout < 0:
		return errors.New("the call timeout must be positive")
	case o.Budget < minFunds || o.Budget > maxAmount:
		return fmt.Errorf("the budget must be from %d to %d", minFunds, int64(maxAmount))
	case !(o.Rate >= 1):
		return errors.New("the rate must be at least 1 request a second")
	case o.Rounds < 1 || o.Rounds > maxRounds:
		return fmt.Errorf("rounds must be from 1 to %d", maxRounds)
	}
	return nil
}
