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

	opening exchange
	funds   outcome    // as last read
	log     []exchange // after the opening
	stages  int        // sent so far, readings included
	reached int        // of the script's stages
	suspect string     // the contract that the next reading of funds speaks of

	examined int
	note     string
	breach   *breach
	focus    string // the one reference that the evidence is about, if any
	evidence string
	trouble  error // why it says nothing
	gap      gap   // what restore could not account for
}

func (r *run) newTrial(account string, s script) *trial {
	return &trial{run: r, account: account, script: s, suspect: s.contract, id: fmt.Sprintf("%s-%d-", r.prefix, r.trials.Add(1))}
}

// try plays a script, and then puts the account back. An error means that it could not.
func (r *run) try(ctx context.Context, account string, s script) (*trial, error) {
	t := r.newTrial(account, s)
	if err := t.open(ctx); err != nil {
		return t, err
	}
	if s.kind == cutOff {
		t.trouble = t.timeLandings(ctx)
	} else {
		t.trouble = t.play(ctx)
	}
	if t.breach != nil {
		t.evidence = t.transcript(t.read(ctx))
	}
	return t, t.restore(ctx)
}

func (t *trial) read(ctx context.Context) exchange {
	return t.client.insist(ctx, request{op: readFunds, account: t.account})
}

func (t *trial) open(ctx context.Context) error {
	if t.opening = t.read(ctx); t.opening.unclear() {
		return errors.New(t.opening.trouble + t.opening.flaw)
	}
	t.funds = t.opening.got
	if t.funds.available < leastFunds || t.funds.available > 2*t.Budget {
		return fmt.Errorf("account %s now has %s, which is too little to test with or far over the budget", t.account, t.funds.funds())
	}
	return nil
}

// tenth is a little under a tenth of the funds, and no round number, so that
// our own movements can be told from other people's.
func (t *trial) tenth() int64 { return (t.opening.got.available/10 - 7) | 1 }

func (t *trial) play(ctx context.Context) (err error) {
	for _, lanes := range t.script.stages {
		t.reached++
		switch first := lanes[0][0]; first.op {
		case pause:
			err = sleep(ctx, time.Until(t.latestPost().Add(first.span)))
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
		if x.trouble != "" {
			return errors.New(x.trouble)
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
	t.client.admit(len(lanes))
	results, start := make([][]exchange, len(lanes)), make(chan struct{})
	var all sync.WaitGroup
	for i, lane := range lanes {
		all.Go(func() {
			<-start
			for n, s := range lane {
				q := t.request(s)
				if q.holdID == "" && (q.op == capture || q.op == release || q.op == readHold) {
					continue // its hold was refused, or shrunk away
				}
				t.client.admit(min(n, 1))
				results[i] = append(results[i], t.client.send(ctx, q))
			}
		})
	}
	close(start)
	all.Wait()
	latest := slices.Concat(results...)
	slices.SortFunc(latest, func(a, b exchange) int { return a.sent.Compare(b.sent) })
	for i := range latest {
		latest[i].stage, latest[i].racing = t.stages, len(latest) > 1
	}
	return latest
}

// request binds a step to this trial's account, references and funds.
func (t *trial) request(s step) request {
	q := request{op: s.op, account: t.account, reference: t.id + s.name, currency: t.opening.got.currency, ttl: s.span}
	q.amount = max(1, cmp.Or(map[size]int64{everything: t.funds.available, tooMuch: t.funds.available + 1}[s.size], int64(s.size)*t.tenth()))
	if s.foreign {
		q.currency = map[bool]string{true: "EUR", false: "USD"}[q.currency == "USD"]
	}
	if s.op == hold || s.op == capture || s.op == release {
		q.key = fmt.Sprintf("%s%s-%s%s", t.id, cmp.Or(s.keyName, s.name), s.op, s.key)
	}
	if placed := t.placed(s.name); placed != nil && !q.opens() {
		q.holdID, q.amount = placed.got.id, placed.amount
	}
	return q
}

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
