package contract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// maxAuditLookups bounds the search for the cause of one difference.
	maxAuditLookups = 100
	// lookSlack is how late the lookup at the end of a settle window may be, and still stand for that moment.
	lookSlack = 2 * time.Second
)

// promise is what the wallet has said will not change while other cases use the account.
type promise int

const (
	staysRefused promise = iota // A refused request never takes effect.
	landsInTime                 // An unanswered request takes effect within the settle window, or never.
	staysHeld                   // A hold lasts for its TTL.
)

// watched is one promise on an account's watch list.
type watched struct {
	promise
	exchange
	trial    *trial
	earliest time.Time // when a hold may expire
	seen     int64     // how much of a credit has been put down to it

	mu        sync.Mutex
	unchanged *exchange // the last lookup that showed no change
	changed   *exchange // the first lookup that showed one
}

// watchRequests lists the requests that were refused or left unanswered, and never acknowledged.
func (t *trial) watchRequests(log []exchange) {
	acknowledged, open := map[subject]bool{}, map[subject]exchange{}
	for _, x := range log {
		switch what := (subject{x.op, x.reference}); {
		case x.op.moves() && !x.op.creates() && t.script.kind == aged && t.inDoubt && x.mayHaveMoved():
			open[what] = x // Other cases end their holds at once, which leaves nothing to land.
		case !x.op.creates() || x.account != t.no || x.amount < 0 || len(x.reference) > maxNameBytes:
		case x.acknowledged() || x.got.id != "":
			acknowledged[what] = true
		case x.mayHaveMoved() || !open[what].mayHaveMoved():
			open[what] = x
		}
	}
	for what, x := range open {
		if acknowledged[what] {
			continue
		}
		w := &watched{promise: staysRefused, exchange: x, trial: t}
		if x.mayHaveMoved() {
			w.promise = landsInTime
			t.lookLater(w, x.sent.Add(t.SettleWindow+time.Millisecond))
		}
		t.watchList = append(t.watchList, w)
	}
}

// watchHolds lists the holds that an aged case leaves live.
func (t *trial) watchHolds() {
	for _, h := range t.liveHolds() {
		if p := t.placed[h.reference]; p != nil && !t.inDoubt {
			w := &watched{promise: staysHeld, exchange: p.exchange, trial: t, earliest: p.earliest}
			t.lookLater(w, p.earliest.Add(-time.Second))
			t.watchList, t.lapsing = append(t.watchList, w), append(t.lapsing, p)
		}
	}
}

// lookLater looks at a promise at the moment that divides keeping it from breaking it. A lookup
// moves nothing, so it can run beside whichever case then has the account.
func (a *account) lookLater(w *watched, moment time.Time) {
	a.lookers.Go(func() {
		if sleep(a.watching, time.Until(moment)) == nil {
			a.look(a.watching, w)
		}
	})
}

// look asks the wallet about a promise, and reports whether the funds have been changed by it.
func (a *account) look(ctx context.Context, w *watched) (changed bool) {
	q, has := w.lookup()
	w.mu.Lock()
	changed = w.changed != nil
	w.mu.Unlock()
	if changed || !has {
		return changed
	}
	x := a.client.sendUntilClear(ctx, q)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case x.unclear() || w.changed != nil:
	case w.promise == staysHeld && x.got.state != held && x.answered.Before(w.earliest), w.promise != staysHeld && w.tookEffect(x):
		w.changed = &x
	case w.unchanged == nil || x.sent.After(w.unchanged.sent):
		w.unchanged = &x
	}
	return w.changed != nil
}

// due reports whether the promise is a hold that may have expired by now.
func (w *watched) due() bool { return w.promise == staysHeld && !time.Now().Before(w.earliest) }

// change is what the promise does to the funds when it ends or is broken.
func (w *watched) change() gap {
	if w.promise == staysHeld {
		return gap{held: -w.amount}
	}
	return w.effect()
}

