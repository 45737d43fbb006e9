package walletsim

import (
	"context"
	"slices"
	"time"
)

// The kinds of Fault.
const (
	Latency        = "wallet.latency"         // wait Delay, then act and reply
	Unavailable    = "wallet.unavailable"     // 503 UNAVAILABLE, no effect
	GatewayError   = "wallet.gateway-error"   // a bare 5xx or a redirect, with or without the effect
	LoseRequest    = "wallet.lose-request"    // no effect, no reply
	LoseReply      = "wallet.lose-reply"      // the effect, no reply
	GarbledReply   = "wallet.garbled-reply"   // the effect, and a reply that cannot be believed
	LateLanding    = "wallet.late-landing"    // the effect comes Delay after receipt, whatever the caller does
	InvalidRequest = "wallet.invalid-request" // 400 INVALID_REQUEST, no effect
	RateLimit      = "wallet.rate-limit"      // 429 past Rate requests a second, with Delay as its Retry-After
	Bottleneck     = "wallet.bottleneck"      // requests queue, and Rate of them are served a second
	Forget         = "wallet.forget"          // a lookup shows nothing, whatever the books hold
	ShortHolds     = "wallet.short-holds"     // a hold lasts at most Delay, and its expiresAt says so
)

var faultKinds = []string{
	Latency, Unavailable, GatewayError, LoseRequest, LoseReply, GarbledReply, LateLanding, InvalidRequest, RateLimit, Bottleneck, Forget, ShortHolds,
}

// Fault strikes a share of the requests. Several may strike one request, which
// then waits for the longest of their delays.
type Fault struct {
	ID        int // how the journal names it
	Kind      string
	Share     float64 // 0 to 1
	Operation string  // as in the journal; empty for all
	Delay     time.Duration
	Account   string  // the only one that it strikes; empty for all
	Rate      float64 // of RateLimit and Bottleneck, a second
}

// strikes reports whether f applies to a call, chance aside.
func (f Fault) strikes(c *call) bool {
	switch {
	case f.Operation != "" && f.Operation != opNames[c.op], f.Account != "" && (c.account == nil || c.account.No != f.Account):
		return false
	case f.Kind == Forget:
		return c.op == opLookup && c.route != getAccount
	case f.Kind == ShortHolds:
		return c.op == opHold
	}
	return true
}

type forcedFaults struct{}

// WithFault makes the request that carries the returned context suffer f,
// whatever its Share and Operation, besides any that ctx already carries.
func WithFault(ctx context.Context, f Fault) context.Context {
	earlier, _ := ctx.Value(forcedFaults{}).([]Fault)
	return context.WithValue(ctx, forcedFaults{}, append(slices.Clip(earlier), f))
}

// harm is what happens to a reply. Of several, the greatest prevails.
type harm uint8

const (
	unharmed harm = iota
	garbled
	replaced // by a gateway's
	lost
)

// fate is the sum of the faults that struck a call.
type fate struct {
	delay     time.Duration
	insistent bool   // it lands even in a wallet that abandons
	preempted result // set if the books never see it
	harm      harm
	luck      uint64 // picks among the forms of the harm

	retryAfter time.Duration // of a 429
	holdLife   time.Duration // the most that its hold may last; zero for no limit
}

// drawFaults decides by hash alone, so that no request's fate depends on
// which other requests were made, or in what order.
func (w *Wallet) drawFaults(c *call, forced []Fault) {
	if len(w.faults)+len(forced) == 0 {
		return
	}
	request := digest(mix(w.config.Seed, uint64(c.op)), c.reference, c.holdID)
	attempt := mix(request, w.repeats[request])
	w.repeats[request]++
	for _, f := range forced {
		c.suffer(f, mix(attempt, uint64(f.ID)))
	}
	for _, f := range w.faults {
		draw := mix(attempt, uint64(f.ID))
		if !f.strikes(c) || float64(draw>>11)/(1<<53) >= f.Share {
			continue
		}
		if f, felt := w.meter(f); felt {
			c.suffer(f, draw)
		}
	}
}

// longestQueue is how long a request may wait at a Bottleneck. One that would wait longer gets 503 UNAVAILABLE.
const longestQueue = 5 * time.Second

// meter counts a request against a fault's Rate, and returns what the request is to suffer, if anything.
func (w *Wallet) meter(f Fault) (_ Fault, felt bool) {
	if f.Kind != RateLimit && f.Kind != Bottleneck {
		return f, true
	}
	// The backlog is the time that the requests so far still need, at one for each turn.
	turn := time.Duration(float64(time.Second) / f.Rate)
	backlog := max(0, w.busyUntil[f.ID]-w.now)
	switch {
	case f.Kind == RateLimit && backlog > max(0, time.Second-turn): // It admits a burst of one second's worth.
		return f, true
	case f.Kind == Bottleneck && backlog > longestQueue:
		f.Kind = Unavailable
		return f, true
	}
	w.busyUntil[f.ID], f.Delay = w.now+backlog+turn, backlog+turn
	return f, f.Kind == Bottleneck
}

func (c *call) suffer(f Fault, draw uint64) {
	if c.faults == nil {
		c.faults = new([]int)
	}
	*c.faults = append(*c.faults, f.ID)
	luck, h := digest(draw, f.Kind), unharmed
	switch f.Kind {
	case Latency, LateLanding, Bottleneck:
		c.delay = max(c.delay, f.Delay)
		c.insistent = c.insistent || f.Kind == LateLanding
	case Unavailable:
		c.turnAway(unavailable)
	case InvalidRequest:
		c.turnAway(invalidRequest)
	case RateLimit:
		c.turnAway(rateLimited)
		c.retryAfter = max(f.Delay, time.Second)
	case Forget:
		if c.holdID != "" {
			c.turnAway(holdNotFound)
		} else {
			c.turnAway(notFound)
		}
	case ShortHolds:
		c.holdLife = f.Delay
	case GatewayError:
		h = replaced
		if luck>>63 == 1 {
			c.preempted = dropped
		}
	case LoseRequest:
		h, c.preempted = lost, dropped
	case LoseReply:
		h = lost
	case GarbledReply:
		h = garbled
	}
	if h > c.harm {
		c.harm, c.luck = h, luck
	}
}

// turnAway answers a call without the books, unless it never arrived.
func (c *call) turnAway(r result) {
	if c.preempted != dropped {
		c.preempted = r
	}
}
