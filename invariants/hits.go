package invariants

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

const (
	// travel is the longest that one simulated call is under way.
	travel = 2100 * time.Microsecond
	// In a real world, the service may need this long to replace connections that a fault has closed or silenced.
	reconnecting, silentConnections = 2 * time.Second, 4 * time.Second
	// realRoundTrips is the most round trips to the database that a real request waits for, with a new connection's.
	realRoundTrips = 12
)

// exact reports whether every hit on every call was recorded, and no time passed but what faults and travel took.
func (e *evidence) exact() bool { return e.Detailed && e.World == fault.Sim }

// allowance is how long a request may take when nothing holds it up.
func (e *evidence) allowance() time.Duration {
	if e.World == fault.Sim {
		return 12 * travel
	}
	return 250 * time.Millisecond
}

// fileHits gives each payment the hits on its own calls, and keeps the others by instance and by call.
func (e *evidence) fileHits() {
	hits := e.Hits
	if !e.Detailed {
		hits = e.hitsByWindow()
	}
	bySale := map[int]*caseFile{}
	for i := 0; i < len(e.cases) && len(hits) > 0; i++ {
		bySale[e.cases[i].sale.Number] = &e.cases[i]
	}
	delete(bySale, 0)
	for i := range hits {
		hit := &hits[i]
		if hit.Fault < 0 || hit.Fault >= len(e.Faults) {
			continue
		}
		if c := cmp.Or(bySale[hit.Sale], e.byID[hit.PaymentID]); c != nil {
			c.hits = append(c.hits, hit)
		}
		e.hitsOn[hit.Call] = append(e.hitsOn[hit.Call], hit)
	}
}

// hitsByWindow is all that a history of version 1 can say: a fault may have hit anything on its instances while it was on.
func (e *evidence) hitsByWindow() (hits []history.Hit) {
	for i, f := range e.Faults {
		if f.Fired > 0 && (f.Kind.Target().Injected() || f.Kind.Can(fault.DelaysSales)) {
			window := history.Window{From: f.From, To: f.To + f.Delay}
			hits = append(hits, history.Hit{Window: window, Fault: i, Instance: f.Instance, Call: history.CallAny, Delay: f.Delay})
		}
	}
	return hits
}

func (e *evidence) kindOf(hit *history.Hit) fault.Kind { return e.Faults[hit.Fault].Kind }

// reach is how long a hit on a whole instance can be felt.
func (e *evidence) reach(hit *history.Hit) history.Window {
	w := hit.Window
	switch kind := e.kindOf(hit); {
	case e.exact():
	case kind == fault.LedgerLatency && hit.Delay < e.allowance():
		w.To += realRoundTrips * hit.Delay
	case kind == fault.ServicePartition || kind == fault.LedgerSilence || kind == fault.LedgerFailover:
		w.To += silentConnections
	default:
		w.To += reconnecting
	}
	return w
}

// wideHits visits the hits on a whole instance, or with 0 on any, that can be felt during a span and can cause one of the effects.
func (e *evidence) wideHits(instance int, from, to history.Time, effects fault.Effect) iter.Seq[*history.Hit] {
	return func(yield func(*history.Hit) bool) {
		for _, hit := range e.hitsOn[history.CallAny] {
			if sameInstance(hit.Instance, instance) && e.reach(hit).Overlaps(from-slack, to+slack) && e.kindOf(hit).Can(effects) && !yield(hit) {
				return
			}
		}
	}
}

func sameInstance(a, b int) bool { return a == b || a == 0 || b == 0 }

// brokenWide reports whether a hit on a whole instance could fail a call during a span. One that only delays could not.
func (e *evidence) brokenWide(instance int, from, to history.Time, effects fault.Effect) bool {
	for hit := range e.wideHits(instance, from, to, effects) {
		if hit.Delay == 0 {
			return true
		}
	}
	return false
}

// tillsHits visits the hits on the calls that an instance made for a sale's till during a span.
func (c *caseFile) tillsHits(instance int, from, to history.Time) iter.Seq[*history.Hit] {
	return func(yield func(*history.Hit) bool) {
		for _, hit := range c.hits {
			forTill := hit.Sale != 0 || hit.Call == history.CallFraud || hit.Call == history.CallNotify
			if forTill && sameInstance(hit.Instance, instance) && hit.Overlaps(from, to+slack) && !yield(hit) {
				return
			}
		}
	}
}

// failedCall reports whether a fault failed one of these calls of a till's request, up to a time.
func (c *caseFile) failedCall(x *history.Exchange, until history.Time, calls ...string) bool {
	for hit := range c.tillsHits(x.Instance, x.SentAt, until) {
		if hit.Error != "" && slices.Contains(calls, hit.Call) {
			return true
		}
	}
	return false
}

