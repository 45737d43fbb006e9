// Package contract checks a wallet against what the service assumes of it,
// through its HTTP API alone. It also lends the wallet's accounts to other
// runs, under the same safeguards: see Sandbox.
//
// The H contracts are about holds (API v2), and the V contracts about debits,
// credits and lookups (API v1). A4 says that a request takes effect within the
// settle window or not at all. WIRE is about the form of replies, and TIME
// about how long they take.
//
// A case is a script of requests, some of them concurrent. A trial plays a
// script once on one account, and then restores the account's funds. One model
// of an account says what each reply must be and which contract says so;
// porcupine looks for an order of the concurrent requests that the model
// accepts. If there is none, the trial has found a breach of that contract.
//
// An aged case has a later part, which is played after the other cases. Until
// then, its promises are on the account's watch list, with every request that
// was refused or left unanswered. Whenever the funds do not add up, an audit
// looks there for the cause.
package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"safeledger/invariants/verdict"
)

// The checks that are not about money.
const (
	wireCheck  = "WIRE"
	speedCheck = "TIME"
)

// Names lists the checks, in the order of the report.
var Names = []string{"H1", "H2", "H3", "H4", "H5", "V1", "V2", "V3", "V4", "V5", "V6", "A4", wireCheck, speedCheck}

// ErrSetup marks a run that could not start: bad options, an unreachable
// wallet, refused credentials or an unfit account.
var ErrSetup = errors.New("cannot use the wallet")

// run is one call of Check.
type run struct {
	Options
	sandbox  *Sandbox
	client   *client
	prefix   string       // the first four groups of every UUID, which make the run's references its own
	trials   atomic.Int64 // how many have been started
	hasHolds bool         // whether the wallet has v2
	board    *scoreboard

	otherUsers   atomic.Bool // Someone else seems to be using the accounts.
	strangerSeen atomic.Bool // Funds have moved while we sent nothing.
	fundsStick   atomic.Bool // The wallet has kept funds held after their hold ended.

	lookers  sync.WaitGroup  // the lookups that wait for their moment
	watching context.Context // ends when those are no longer wanted
}

// Check returns one verdict for each check asked for. It adds WIRE, asked for or not, if the
// service could not have read a reply.
//
// With an ErrSetup there are no checks. Any other error comes with the checks
// so far, and says that the run was cut short or that an account is not as it
// was found. When ctx ends, Check gives back what it took before it returns.
func Check(ctx context.Context, o Options) ([]verdict.Check, error) {
	listed, err := listedReplies()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetup, err)
	}
	sandbox, err := Borrow(ctx, o)
	if refund, ok := errors.AsType[*refundError](err); ok {
		board := newScoreboard(append(slices.Clone(o.withDefaults().Only), "V6"), nil)
		board.record(&breach{contract: "V6", message: refund.message, evidence: refund.evidence})
		return board.checks(strings.Clone), nil
	} else if err != nil {
		return nil, err
	}
	o = sandbox.options
	r := &run{
		Options: o, sandbox: sandbox, client: sandbox.client, board: newScoreboard(o.Only, o.Progress),
		prefix: "c" + uuid.Must(uuid.NewV7()).String()[1:23],
	}
	r.hasHolds = r.findsHolds(ctx)
	wire, times := &wireFormat{listed: listed}, &speed{saleTimeout: o.CallTimeout, took: map[op][]time.Duration{}}
	r.client.observe = func(x exchange, header http.Header, body []byte) {
		wire.observe(x, header, body)
		times.observe(x)
	}
	err = r.runCases(ctx)
	var watch time.Duration
	if r.board.broken("V4") || r.board.broken("A4") { // Requests that seemed over may yet take effect.
		watch = o.SettleWindow
	}
	if err = errors.Join(err, r.board.unaskedError(), sandbox.restoreAndWatch(ctx, watch)); err != nil {
		err = errors.New(r.client.redact(err.Error()))
	}
	if r.board.scores[wireCheck] == nil && wire.stopsTheService() {
		r.board.scores[wireCheck] = &score{}
	}
	if s := r.board.scores[wireCheck]; s != nil {
		s.note, s.examined = "every reply fits the OpenAPI files", int(r.client.requests.Load())
		s.violations = append(s.violations, wire.violations()...)
	}
	if s := r.board.scores[speedCheck]; s != nil {
		s.note, s.violations = times.judge()
	}
	return r.board.checks(r.client.redact), err
}

// findsHolds reports whether the wallet has v2. A lookup alone would not tell, because a wallet
// may wrongly answer 404 to one that finds nothing.
func (r *run) findsHolds(ctx context.Context) bool {
	account := r.Accounts[0]
	q := request{op: findHold, account: account, reference: uuid.NewString()}
	missing := func(x exchange) bool {
		return slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, x.got.status)
	}
	if !missing(r.client.sendUntilClear(ctx, q)) {
		return true
	}
	q.op, q.key, q.currency, q.ttl = hold, "hold:"+q.reference, r.sandbox.Opening(account).Currency, time.Second
	x := r.client.sendUntilClear(ctx, q) // Its amount of 0 can hold nothing.
	r.sandbox.books.noteReply(exchange{request: q, got: refusal(invalidRequest)})
	return !missing(x)
}

// runCases gives every account its aged cases first, then shares out the other cases, fills the
// time that is left, and at last returns to the aged ones.
func (r *run) runCases(ctx context.Context) error {
	p := r.plan()
	working, stop := context.WithCancel(ctx)
	r.watching = working
	defer r.lookers.Wait()
	defer stop()
	accounts := r.sandbox.Accounts()
	err := r.sandbox.eachAccount(func(no string) error {
		opening := r.sandbox.Opening(no)
		a := &account{
			run: r, no: no, neighbour: accounts[(slices.Index(accounts, no)+1)%len(accounts)],
			signature: signatureFor(opening.Available), lastRead: opening, lastReadAt: time.Now(),
		}
		err := a.work(working, p)
		if errors.Is(err, context.Canceled) {
			err = nil
		} else if err != nil {
			stop()
		}
		if len(a.suspicions) > 0 {
			err = errors.Join(err, fmt.Errorf("account %s had %s, and is left with %s: someone else seems to be using it",
				no, opening, r.sandbox.books.account(no).target))
		}
		return err
	})
	if ctx.Err() != nil {
		err = errors.Join(errors.New("stopped early"), err)
	}
	return err
}
