package authorize

import (
	"context"
	"sync/atomic"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
	"safeledger/service/settings"
)

// Router is this instance's copy of the runtime switches.
type Router struct {
	store    ledger.Store
	instance string
	holdTTL  time.Duration
	latest   atomic.Pointer[reading]
}

type reading struct {
	ledger.Routing
	askedAt time.Time // before the read, so that a slow reply counts as age
}

// NewRouter starts with the defaults: direct debit and no stand-in.
func NewRouter(store ledger.Store, instance string, holdTTL time.Duration) *Router {
	r := &Router{store: store, instance: instance, holdTTL: holdTTL}
	r.latest.Store(&reading{askedAt: time.Now()})
	return r
}

// Refresh reads the switches, and reports the version applied so far.
func (r *Router) Refresh(ctx context.Context) error {
	askedAt := time.Now()
	routing, err := r.store.Sync(ctx, r.instance, r.latest.Load().Version)
	if err == nil {
		r.latest.Store(&reading{routing, askedAt})
	}
	return err
}

// Routing is the latest reading and its age.
func (r *Router) Routing() (ledger.Routing, time.Duration) {
	latest := r.latest.Load()
	return latest.Routing, time.Since(latest.askedAt)
}

// Route picks a new payment's mode. An instance that has not heard from the
// ledger lately cannot know of a kill switch, so it acts as if there were one.
func (r *Router) Route(account string) payment.Mode {
	routing, age := r.Routing()
	if age > settings.SwitchesMaxAge {
		return payment.DirectDebit
	}
	return payment.Route(account, routing.Switches, routing.CaptureLag, r.holdTTL)
}

// MayStandIn spares an outage the stand-in lock while stand-in is off. It
// approves nothing: the approving transaction reads the switch again.
func (r *Router) MayStandIn() bool { return r.latest.Load().Switches.StandIn }
