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
	GarbledReply   = "wallet.garbled-reply"   // the effect, and a reply that is malformed or does not match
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

// Fault applies to a share of the requests. Several faults may apply to one request, which
// then waits for the longest of their delays.
type Fault struct {
	ID        int // how the journal names it
	Kind      string
	Share     float64 // 0 to 1
	Operation string  // as in the journal; empty for all
	Delay     time.Duration
	Account   string  // the only account that it applies to; empty for all
	Rate      float64 // requests per second, for RateLimit and Bottleneck
}

// appliesTo reports whether f can apply to the call. Whether it does is then drawn by its
// Share.
func (f Fault) appliesTo(c *call) bool {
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

type forcedFaultsKey struct{}

// WithFault applies f to the request that carries the returned context, whatever f's Share and
// Operation. Faults that ctx already carries apply as well.
func WithFault(ctx context.Context, f Fault) context.Context {
	earlier, _ := ctx.Value(forcedFaultsKey{}).([]Fault)
	return context.WithValue(ctx, forcedFaultsKey{}, append(slices.Clip(earlier), f))
}

// replyFault is what happens to a reply. If several apply, the highest value wins.
type replyFault uint8

const (
	replyIntact replyFault = iota
	replyGarbled
	replyReplaced // by a gateway's error or redirect
	replyLost
)

// faultEffects is the combined effect of the faults that applied to a call.
type faultEffects struct {
	delay          time.Duration
	neverAbandoned bool   // it takes effect after its caller has left, even with Config.Abandon
	forcedResult   result // if set, the call gets this result and never reaches the books
	replyFault     replyFault
	variant        uint64 // a random number that picks the form of the replyFault

	retryAfter time.Duration // of a 429
	maxHoldTTL time.Duration // the most that its hold may last; zero for no limit
}

// drawFaults decides which faults apply to a call. It uses a hash of the request and no shared
// random stream, so the outcome does not depend on which other requests were made, or in what
// order.
func (w *Wallet) drawFaults(c *call, forced []Fault) {
	if len(w.faults)+len(forced) == 0 {
		return
	}
	request := digest(mix(w.config.Seed, uint64(c.op)), c.reference, c.holdID)
	attempt := mix(request, w.repeats[request])
	w.repeats[request]++
	for _, f := range forced {
		c.applyFault(f, mix(attempt, uint64(f.ID)))
	}
	for _, f := range w.faults {
		draw := mix(attempt, uint64(f.ID))
		if !f.appliesTo(c) || unitInterval(draw) >= f.Share {
			continue
		}
		if f, applies := w.applyRate(f); applies {
			c.applyFault(f, draw)
		}
	}
}

// unitInterval maps a hash evenly onto [0, 1), using the 53 bits that a float64 holds exactly.
func unitInterval(hash uint64) float64 { return float64(hash>>11) / (1 << 53) }

// maxQueueWait is how long a request may wait at a Bottleneck. One that would wait longer gets 503 UNAVAILABLE.
const maxQueueWait = 5 * time.Second

// applyRate counts a request against the Rate of a RateLimit or Bottleneck. It returns the
// fault to apply to the request, and whether there is one. Other kinds of fault are returned
// unchanged.
func (w *Wallet) applyRate(f Fault) (_ Fault, applies bool) {
	if f.Kind != RateLimit && f.Kind != Bottleneck {
		return f, true
	}
	// Each request takes serviceTime. The backlog is the time that earlier requests still need.
	serviceTime := time.Duration(float64(time.Second) / f.Rate)
	backlog := max(0, w.busyUntil[f.ID]-w.now)
	switch {
	case f.Kind == RateLimit && backlog > max(0, time.Second-serviceTime): // It admits a burst of one second's worth.
		return f, true
	case f.Kind == Bottleneck && backlog > maxQueueWait:
		f.Kind = Unavailable
		return f, true
	}
	f.Delay = backlog + serviceTime
	w.busyUntil[f.ID] = w.now + f.Delay
	return f, f.Kind == Bottleneck
}

func (c *call) applyFault(f Fault, draw uint64) {
	if c.faults == nil {
		c.faults = new([]int)
	}
	*c.faults = append(*c.faults, f.ID)
	variant := digest(draw, f.Kind)
	onReply := replyIntact
	switch f.Kind {
	case Latency, LateLanding, Bottleneck:
		c.delay = max(c.delay, f.Delay)
		c.neverAbandoned = c.neverAbandoned || f.Kind == LateLanding
	case Unavailable:
		c.forceResult(unavailable)
	case InvalidRequest:
		c.forceResult(invalidRequest)
	case RateLimit:
		c.forceResult(rateLimited)
		c.retryAfter = max(f.Delay, time.Second)
	case Forget:
		if c.holdID != "" {
			c.forceResult(holdNotFound)
		} else {
			c.forceResult(notFound)
		}
	case ShortHolds:
		c.maxHoldTTL = f.Delay
	case GatewayError:
		onReply = replyReplaced
		if variant>>63 == 1 { // Half of these requests never reach the wallet.
			c.forcedResult = dropped
		}
	case LoseRequest:
		onReply = replyLost
		c.forcedResult = dropped
	case LoseReply:
		onReply = replyLost
	case GarbledReply:
		onReply = replyGarbled
	}
	if onReply > c.replyFault {
		c.replyFault, c.variant = onReply, variant
	}
}

// forceResult gives a call its result without consulting the books. A call that another fault
// has dropped stays dropped, since it never arrived.
func (c *call) forceResult(r result) {
	if c.forcedResult != dropped {
		c.forcedResult = r
	}
}
