package contract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// hangUpDelays are how long each cut-off request keeps its connection. They differ so that the
// wallet meets the hang-up at different points of its work.
var hangUpDelays = []time.Duration{0, 0, time.Millisecond, 3 * time.Millisecond, 10 * time.Millisecond, 30 * time.Millisecond}

// Probes are looked up at an interval that doubles, from firstProbePoll to a
// thirtieth of the settle window, kept within the other two bounds.
const (
	firstProbePoll      = 25 * time.Millisecond
	minSlowestProbePoll = 100 * time.Millisecond
	maxSlowestProbePoll = time.Second
)

// probe is a request that was cut off: we hung up without reading its reply. A probe lands
// when it takes effect. lastAbsent is the last lookup before that, and found is the first one
// after.
type probe struct {
	exchange
	lastAbsent, found *exchange
}

// timeLandings checks A4. It watches until every probe has landed, or until a
// quarter of the window (three seconds at least) past its end.
func (t *trial) timeLandings(ctx context.Context) error {
	// First check that lookups are up to date. A lagging one would look like a late landing.
	t.script.stages = inOrder(pay("control", oneUnit), do(findDebit, "control"))
	if err := t.play(ctx); err != nil || t.breach != nil {
		return err
	}
	probes, err := t.sendProbes(ctx)
	if err != nil {
		return err
	}
	watch := t.SettleWindow + max(t.SettleWindow/4, 3*time.Second)
	end := time.Now().Add(watch)
	slowest := min(max(t.SettleWindow/30, minSlowestProbePoll), maxSlowestProbePoll)
	t.examined = len(probes)
	for waiting, poll := probes, firstProbePoll; ; poll = min(2*poll, slowest) {
		last := time.Now().After(end)
		if waiting, err = t.lookFor(ctx, waiting); err != nil {
			return err
		}
		t.findLate(probes)
		if t.breach != nil {
			return nil
		}
		if last || len(waiting) == 0 {
			return t.summariseLandings(probes, watch)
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

// findLate records a breach if a probe certainly landed late, which means that a lookup sent
// after the settle window still found nothing, and a later one found it.
func (t *trial) findLate(probes []*probe) {
	for _, p := range probes {
		if p.found != nil && p.lastAbsent != nil && p.age(p.lastAbsent.sent) > t.SettleWindow {
			t.log = append(t.log, *p.lastAbsent, *p.found)
			t.focus = p.reference
			t.breach = &breach{"A4", fmt.Sprintf("a %s that was cut off took effect between %s and %s after it was sent; the settle window is %s",
				p.op, p.age(p.lastAbsent.sent), p.age(p.found.answered), t.SettleWindow)}
			return
		}
	}
}

func (t *trial) summariseLandings(probes []*probe, watch time.Duration) error {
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

func (t *trial) sendProbes(ctx context.Context) (probes []*probe, err error) {
	for i, linger := range hangUpDelays {
		steps := []step{pay(fmt.Sprint("debit-", i), oneUnit)}
		if t.hasHolds {
			steps = append(steps, reserve(fmt.Sprint("hold-", i), oneUnit))
		}
		for _, s := range steps {
			x, err := t.client.cutOff(ctx, t.request(s), linger)
			if err != nil {
				return nil, err
			}
			t.log = append(t.log, x)
			probes = append(probes, &probe{exchange: x})
		}
	}
	return probes, nil
}

// lookFor looks every probe up once, and returns those that have not landed.
func (t *trial) lookFor(ctx context.Context, probes []*probe) (waiting []*probe, err error) {
	var all errgroup.Group
	for _, p := range probes {
		all.Go(func() error {
			x := t.client.sendUntilClear(ctx, request{op: map[op]op{debit: findDebit, hold: findHold}[p.op], account: p.account, reference: p.reference})
			switch {
			case x.unclear():
				return errors.New(x.problem + x.schemaError)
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
