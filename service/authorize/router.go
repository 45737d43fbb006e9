package authorize

import (
	"context"
	"math"
	"sync"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/metrics"
	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/settings"
)

// rateMemory is the time over which the rate of captures is averaged.
const rateMemory = 5 * time.Second

// shortLifeMemory is how long a short hold's life stands against longer ones that follow.
const shortLifeMemory = time.Minute

// Router picks each new payment's mode, from this instance's copy of the
// runtime switches and from what it knows of the captures that are waiting.
type Router struct {
	store           ledger.Store
	instance        string
	settings        settings.Settings
	holds, captures *resilience.Gate
	metrics         *metrics.Metrics

	mu      sync.Mutex
	routing ledger.Routing
	askedAt time.Time // before the read, so that a slow reply counts as age

	deciding   int // sales routed to holds whose decision is not yet stored
	added      int // holds that this instance has approved since askedAt, less those that it has captured
	taken      int // holds that it has captured since askedAt
	perSecond  float64
	life       time.Duration // of the holds that the wallet lately grants
	lifeSeenAt time.Time
}

// NewRouter starts with the default switches: direct debit and no stand-in.
// holds is the tills' gate, and captures the workers'.
func NewRouter(store ledger.Store, instance string, s settings.Settings, holds, captures *resilience.Gate, m *metrics.Metrics) *Router {
	return &Router{store: store, instance: instance, settings: s, holds: holds, captures: captures, metrics: m, askedAt: time.Now(), life: s.HoldTTL}
}

// Refresh reads the switches and the backlog, and reports the version applied so far.
func (r *Router) Refresh(ctx context.Context) error {
	r.mu.Lock()
	askedAt, applied, added, taken := time.Now(), r.routing.Version, r.added, r.taken
	r.mu.Unlock()
	routing, err := r.store.Sync(ctx, r.instance, applied)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if elapsed := askedAt.Sub(r.askedAt).Seconds(); elapsed > 0 {
		weight := 1 - math.Exp(-elapsed/rateMemory.Seconds())
		r.perSecond += weight * (float64(taken)/elapsed - r.perSecond)
	}
	r.routing, r.askedAt, r.added, r.taken = routing, askedAt, max(0, r.added-added), r.taken-taken
	return nil
}

// Routing is the latest reading and its age.
func (r *Router) Routing() (ledger.Routing, time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.routing, time.Since(r.askedAt)
}

// Route picks a new payment's mode. After HOLD_CAPTURE, the caller must call holdDecided.
func (r *Router) Route(account string) payment.Mode {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !payment.InCohort(account, r.routing.Switches) {
		return payment.DirectDebit
	}
	if why := r.diversion(account); why != "" {
		r.metrics.Diverted.WithLabelValues(string(why)).Inc()
		return payment.DirectDebit
	}
	r.deciding++
	return payment.HoldCapture
}

// Diversion says why the whole cohort goes to direct debit now, if it does.
func (r *Router) Diversion() payment.Diversion {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.routing.Switches.HoldPercent == 0 {
		return ""
	}
	return r.diversion("")
}

func (r *Router) diversion(account string) payment.Diversion {
	switch {
	case r.routing.Switches.KillSwitch:
		return payment.KillSwitch
	// An instance that has not heard from the ledger lately cannot know of a kill switch, so it acts as if there were one.
	case time.Since(r.askedAt) > settings.SwitchesMaxAge:
		return payment.StaleSwitches
	case !r.holds.Room(1).Admits(account):
		return payment.HoldsFailing
	}
	return payment.Captures{
		Backlog: r.routing.Backlog, Added: r.deciding + r.added, PerSecond: r.perSecond,
		// A 429 pauses captures only briefly, so it is the breaker alone that speaks here.
		Refused: !r.captures.Breaker.Room(1).Admits(account),
		Permits: r.settings.AsyncPermits, Timeout: r.settings.WalletAsyncCall, HoldLife: r.life,
	}.Obstacle(account)
}

// holdDecided ends a sale that Route sent to holds.
func (r *Router) holdDecided(placed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deciding--
	if placed {
		r.added++
	}
}

// Captured tells the router that one of this instance's workers has captured a hold.
func (r *Router) Captured() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.taken++
	r.added--
}

// CaughtUp tells the router that no capture is due, so other instances have taken the holds that this one added.
func (r *Router) CaughtUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.added = min(r.added, 0)
}

// noteLife keeps the shortest life that the wallet has lately granted.
func (r *Router) noteLife(life payment.HoldLife) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if believed := life.Believed(); believed <= r.life || time.Since(r.lifeSeenAt) > shortLifeMemory {
		r.life, r.lifeSeenAt = min(believed, life.Asked), time.Now()
	}
}

// MayStandIn spares an outage the stand-in lock while stand-in is off. It
// approves nothing: the approving transaction reads the switch again.
func (r *Router) MayStandIn() bool {
	routing, _ := r.Routing()
	return routing.Switches.StandIn
}
