package contract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// lingers are how long a cut-off request keeps its connection, so that the
// wallet meets the hang-up at different points of its work.
var lingers = []time.Duration{0, 0, time.Millisecond, 3 * time.Millisecond, 10 * time.Millisecond, 30 * time.Millisecond}

// probe is a request that was cut off, and the lookups on either side of its landing.
type probe struct {
	exchange
	lastAbsent, found *exchange
}

// timeLandings checks A4. It watches until every probe has landed, or until a
// quarter of the window (three seconds at least) past its end.
func (t *trial) timeLandings(ctx context.Context) error {
	// Only a lookup that keeps up can tell a late landing from a late report.
	t.script.stages = inOrder(pay("control", oneUnit), do(findDebit, "control"))
	if err := t.play(ctx); err != nil || t.breach != nil {
		return err
	}
	probes, err := t.launch(ctx)
	if err != nil {
		return err
	}
	watch := t.SettleWindow + max(t.SettleWindow/4, 3*time.Second)
	end, slowest := time.Now().Add(watch), min(max(t.SettleWindow/30, 100*time.Millisecond), time.Second)
	t.examined = len(probes)
	for waiting, poll := probes, 25*time.Millisecond; ; poll = min(2*poll, slowest) {
		last := time.Now().After(end)
		if waiting, err = t.lookFor(ctx, waiting); err != nil {
			return err
		}
		if t.findLate(probes); t.breach != nil {
			return nil
		}
		if last || len(waiting) == 0 {
			return t.sumUp(probes, watch)
		}
		if err := sleep(ctx, min(poll, time.Until(end))); err != nil {
			return err
		}
	}
}

// age is how long after the probe a moment came.
func (p *probe) age(moment time.Time) time.Duration {
	return moment.Sub(p.sent).Round(time.Millisecond)
}

// findLate needs a lookup that was sent after the window and still found nothing.
func (t *trial) findLate(probes []*probe) {
	for _, p := range probes {
		if p.found != nil && p.lastAbsent != nil && p.age(p.lastAbsent.sent) > t.SettleWindow {
			t.log, t.focus = append(t.log, *p.lastAbsent, *p.found), p.reference
			t.breach = &breach{"A4", fmt.Sprintf("a %s that was cut off took effect between %s and %s after it was sent; the settle window is %s",
				p.op, p.age(p.lastAbsent.sent), p.age(p.found.answered), t.SettleWindow)}
			return
		}
	}
}

func (t *trial) sumUp(probes []*probe, watch time.Duration) error {
	var ages []time.Duration
	for _, p := range probes {
		if p.found != nil {
			ages = append(ages, p.age(p.found.answered))
		}
	}
	t.note = fmt.Sprintf("%d of %d cut-off requests landed", len(ages), len(probes))
	if len(ages) > 0 {
		latest := slices.Max(ages)
		if latest > t.SettleWindow {
			return fmt.Errorf("a cut-off request was first seen after %s, too near the end of the settle window to tell on which side it landed", latest)
		}
		t.note += fmt.Sprintf(", all within %s", latest)
	}
	if len(ages) < len(probes) {
		t.note += fmt.Sprintf("; watched for %s", watch)
	}
	return nil
}

func (t *trial) launch(ctx context.Context) (probes []*probe, err error) {
	for i, linger := range lingers {
		steps := []step{pay(fmt.Sprint("debit-", i), oneUnit)}
		if t.holds {
			steps = append(steps, reserve(fmt.Sprint("hold-", i), oneUnit))
		}
		for _, s := range steps {
			x, err := t.client.cutOff(ctx, t.request(s), linger)
			if err != nil {
				return nil, err
			}
			t.log, probes = append(t.log, x), append(probes, &probe{exchange: x})
		}
	}
	return probes, nil
}

// lookFor looks every probe up once, and returns those that have not landed.
func (t *trial) lookFor(ctx context.Context, probes []*probe) (waiting []*probe, err error) {
	var all errgroup.Group
	for _, p := range probes {
		all.Go(func() error {
			x := t.client.insist(ctx, request{op: map[op]op{debit: findDebit, hold: findHold}[p.op], account: p.account, reference: p.reference})
			switch {
			case x.unclear():
				return errors.New(x.trouble + x.flaw)
			case x.got.items > 0:
				p.found = &x
			default:
				p.lastAbsent = &x
			}
			return nil
		})
	}
	err = all.Wait()
	return slices.DeleteFunc(slices.Clone(probes), func(p *probe) bool { return p.found != nil }), err
}
