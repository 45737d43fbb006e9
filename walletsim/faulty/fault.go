// Package faulty injects faults into single requests of the wallet API.
//
// A Handler stands in front of any wallet, such as a reverse proxy to a real one, and keeps a
// journal of what it sees. It is built from two parts that the simulated wallet uses too: an
// Injector draws the faults that strike a request, and their Effects say how long the request
// waits, whether it reaches the wallet, and what becomes of its reply.
package faulty

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"safeledger/scenarios/fault"
	"safeledger/walletsim/internal/wire"
)

// These limits on a Fault are all far beyond real use.
const (
	MaxDelay = 365 * 24 * time.Hour
	minRate  = 0.001 // requests a second
	maxRate  = 100_000
)

// Never is the Share of a fault that strikes no request. A file writes it as `share: 0`.
const Never = -1

// Fault applies to a share of the requests. Several faults may apply to one request, which
// then waits for the sum of their delays.
type Fault struct {
	ID        int     // how the journal names it
	Kind      string  // one of Kinds
	Share     float64 // of the requests, up to 1; 0 means all of them, and Never none
	Operation string  // as in the journal; empty for all
	Delay     time.Duration
	Account   string  // the only account that it applies to; empty for all
	Rate      float64 // requests per second, for a rate limit or a bottleneck
	// Latency makes a latency or a late landing differ from request to request. It adds to Delay.
	Latency fault.Latency `json:",omitzero"`
}

// Kinds names the kinds of fault that strike single requests.
func Kinds() []string { return slices.Clone(kinds) }

var kinds = func() (names []string) {
	for _, d := range fault.Definitions() {
		if d.Target == fault.WalletRequests {
			names = append(names, string(d.Kind))
		}
	}
	return names
}()

func (f Fault) kind() fault.Kind { return fault.Kind(f.Kind) }

func (f Fault) hasRate() bool {
	return f.kind() == fault.WalletRateLimit || f.kind() == fault.WalletBottleneck
}

// Validate returns an error that says what is wrong with f, if anything is.
func (f Fault) Validate() error {
	switch {
	case !slices.Contains(kinds, f.Kind):
		return fmt.Errorf("unknown fault %q: use one of %s", f.Kind, strings.Join(kinds, ", "))
	case f.Share != Never && !(f.Share >= 0 && f.Share <= 1):
		return fmt.Errorf("%s: share %v is not from 0 to 1", f.Kind, f.Share)
	case f.Operation != "" && !slices.Contains(wire.APIOpNames, f.Operation):
		return fmt.Errorf("%s: unknown operation %q: use one of %s", f.Kind, f.Operation, strings.Join(wire.APIOpNames, ", "))
	case f.hasRate() && !(f.Rate >= minRate && f.Rate <= maxRate):
		return fmt.Errorf("%s: rate %v is not from %v to %d a second", f.Kind, f.Rate, minRate, maxRate)
	case f.Delay < 0 || f.Delay > MaxDelay:
		return fmt.Errorf("%s: delay %s is not from 0 to %s", f.Kind, f.Delay, MaxDelay)
	}
	return nil
}

type forcedFaultsKey struct{}

// WithFault applies f to the request that carries the returned context, whatever f's Share and
// Operation. Faults that ctx already carries apply as well.
func WithFault(ctx context.Context, f Fault) context.Context {
	return context.WithValue(ctx, forcedFaultsKey{}, append(slices.Clip(Forced(ctx)), f))
}

// Forced returns the faults that WithFault has put into ctx.
func Forced(ctx context.Context) []Fault {
	forced, _ := ctx.Value(forcedFaultsKey{}).([]Fault)
	return forced
}

// withoutFaults hides the faults that WithFault has put into ctx.
func withoutFaults(ctx context.Context) context.Context {
	return context.WithValue(ctx, forcedFaultsKey{}, []Fault(nil))
}
