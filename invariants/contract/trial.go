package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const expiryPoll = 200 * time.Millisecond

// trial is one playing of a script on one account.
type trial struct {
	*account
	script               script
	number, sharedNumber int64          // They make its references its own.
	names                map[string]int // numbers each name of a reference or key

	started   time.Time
	opening   Funds      // when it started, or when it was resumed
	funds     Funds      // as last read
	log       []exchange // of the script's requests
	cleanup   []exchange // of the requests that ended its holds afterwards
	transfers []exchange // of the requests that gave the balance back
	placed    map[string]*placement
	stages    int // how many have been sent, readings of funds included
	reached   int // how many of the script's stages have been started

	checkpoint model      // the account after all answers but the unsettled ones
	unsettled  []exchange // the answers since a hold may have expired, which leaves their order open
	suspect    string     // the contract to blame if the next reading of funds is wrong

	pausedAt time.Time     // when its first part ended
	watched  time.Duration // how long it was left alone before its later part
	carried  gap           // what the first part's replies explain, which opening already includes

	examined    int
	breach      *breach
	problem     error // why the trial gave no verdict
	inDoubt     bool  // A request was left unanswered on purpose, so the funds are unknown.
	disturbed   bool  // Something that an earlier case set off has moved the funds.
	gapStreak   int   // how many playings of the case just before this one were unexplained
	unexplained bool  // The funds moved in a way that a stranger could have caused.
}

func (a *account) newTrial(s script) *trial {
	s.base = cmp.Or(s.base, a.lastRead.Available)
	t := &trial{
		account: a, script: s, number: a.trials.Add(1), names: map[string]int{}, placed: map[string]*placement{},
		started: time.Now(), opening: a.lastRead, funds: a.lastRead, suspect: s.contract,
		checkpoint: model{
			Funds: a.lastRead, account: a.no, facts: map[subject]*outcome{},
			fixtures: fixtures{a.UnknownAccount, a.BlockedAccount, a.sandbox.Opening(a.BlockedAccount)},
		},
	}
	if slices.ContainsFunc(s.steps(), func(s step) bool { return s.spelling == shared }) {
		const firstSharedNumber = 1 << 32
		a.sharedTrials++
		t.sharedNumber = firstSharedNumber + a.sharedTrials
	}
	return t
}

func (t *trial) passed() bool {
	return t.breach == nil && t.problem == nil && !t.unexplained
}

// playAndSettle plays the stages, and then puts the account back. An error means that it could not.
func (t *trial) playAndSettle(ctx context.Context, stages []stage) error {
	t.problem = t.play(ctx, stages)
	if t.breach != nil {
		after, err := t.sandbox.ReadFunds(ctx, t.no)
		t.breach.evidence = t.transcript(t.log, t.breach.focus, after, err)
	}
	err := t.settle(ctx)
	if err != nil {
		t.problem = cmp.Or(t.problem, err)
		if t.breach != nil && !t.breach.certain {
			t.breach = nil // Only the closing funds could tell it from someone else's use of the account.
		}
	}
	return err
}

// play sends stages, and reads the funds after each one that may have moved them. It stops at the first breach.
func (t *trial) play(ctx context.Context, stages []stage) (err error) {
	for _, lanes := range stages {
		t.reached++
		moves := slices.ContainsFunc(slices.Concat(lanes...), func(s step) bool { return s.op.moves() })
		switch first := lanes[0][0]; first.op {
		case pause:
			err = sleep(ctx, time.Until(t.latestPost().Add(first.duration)))
		case expiry:
			err, moves = t.awaitExpiry(ctx, first), true
		case block, unblock:
			err = t.setBlocked(ctx, first.op == block)
		default:
			err = t.perform(ctx, lanes)
		}
		if moves && err == nil && t.breach == nil && !t.inDoubt {
			err = t.perform(ctx, stage{{{op: readFunds}}})
		}
		if err != nil || t.breach != nil || t.inDoubt {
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
	latest, unanswered := t.sendTogether(ctx, lanes)
	t.log = append(t.log, latest...)
	t.notePlacements(latest)
	if unanswered != nil {
		return t.diagnose(ctx, *unanswered)
	}
	for _, x := range latest {
		if x.op == readFunds && x.account == t.no && !x.racing && !x.unclear() {
			t.funds = x.got.funds()
		}
	}
	err := t.judge(latest)
	if t.breach != nil && slices.ContainsFunc(t.log, func(x exchange) bool { return x.unsure && x.got.code == insufficientFunds }) {
		t.breach, err = nil, errors.New("a request was refused while an unanswered copy of it could still take effect")
	}
	return err
}

func (t *trial) setBlocked(ctx context.Context, on bool) error {
	t.checkpoint.blocked = on
	if !on {
		return t.sandbox.unblock(ctx, t.no)
	}
	if err := t.sandbox.books.note(entry{Event: blocked, Account: t.no}); err != nil {
		return err
	}
	return t.SetBlocked(ctx, t.no, true)
}

func (t *trial) latestPost() (answered time.Time) {
	for _, x := range t.log {
		if x.op.method() == http.MethodPost && x.answered.After(answered) {
			answered = x.answered
		}
	}
	return answered
}

// awaitExpiry waits for a hold's TTL, and then reads it until it has ended. The judge stops
// that if it lasts for longer than the grace.
func (t *trial) awaitExpiry(ctx context.Context, s step) error {
	p := t.placed[t.reference(s.name, s.spelling)]
	if p == nil {
		return nil
	}
	s.op = readHold
	for wait := time.Until(p.answered.Add(p.ttl)); ; wait = expiryPoll {
		if err := cmp.Or(sleep(ctx, wait), t.perform(ctx, stage{{s}})); err != nil || t.breach != nil {
			return err
		}
		if t.suspect = "H4"; t.log[len(t.log)-1].got.state != held {
			return nil
		}
	}
}

// diagnose decides whether a request that is never answered shows an outage or a breach. It is a
// breach if the wallet goes on failing that one request while it answers fresh debits, because
// the service would repeat it for ever.
func (t *trial) diagnose(ctx context.Context, x exchange) error {
	const rounds, interval = 10, 400 * time.Millisecond
	outage := errors.New(x.whyUnclear())
	contract := t.checkpoint.rule(x.request, outcome{}).contract
	if x.got == refusal(unavailable) && !x.unsure && contract != "" && t.script.contract == "V4" {
		contract = "V4"
	}
	if x.unreadable != "" || x.credentialsRefused() || contract == "" || t.board.failed(contract) || x.got.status == http.StatusTooManyRequests {
		return outage
	}
	first := x.sent
	for round := 0; round < rounds && (round < 2 || time.Since(first) < 2*replyTimeout); round++ {
		if err := sleep(ctx, interval); err != nil {
			return err
		}
		control := t.ask(ctx, step{}, t.bind(pay(fmt.Sprint("control", round), thousandths(0))), false)
		t.client.pacer.wait(1)
		x = t.client.send(ctx, x.request)
		if t.log = append(append(t.log, control...), x); !control[len(control)-1].isAnswer() || x.isAnswer() {
			t.notePlacements([]exchange{x})
			return outage
		}
	}
	t.breach = &breach{contract: contract, certain: true, final: true, focus: x.reference,
		message: fmt.Sprintf("%s keeps getting %s, while the wallet answers other requests; the service would never get an answer", x.call(), x.reply)}
	return nil
}