// ledgerCalls are those that a till's request makes to the database.
var ledgerCalls = []string{
	history.CallScope, history.CallBegin, history.CallLoad, history.CallCommit, history.CallSaveReversal, history.CallReversal,
}

// timeLost is the most time that faults can have taken from a till's request up to a time: on these calls, and in its instance as a whole.
func (e *evidence) timeLost(c *caseFile, x *history.Exchange, until history.Time, calls ...string) (lost time.Duration) {
	during := func(w history.Window) time.Duration { return max(0, min(w.To, until)-max(w.From, x.SentAt)) }
	for hit := range c.tillsHits(x.Instance, x.SentAt, until) {
		switch {
		case !slices.Contains(calls, hit.Call):
		case hit.Error == "":
			lost += min(hit.Delay, during(hit.Window)) + travel
		default: // The call may have to be checked and made again.
			lost += during(hit.Window) + 2*travel
		}
	}
	for hit := range e.wideHits(x.Instance, x.SentAt, until, fault.Hinders|fault.DelaysSales) {
		if felt := during(e.reach(hit)); hit.Delay > 0 {
			lost += min(felt, realRoundTrips*hit.Delay)
		} else {
			lost += felt + travel
		}
	}
	return lost
}

// hindered reports whether a fault hit the service or its database on any call for a payment, or in a whole instance, during a span.
func (e *evidence) hindered(c *caseFile, from, to history.Time) bool {
	for range e.wideHits(0, from, to, fault.Hinders) {
		return true
	}
	return slices.ContainsFunc(c.hits, func(hit *history.Hit) bool { return hit.Overlaps(from, to) && e.kindOf(hit).Can(fault.Hinders) })
}

// disturbed is when faults kept an instance, or with 0 any, from making these background calls promptly.
func (e *evidence) disturbed(instance int, calls ...string) spans {
	key := disturbance{instance, strings.Join(calls, " ")}
	if known, found := e.disturbances[key]; found {
		return known
	}
	var s spans
	for _, call := range append(calls, history.CallAny) {
		for _, hit := range e.hitsOn[call] {
			if hit.Sale != 0 || !sameInstance(hit.Instance, instance) || !e.kindOf(hit).Can(fault.Hinders) {
				continue
			}
			w := e.reach(hit)
			// The other instances must take over from one that is lost for ever.
			if f := e.Faults[hit.Fault]; f.Forever && instance == 0 {
				w = history.Window{From: f.From, To: f.From + history.Patience}
			}
			s = append(s, w)
		}
	}
	e.disturbances[key] = s.merged()
	return e.disturbances[key]
}

type disturbance struct {
	instance int
	calls    string
}

// struckBy reports whether one of the faults that struck a wallet call meets a condition.
func (e *evidence) struckBy(entry *history.Entry, meets func(history.Fault) bool) bool {
	return slices.ContainsFunc(entry.Faults, func(i int) bool { return i >= 0 && i < len(e.Faults) && meets(e.Faults[i]) })
}

func (e *evidence) struckByKind(entry *history.Entry, kind fault.Kind) bool {
	return e.struckBy(entry, func(f history.Fault) bool { return f.Kind == kind })
}

// spoilt reports whether a fault lost a wallet call or its reply, or made the reply unreadable.
func (e *evidence) spoilt(entry *history.Entry) bool {
	return entry.Unclear && e.struckBy(entry, func(f history.Fault) bool { return f.Kind.Can(fault.SpoilsReplies) })
}

// askedPause is the Retry-After of a call that the wallet answered with a 429, as far as the service has to honour it.
func (e *evidence) askedPause(entry *history.Entry) (least, most time.Duration) {
	const longestPause = time.Minute
	least = longestPause
	for _, i := range entry.Faults {
		if i >= 0 && i < len(e.Faults) && e.Faults[i].Kind == fault.WalletRateLimit {
			asked := max(time.Second, (e.Faults[i].Delay + time.Second - 1).Truncate(time.Second)) // The header rounds up.
			least, most = min(least, asked), max(most, asked)
		}
	}
	return min(least, most), most
}

// starved reports whether the machine was overloaded around a span. The harness sees that only in
// its own timers and in the kernel's figures; the other processes starve at about the same time.
func (e *evidence) starved(from, to history.Time) bool {
	near := func(w history.Window) bool { return w.Overlaps(from-time.Second, to+time.Second) }
	return slices.ContainsFunc(e.Stalls, near) || slices.ContainsFunc(e.Starved, near)
}

// blameUnlessStarved is for an outcome that an overloaded machine can cause. That neither excuses it nor fails the service.
func (e *evidence) blameUnlessStarved(f *findings, c *caseFile, from, to history.Time, format string, args ...any) {
	if e.starved(from, to) && !f.setsAside(c) {
		f.doubt("%s; but the machine was overloaded then", fmt.Sprintf(format, args...))
	} else {
		f.blame(c, format, args...)
	}
}
