package faulty

import (
	"time"

	"safeledger/scenarios/fault"
	"safeledger/walletsim/internal/wire"
)

// Effects is the combined effect of the faults that struck one request. The zero value leaves
// the request alone.
type Effects struct {
	FaultIDs       []int
	Delay          time.Duration // how long the request waits before it takes effect
	NeverAbandoned bool          // It takes effect after its caller has left, even where others are dropped.
	Result         wire.Result   // If set, the request gets this result and never reaches the books.
	MaxHoldTTL     time.Duration // the most that its hold may last; zero for no limit

	replyFault replyFault
	variant    uint64        // a random number that picks the form of the replyFault
	retryAfter time.Duration // of a 429
}

// replyFault is what happens to a reply. If several apply, the highest value wins.
type replyFault uint8

const (
	replyIntact replyFault = iota
	replyGarbled
	replyReplaced // by a gateway's error or redirect
	replyLost
)

// SpoilsReply reports whether the faults keep the caller from learning the request's result.
func (e *Effects) SpoilsReply() bool { return e.replyFault != replyIntact }

// add adds the effect of one fault. draw is the random number by which the fault struck.
func (e *Effects) add(f Fault, t Target, draw uint64) {
	e.FaultIDs = append(e.FaultIDs, f.ID)
	variant := wire.Hash(draw, f.Kind)
	onReply := replyIntact
	switch f.kind() {
	case fault.WalletLatency, fault.WalletLateLanding, fault.WalletBottleneck:
		e.Delay = min(e.Delay+f.Delay+f.Latency.Draw(draw), MaxDelay)
		e.NeverAbandoned = e.NeverAbandoned || f.kind() == fault.WalletLateLanding
	case fault.WalletUnavailable:
		e.forceResult(wire.Unavailable)
	case fault.WalletInvalidRequest:
		e.forceResult(wire.InvalidRequest)
	case fault.WalletRateLimit:
		e.forceResult(wire.RateLimited)
		e.retryAfter = max(f.Delay, time.Second)
	case fault.WalletForget:
		if t.Route.NamesHold() {
			e.forceResult(wire.HoldNotFound)
		} else {
			e.forceResult(wire.NotFound)
		}
	case fault.WalletShortHolds:
		e.MaxHoldTTL = f.Delay
	case fault.WalletGatewayError:
		onReply = replyReplaced
		if variant>>63 == 1 { // Half of these requests never reach the wallet.
			e.Result = wire.Dropped
		}
	case fault.WalletLoseRequest:
		onReply = replyLost
		e.Result = wire.Dropped
	case fault.WalletLoseReply:
		onReply = replyLost
	case fault.WalletGarbledReply:
		onReply = replyGarbled
	}
	if onReply > e.replyFault {
		e.replyFault, e.variant = onReply, variant
	}
}

// forceResult gives a request its result without consulting the books. A request that another
// fault has dropped stays dropped, since it never arrived.
func (e *Effects) forceResult(r wire.Result) {
	if e.Result != wire.Dropped {
		e.Result = r
	}
}
