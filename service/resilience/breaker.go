package resilience

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"
)

// BreakerPolicy says when a breaker opens and for how long.
type BreakerPolicy struct {
	Window, MinCalls            int
	FailurePercent, SlowPercent int
	SlowCall                    time.Duration
	Open, OpenMax               time.Duration
	Probes                      int
}

// Result is what one admitted call tells the breaker.
type Result struct {
	Failed   bool // a business refusal is an answer, not a failure
	Took     time.Duration
	Excluded bool // it says nothing about the dependency
}

var (
	errTrip     = errors.New("the window or a probe says open")
	errExcluded = errors.New("the call does not count")
)

type mark struct{ failed, slow bool }

// Breaker adds a count window, a slow-call rate and a growing open time to
// gobreaker, which keeps the states and counts the probes.
type Breaker struct {
	policy BreakerPolicy
	log    *slog.Logger

	mu     sync.Mutex // held around every use of states, and so during changed
	states *gobreaker.TwoStepCircuitBreaker[struct{}]
	epoch  int // rises with each change of state; an older call's result is dropped

	window         []mark // a ring of the latest calls while closed
	calls          int
	failures, slow int

	openFor   time.Duration
	notBefore time.Time // no probe is let through before this
	openedAt  time.Time // when it last left the closed state; zero while closed
}

// NewBreaker is a closed breaker.
func NewBreaker(policy BreakerPolicy, log *slog.Logger) *Breaker {
	b := &Breaker{policy: policy, log: log, window: make([]mark, policy.Window)}
	b.states = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		MaxRequests:   uint32(policy.Probes),
		Timeout:       policy.Open,
		ReadyToTrip:   func(gobreaker.Counts) bool { return true },
		IsExcluded:    func(err error) bool { return errors.Is(err, errExcluded) },
		OnStateChange: b.changed,
	})
	return b
}

// Allow admits a call or not. An admitted call must report to done, once.
func (b *Breaker) Allow() (done func(Result), ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.resting() {
		return nil, false
	}
	finish, err := b.states.Allow()
	if err != nil {
		return nil, false
	}
	epoch := b.epoch
	return func(r Result) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if epoch == b.epoch {
			finish(b.judge(r))
		}
	}, true
}

// Room is how many of wanted calls would be admitted now.
func (b *Breaker) Room(wanted int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.openedAt.IsZero() {
		return wanted
	}
	if b.resting() || b.states.State() == gobreaker.StateOpen {
		return 0
	}
	counts := b.states.Counts()
	return min(wanted, b.policy.Probes-int(counts.Requests-counts.TotalExclusions))
}

// State is 0 when closed, 1 when half-open and 2 when open, and how long the
// breaker has not been closed.
func (b *Breaker) State() (state int, since time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.openedAt.IsZero():
		return 0, 0
	case b.resting():
		return 2, time.Since(b.openedAt)
	default:
		return 1, time.Since(b.openedAt)
	}
}

func (b *Breaker) resting() bool { return !b.openedAt.IsZero() && time.Now().Before(b.notBefore) }

// judge gives gobreaker the window's verdict rather than the call's own.
func (b *Breaker) judge(r Result) error {
	if r.Excluded {
		return errExcluded
	}
	m := mark{r.Failed, r.Took > b.policy.SlowCall}
	if probing := !b.openedAt.IsZero(); probing {
		if m.failed || m.slow {
			return errTrip
		}
		return nil
	}
	slot := &b.window[b.calls%len(b.window)]
	b.failures += count(m.failed) - count(slot.failed)
	b.slow += count(m.slow) - count(slot.slow)
	*slot = m
	b.calls++
	seen := min(b.calls, len(b.window))
	// A good call never opens it: that would punish a wallet for having recovered.
	if seen >= b.policy.MinCalls && (m.failed && 100*b.failures >= seen*b.policy.FailurePercent || m.slow && 100*b.slow >= seen*b.policy.SlowPercent) {
		return errTrip
	}
	return nil
}

func (b *Breaker) changed(_ string, from, to gobreaker.State) {
	b.epoch++
	switch to {
	case gobreaker.StateOpen:
		b.openFor = min(2*b.openFor, b.policy.OpenMax)
		if from == gobreaker.StateClosed {
			b.openFor, b.openedAt = b.policy.Open, time.Now()
		}
		b.notBefore = time.Now().Add(b.openFor)
		b.log.Warn("breaker opened", "for", b.openFor)
	case gobreaker.StateClosed:
		clear(b.window)
		b.calls, b.failures, b.slow, b.openedAt = 0, 0, 0, time.Time{}
		b.log.Info("breaker closed")
	case gobreaker.StateHalfOpen:
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
