package walletsim

import (
	"context"

	"safeledger/scenarios/fault"
	"safeledger/walletsim/faulty"
)

// Fault applies to a share of the requests. Package faulty defines what each kind does.
type Fault = faulty.Fault

// The kinds of Fault.
const (
	Latency        = string(fault.WalletLatency)        // wait Delay, then act and reply
	Unavailable    = string(fault.WalletUnavailable)    // 503 UNAVAILABLE, no effect
	GatewayError   = string(fault.WalletGatewayError)   // a bare 5xx or a redirect, with or without the effect
	LoseRequest    = string(fault.WalletLoseRequest)    // no effect, no reply
	LoseReply      = string(fault.WalletLoseReply)      // the effect, no reply
	GarbledReply   = string(fault.WalletGarbledReply)   // the effect, and a reply that is malformed or does not match
	LateLanding    = string(fault.WalletLateLanding)    // the effect comes Delay after receipt, whatever the caller does
	InvalidRequest = string(fault.WalletInvalidRequest) // 400 INVALID_REQUEST, no effect
	RateLimit      = string(fault.WalletRateLimit)      // 429 past Rate requests a second, with Delay as its Retry-After
	Bottleneck     = string(fault.WalletBottleneck)     // requests queue, and Rate of them are served a second
	Forget         = string(fault.WalletForget)         // a lookup shows nothing, whatever the books hold
	ShortHolds     = string(fault.WalletShortHolds)     // a hold lasts at most Delay, and its expiresAt says so
)

// WithFault applies f to the request that carries the returned context, whatever f's Share and
// Operation. Faults that ctx already carries apply as well.
func WithFault(ctx context.Context, f Fault) context.Context { return faulty.WithFault(ctx, f) }