// audit looks on the watch list for the causes of a difference in the funds. It reports whether it
// found any, and returns a breach if one of them is. With no difference, it looks at every
// promise except the refusals, which the unchanged funds vouch for.
func (t *trial) audit(ctx context.Context, g gap) (found bool, proof *breach) {
	everything, rose := g == gap{}, g.balance > 0
	rank := func(w *watched) int {
		return slices.Index([]bool{w.due(), w.promise == landsInTime, w.change() == g, w.promise == staysHeld, true}, true)
	}
	candidates := slices.Clone(t.watchList)
	slices.Reverse(candidates)
	slices.SortStableFunc(candidates, func(a, b *watched) int { return rank(a) - rank(b) })
	lookups := 0
	for _, w := range candidates {
		var changed bool
		switch {
		case !everything && g == gap{} || lookups == maxAuditLookups && w.promise == staysRefused:
		case w.due(): // It stays unread, so that a wallet which expires holds only when they are read is found out.
			changed = g.held <= -w.amount || w.hasChanged()
		case w.unansweredCredit(): // These come last.
		case w.op == credit:
			changed = g.balance == w.amount
		case w.promise == staysHeld && g.held >= 0, w.promise == staysRefused && everything:
			changed = w.hasChanged()
		default:
			lookups = min(lookups+1, maxAuditLookups)
			changed = t.look(ctx, w)
		}
		if changed {
			found, g = true, g.minus(w.change())
			proof = cmp.Or(proof, t.conclude(ctx, w))
			t.watchList = slices.DeleteFunc(t.watchList, func(other *watched) bool { return other == w })
		}
	}
	if g.balance > 0 {
		explained, late := t.auditCredits(ctx, g.balance, rose)
		found, proof = found || explained, cmp.Or(proof, late)
	}
	return found, proof
}

func (w *watched) unansweredCredit() bool { return w.op == credit && w.promise == landsInTime }

// auditCredits puts a rise in the balance down to the credits that got no answer. They have no lookup, so
// which of them has landed is never known. Each therefore stays a possible cause for its whole settle window,
// and counts as late only if none was in time. rose says that the reading itself showed a rise: otherwise
// the amount may only be that of a debit which landed after the reading.
func (t *trial) auditCredits(ctx context.Context, amount int64, rose bool) (found bool, proof *breach) {
	var inTime, overdue []*watched
	for _, w := range t.watchList {
		if w.unansweredCredit() && t.lastReadAt.Sub(w.sent) <= t.SettleWindow {
			inTime = append(inTime, w)
		} else if w.unansweredCredit() && w.seen < w.amount && rose {
			overdue = append(overdue, w)
		}
	}
	if len(inTime) > 0 {
		overdue = nil
	}
	for _, w := range slices.Concat(inTime, overdue) {
		if share := min(amount, w.amount-w.seen); share > 0 {
			amount, w.seen = amount-share, w.seen+share
			proof = cmp.Or(proof, t.conclude(ctx, w))
		}
	}
	return len(inTime)+len(overdue) > 0, proof
}

func (w *watched) hasChanged() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changed != nil
}

// conclude judges a promise that has changed the funds, and releases a hold that has turned up.
func (t *trial) conclude(ctx context.Context, w *watched) *breach {
	w.mu.Lock()
	proof, lastUnchanged, firstChanged := []exchange{w.exchange}, time.Time{}, time.Now()
	if w.op == credit { // It has no lookup, and so only the readings of funds time it.
		lastUnchanged = t.lastReadAt
	}
	if w.unchanged != nil {
		proof, lastUnchanged = append(proof, *w.unchanged), w.unchanged.sent
	}
	shown := w.changed
	if shown != nil {
		proof, firstChanged = append(proof, *shown), shown.answered
	}
	w.mu.Unlock()
	age := func(moment time.Time) time.Duration { return moment.Sub(w.sent).Round(time.Millisecond) }
	b := &breach{certain: true, final: true}
	switch {
	case w.promise == staysRefused:
		b.contract, b.message = "V4", fmt.Sprintf("a %s that was refused with %s has taken effect", w.op, w.describe(w.got))
	case w.promise == staysHeld && shown != nil:
		b.contract, b.message = "H4", fmt.Sprintf("a hold for %s was no longer HELD after %s", w.ttl, age(firstChanged))
	case w.promise == landsInTime && lastUnchanged.Sub(w.sent) > t.SettleWindow:
		b.contract, b.message = "A4", fmt.Sprintf("a %s that got no answer took effect between %s and %s after it was sent; the settle window is %s",
			w.op, age(lastUnchanged), age(firstChanged), t.SettleWindow)
	case w.promise == landsInTime:
		t.board.noteLanding(age(firstChanged), shown != nil && shown.sent.Sub(w.sent) > t.SettleWindow+lookSlack)
	}
	if b.contract != "" {
		after, err := t.sandbox.ReadFunds(ctx, t.no)
		b.evidence = w.trial.transcript(proof, w.reference, after, err)
		t.board.record(b)
	}
	if w.op == hold && shown != nil && shown.got.state == held {
		t.sandbox.endHold(ctx, holdRecord{account: t.no, reference: w.reference, id: shown.got.id, amount: w.amount})
	}
	if b.contract == "" {
		return nil
	}
	return b
}
