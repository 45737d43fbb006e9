// Package contract checks a wallet against contracts H1-H5, V1-V6 and A4,
// through its HTTP API alone.
//
// The H contracts are about holds (API v2), and the V contracts about debits,
// credits and lookups (API v1). A4 says that a request takes effect within the
// settle window or not at all.
//
// A case is a script of requests, some of them concurrent. A trial plays a
// script once on one account, and then restores the account's funds. One model
// of an account says what each reply must be and which contract says so;
// porcupine looks for an order of the concurrent requests that the model
// accepts. If there is none, the trial has found a breach of that contract.
package contract

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/invariants/verdict"
)

// Names lists the contracts, in the order of the report.
var Names = []string{"H1", "H2", "H3", "H4", "H5", "V1", "V2", "V3", "V4", "V5", "V6", "A4"}

// The defaults of Options.
const (
	DefaultSettleWindow = 30 * time.Second
	DefaultExpiryGrace  = 10 * time.Second
	DefaultBudget       = 1_000_000
	DefaultRate         = 200
	DefaultRounds       = 2
)

// ErrSetup marks a run that could not start: bad options, an unreachable
// wallet, refused credentials or an unfit account.
var ErrSetup = errors.New("cannot check the wallet")

// Options say which wallet to check, and how much load to put on it. Only URL and Accounts are
// required; a zero value means the default.
type Options struct {
	URL      string
	Accounts []string // nobody else may use them during the run
	Currency string   // default: whatever each account holds
	Only     []string // default: all of Names

	SettleWindow time.Duration
	ExpiryGrace  time.Duration // how long after its TTL a hold may still be HELD
	Budget       int64         // the most that may be available on an account, since cases spend it all
	Rate         float64       // requests a second
	Rounds       int           // of each race, and of generated cases
	Seed         uint64

	Header   http.Header           // sent with every request, and never shown
	RootCAs  *x509.CertPool        // default: the system's
	Progress func(done, total int) // called after each case, never concurrently
}

// run is one call of Check.
type run struct {
	Options
	client   *client
	prefix   string       // makes this run's references its own
	trials   atomic.Int64 // how many have been started; it numbers their references
	hasHolds bool         // whether the wallet has v2
	board    *scoreboard
	// otherUsers is set once someone else seems to be using the accounts.
	otherUsers atomic.Bool
	// refusals are the debits that were refused for lack of funds, by account and then by
	// reference. Only an account's own worker touches that account's map.
	refusals map[string]map[string]exchange
}

// Check returns one verdict for each contract asked for.
//
// With an ErrSetup there are no checks. Any other error comes with the checks
// so far, and says that the run was cut short or that an account is not as it
// was found. When ctx ends, Check gives back what it took before it returns.
func Check(ctx context.Context, o Options) ([]verdict.Check, error) {
	r, err := newRun(o)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetup, err)
	}
	defer r.client.http.CloseIdleConnections()
	opening, err := r.preflight(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", ErrSetup, r.client.redact(err.Error()))
	}
	err = r.runCases(ctx, r.plan())
	err = errors.Join(err, r.compareWithOpening(ctx, opening))
	if err != nil {
		err = errors.New(r.client.redact(err.Error()))
	}
	return r.board.checks(r.client.redact), err
}

func newRun(o Options) (*run, error) {
	o.SettleWindow = cmp.Or(o.SettleWindow, DefaultSettleWindow)
	o.ExpiryGrace = cmp.Or(o.ExpiryGrace, DefaultExpiryGrace)
	o.Budget = cmp.Or(o.Budget, DefaultBudget)
	o.Rate = cmp.Or(o.Rate, DefaultRate)
	o.Rounds = cmp.Or(o.Rounds, DefaultRounds)
	o.Accounts = normalise(o.Accounts, strings.Clone)
	o.Only = normalise(o.Only, strings.ToUpper)
	o.Currency = strings.ToUpper(o.Currency)
	if len(o.Only) == 0 {
		o.Only = Names
	}
	if err := o.validate(); err != nil {
		return nil, err
	}
	c, err := newClient(o)
	r := &run{
		Options: o, client: c, prefix: "contract-" + strings.ToLower(rand.Text()[:10]),
		board: newScoreboard(o.Only), refusals: map[string]map[string]exchange{},
	}
	for _, account := range o.Accounts {
		r.refusals[account] = map[string]exchange{}
	}
	return r, err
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

// plan lists the cases to run. The A4 case comes first, because it mostly waits. The others go
// from the simplest kind to the most complex, so that a simple defect is found by a simple
// case.
func (r *run) plan() (cases []script) {
	all := slices.Concat([]script{{contract: "A4", kind: cutOff}}, directedCases(), sequences(r.Seed, r.Rounds))
	for range r.Rounds {
		all = append(all, races()...)
	}
	for _, s := range append(all, concurrentHistories(r.Seed, r.Rounds)...) {
		switch {
		case !slices.Contains(r.Only, s.contract):
		case s.contract[0] == 'H' && !r.hasHolds:
			r.board.markUntested(s.contract, "the wallet has no v2 API")
		default:
			r.board.expect(s.contract)
			cases = append(cases, s)
		}
	}
	return cases
}

// runCases gives each account one case at a time, so that every change in its
// funds has one explanation.
func (r *run) runCases(ctx context.Context, cases []script) error {
	queue := make(chan script, len(cases))
	for _, s := range cases {
		queue <- s
	}
	close(queue)
	var progress sync.Mutex
	done := 0
	workers, ctx := errgroup.WithContext(ctx)
	failures := make([]error, len(r.Accounts))
	for i, account := range r.Accounts {
		workers.Go(func() error {
			for s := range queue {
				failures[i] = r.runCase(ctx, account, s)
				if failures[i] != nil || ctx.Err() != nil {
					return cmp.Or(failures[i], ctx.Err())
				}
				progress.Lock()
				done++
				if r.Progress != nil {
					r.Progress(done, len(cases))
				}
				progress.Unlock()
			}
			return nil
		})
	}
	first := workers.Wait()
	if errors.Is(first, context.Canceled) {
		first = errors.New("stopped early; what the cases took has been given back")
	}
	return cmp.Or(errors.Join(failures...), first)
}
