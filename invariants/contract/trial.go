package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

const expiryPoll = 200 * time.Millisecond

// trial is one playing of a script on one account.
type trial struct {
	*run
	account string
	script  script
	id      string // starts each reference

	opening exchange   // the first reading of funds
	funds   outcome    // as last read
	log     []exchange // after the opening
	stages  int        // how many have been sent, readings of funds included
	reached int        // how many of the script's stages have been started
	suspect string     // the contract to blame if the next reading of funds is wrong

	examined int
	note     string
	breach   *breach
	focus    string // the one reference that the evidence is about, if any
	evidence string
	problem  error // why the trial gave no verdict
	gap      gap   // what restore could not account for
}

func (r *run) newTrial(account string, s script) *trial {
	return &trial{run: r, account: account, script: s, suspect: s.contract, id: fmt.Sprintf("%s-%d-", r.prefix, r.trials.Add(1))}
}

// playAndRestore plays a script once, and then restores the account's funds. An error means
// that the account could not be used or could not be restored.
func (r *run) playAndRestore(ctx context.Context, account string, s script) (*trial, error) {
	t := r.newTrial(account, s)
	if err := t.readOpening(ctx); err != nil {
		return t, err
	}
	if s.kind == cutOff {
		t.problem = t.timeLandings(ctx)
	} else {
		t.problem = t.play(ctx)
	}
	if t.breach != nil {
		t.evidence = t.transcript(t.readAccount(ctx))
	}
	return t, t.restore(ctx)
}

func (t *trial) readAccount(ctx context.Context) exchange {
	return t.client.sendUntilClear(ctx, request{op: readFunds, account: t.account})
}

func (t *trial) readOpening(ctx context.Context) error {
	t.opening = t.readAccount(ctx)
	if t.opening.unclear() {
		return errors.New(t.opening.problem + t.opening.schemaError)
	}
	t.funds = t.opening.got
	if t.funds.available < minFunds || t.funds.available > 2*t.Budget {
		return fmt.Errorf("account %s now has %s, which is too little to test with or far over the budget", t.account, t.funds.funds())
	}
	return nil
}

// tenth is a little under a tenth of the funds, and no round number, so that
// our own movements can be told from other people's.
func (t *trial) tenth() int64 { return (t.opening.got.available/10 - 7) | 1 }

// play sends the script's stages, and reads the funds after each one that may have moved them.
// It stops at the first breach.
func (t *trial) play(ctx context.Context) (err error) {
	for _, lanes := range t.script.stages {
		t.reached++
		switch first := lanes[0][0]; first.op {
		case pause:
			err = sleep(ctx, time.Until(t.latestPost().Add(first.duration)))
		case expiry:
			err = t.awaitExpiry(ctx, first.name)
		default:
			err = t.perform(ctx, lanes)
			if len(lanes) == 1 && t.request(first).method() == http.MethodGet && err == nil && t.breach == nil {
				continue
			}
		}
		if err == nil && t.breach == nil {
			err = t.perform(ctx, stage{{{op: readFunds}}})
		}
		if err != nil || t.breach != nil {
			return err
		}
	}
	return nil
}

// perform sends one stage and judges it.
func (t *trial) perform(ctx context.Context, lanes stage) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	latest := t.sendTogether(ctx, lanes)
	t.log = append(t.log, latest...)
	for _, x := range latest {
		if x.problem != "" {
			return errors.New(x.problem)
		}
		if x.op == readFunds && !x.racing {
			t.funds = x.got
		}
	}
	if len(latest) > 0 {
		t.examined += len(latest)
		t.breach = t.judge(latest)
	}
	return nil
}

func (t *trial) sendTogether(ctx context.Context, lanes stage) []exchange {
	t.stages++
	t.client.waitForRate(len(lanes))
	results := make([][]exchange, len(lanes))
	start := make(chan struct{})
	var all sync.WaitGroup
	for i, lane := range lanes {
		all.Go(func() {
			<-start
			for n, s := range lane {
				q := t.request(s)
				if q.holdID == "" && (q.op == capture || q.op == release || q.op == readHold) {
					continue // its hold was refused, or shrunk away
				}
				t.client.waitForRate(min(n, 1)) // A lane's first request was counted above.
				results[i] = append(results[i], t.client.send(ctx, q))
			}
		})
	}
	close(start)
	all.Wait()
	latest := slices.Concat(results...)
	slices.SortFunc(latest, func(a, b exchange) int { return a.sent.Compare(b.sent) })
	for i := range latest {
		latest[i].stage = t.stages
		latest[i].racing = len(latest) > 1
	}
	return latest
}

// request binds a step to this trial's account, references and funds.
func (t *trial) request(s step) request {
	q := request{op: s.op, account: t.account, reference: t.id + s.name, currency: t.opening.got.currency, ttl: s.duration}
	q.amount = t.amount(s.size)
	if s.foreign {
		q.currency = otherCurrency(q.currency)
	}
	if s.op == hold || s.op == capture || s.op == release {
		q.key = fmt.Sprintf("%s%s-%s%s", t.id, cmp.Or(s.keyName, s.name), s.op, s.key)
	}
	if placed := t.placed(s.name); placed != nil && !q.creates() {
		q.holdID, q.amount = placed.got.id, placed.amount
	}
	return q
}

// amount turns a size into minor units, and is never less than 1.
func (t *trial) amount(s size) int64 {
	switch s {
	case everything:
		return max(1, t.funds.available)
	case tooMuch:
		return max(1, t.funds.available+1)
	case oneUnit:
		return 1
	}
	return max(1, int64(s)*t.tenth())
}

func otherCurrency(currency string) string {
	if currency == "USD" {
		return "EUR"
	}
	return "USD"
}

// placed returns the exchange that placed the named hold, or nil.
func (t *trial) placed(name string) *exchange {
	for i, x := range t.log {
		if x.op == hold && x.reference == t.id+name && x.got.status == http.StatusCreated {
			return &t.log[i]
		}
	}
	return nil
}

func (t *trial) latestPost() (sent time.Time) {
	for _, x := range t.log {
		if x.method() == http.MethodPost {
			sent = x.sent
		}
	}
	return sent
}

func (t *trial) awaitExpiry(ctx context.Context, name string) error {
	placed := t.placed(name)
	if placed == nil {
		return nil
	}
	due := placed.answered.Add(placed.ttl)
	for wait := time.Until(due); ; wait = expiryPoll {
		if err := cmp.Or(sleep(ctx, wait), t.perform(ctx, stage{{do(readHold, name)}})); err != nil || t.breach != nil {
			return err
		}
		t.suspect = "H4"
		if x := t.log[len(t.log)-1]; x.got.state != held {
			return nil
		} else if x.sent.Sub(due) > t.ExpiryGrace {
			t.breach = &breach{"H4", fmt.Sprintf("a hold is still HELD %s after its ttlSeconds; if the wallet expires holds later than that, raise --expiry-grace", t.ExpiryGrace)}
			return nil
		}
	}
}
