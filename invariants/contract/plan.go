package contract

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// fillsPerRound bounds the spare-time cases of one account.
	fillsPerRound = 120
	// fillMargin is how long before an aged case is due the spare-time cases stop.
	fillMargin = time.Second
)

// plan is the cases of a run.
type plan struct {
	everyAccount []script    // Each account plays all of these.
	anyAccount   chan script // Whichever account is free plays the next of these.
	directed     []script    // Spare time goes to playing these on every account too,
	races        []script    // and then to repeating these, between bursts of traffic.
}

// plan lists the cases. They go from the simplest kind to the most complex, so that a simple
// defect is found by a simple case.
func (r *run) plan() plan {
	p := plan{directed: r.playable(directedCases(r.Options)), races: r.playable(races())}
	if usual := (Options{SettleWindow: r.SettleWindow}).withDefaults().Age; r.Age > 2*usual {
		p.everyAccount = r.playable(agedCases(r.Options, usual)) // A wallet that forgets soon is reported soon.
	}
	p.everyAccount = slices.Concat(p.everyAccount, r.playable(slices.Concat(agedCases(r.Options, r.Age), firstSales(), tours())))
	random := rand.New(rand.NewPCG(r.Seed, 0))
	once := slices.Concat(r.playable(slices.Concat(unreadExpiries(r.Options), r.fixtureCases())), p.directed, r.playable(sequences(r.Seed, r.Rounds)),
		slices.Repeat(p.races, r.Rounds), r.playable(slices.Concat(concurrentHistories(r.Seed, r.Rounds), bursts(random, true), walks(random, r.hasHolds))))
	p.anyAccount = make(chan script, len(once))
	for _, s := range once {
		p.anyAccount <- s
	}
	close(p.anyAccount)
	for _, s := range append(slices.Repeat(p.everyAccount, len(r.sandbox.Accounts())), once...) {
		r.board.expect(s.contract)
	}
	return p
}

// playable keeps the cases that were asked for and that the wallet has the API for.
func (r *run) playable(cases []script) []script {
	return slices.DeleteFunc(cases, func(s script) bool {
		switch {
		case !slices.Contains(r.Only, s.contract):
			return true
		case s.contract[0] == 'H' && !r.hasHolds:
			r.board.skip(s, "the wallet has no v2 API")
			return true
		}
		return s.usesHolds() && !r.hasHolds
	})
}

// work plays one account's share of the plan.
func (a *account) work(ctx context.Context, p plan) error {
	for _, s := range p.everyAccount {
		if err := cmp.Or(a.runCase(ctx, s), ctx.Err()); err != nil {
			return err
		}
	}
	for s := range p.anyAccount {
		if err := cmp.Or(a.runCase(ctx, s), ctx.Err()); err != nil {
			return err
		}
	}
	if err := a.fillSpareTime(ctx, p); err != nil {
		return err
	}
	if err := a.revisitAged(ctx); err != nil {
		return err
	}
	return a.finish(ctx)
}

// fillSpareTime uses the wait for the aged cases. Traffic finds what a wallet gets wrong only now
// and then, or only once an account has a long history. Each burst's later part is played after
// a random time, which covers the ages between.
func (a *account) fillSpareTime(ctx context.Context, p plan) error {
	random := rand.New(rand.NewPCG(a.Seed, uint64(1+slices.Index(a.sandbox.Accounts(), a.no))))
	var burstQueue, caseQueue []script
	caseQueue = slices.Concat(p.directed, p.races)
	for i := range a.Rounds*fillsPerRound + 2*len(p.directed) {
		next := a.nextAged()
		if next == nil || time.Until(next.dueAt()) < fillMargin || ctx.Err() != nil {
			break
		}
		if len(burstQueue) == 0 {
			burstQueue = a.playable(append(bursts(random, time.Until(next.dueAt()) > a.SettleWindow), walks(random, a.hasHolds)...))
			random.Shuffle(len(burstQueue), func(i, j int) { burstQueue[i], burstQueue[j] = burstQueue[j], burstQueue[i] })
		}
		if len(caseQueue) == 0 {
			caseQueue = p.races
		}
		queue := &caseQueue
		if i%3 == 0 || len(caseQueue) == 0 {
			queue = &burstQueue
		}
		if len(*queue) > 0 {
			s := (*queue)[0]
			*queue, s.optional = (*queue)[1:], true
			if err := a.runCase(ctx, s); err != nil {
				return err
			}
		}
		if earlier := slices.DeleteFunc(slices.Clone(a.paused), func(t *trial) bool { return t.script.kind == aged }); i%6 == 0 && len(earlier) > 0 {
			if err := a.resume(ctx, earlier[random.IntN(len(earlier))]); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
