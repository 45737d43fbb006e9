package walletsim

import (
	"context"
	"slices"
	"time"
)

// The kinds of Fault.
const (
	Latency      = "wallet.latency"       // wait Delay, then act and reply
	Unavailable  = "wallet.unavailable"   // 503 UNAVAILABLE, no effect
	GatewayError = "wallet.gateway-error" // a bare 5xx or a redirect, with or without the effect
	LoseRequest  = "wallet.lose-request"  // no effect, no reply
	LoseReply    = "wallet.lose-reply"    // the effect, no reply
	GarbledReply = "wallet.garbled-reply" // the effect, and a reply that cannot be believed
	LateLanding  = "wallet.late-landing"  // the effect comes Delay after receipt, whatever the caller does
)

var faultKinds = []string{Latency, Unavailable, GatewayError, LoseRequest, LoseReply, GarbledReply, LateLanding}

// Fault strikes a share of the requests. Several may strike one request, which
// then waits for the longest of their delays.
type Fault struct {
	ID        int // how the journal names it
	Kind      string
	Share     float64 // 0 to 1
	Operation string  // as in the journal; empty for all
	Delay     time.Duration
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
		if (f.Operation == "" || f.Operation == opNames[c.op]) && float64(draw>>11)/(1<<53) < f.Share {
			c.suffer(f, draw)
		}
	}
}

func (c *call) suffer(f Fault, draw uint64) {
	if c.faults == nil {
		c.faults = new([]int)
	}
	*c.faults = append(*c.faults, f.ID)
	luck, h := digest(draw, f.Kind), unharmed
	switch f.Kind {
	case Latency, LateLanding:
		c.delay = max(c.delay, f.Delay)
		c.insistent = c.insistent || f.Kind == LateLanding
	case Unavailable:
		if c.preempted != dropped {
			c.preempted = unavailable
		}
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
