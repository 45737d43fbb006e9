package resilience

import (
	"errors"
	"log/slog"
	"slices"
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
	// OneSuccessCloses is for calls that are worth making even while most of them fail.
	OneSuccessCloses bool
}

// Result is what one admitted call tells the breaker.
type Result struct {
	Failed   bool // A business refusal is an answer, not a failure.
	Took     time.Duration
	Excluded bool // The call says nothing about the dependency.
}

// BreakerState is a breaker's state as metrics show it.
type BreakerState int

// The states.
const (
	Closed BreakerState = iota
	HalfOpen
	Open
)

// fewAccounts is the most accounts whose trouble is taken for their own, and not for an outage.
const fewAccounts = 3

var (
	errTrip     = errors.New("the window or a probe says open")
	errExcluded = errors.New("the call does not count")
)

// Breaker guards one kind of call. gobreaker keeps its state and counts its
// probes. This adds a count window, a slow-call rate, a growing open time, and
// three rules that keep one account's trouble from the others:
//
//   - It does not open while most accounts' calls succeed.
//   - If it opens on a few accounts' calls, it turns only those accounts away,
//     and another account's first success closes it.
//   - While other accounts are asking, one account's failed probes do not open it again.
type Breaker struct {
	policy BreakerPolicy
	log    *slog.Logger

	mu     sync.Mutex // held around every use of states, and so during changed
	states *gobreaker.TwoStepCircuitBreaker[struct{}]
	epoch  int // rises with each change of state, so that an older call's result is not counted

	window   callWindow     // kept while closed
	answered recentAccounts // whose calls have ended, and how

	// The rest is kept while the breaker is not closed.
	openedAt    time.Time // zero while closed
	openFor     time.Duration
	notBefore   time.Time      // when the first probe may go
	confined    bool           // only the suspects are turned away
	suspects    []string       // accounts that it opened on, or whose probes have failed
	asking      recentAccounts // whose calls have come, admitted or not
	failedProbe string         // the account whose failed probe was let pass since the last rest
}

// NewBreaker is a closed breaker.
func NewBreaker(policy BreakerPolicy, log *slog.Logger) *Breaker {
	b := &Breaker{policy: policy, log: log}
	b.startClosed()
	return b
}

// startClosed makes a new gobreaker, since one cannot be told to close.
func (b *Breaker) startClosed() {
	b.states = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		MaxRequests:   uint32(b.policy.Probes),
		Timeout:       b.policy.Open,
		ReadyToTrip:   func(gobreaker.Counts) bool { return true },
		IsExcluded:    func(err error) bool { return errors.Is(err, errExcluded) },
		OnStateChange: b.changed,
	})
	b.forget()
}

func (b *Breaker) forget() {
	b.epoch++
	b.window = callWindow{marks: make([]mark, b.policy.Window)}
	b.answered, b.asking, b.suspects, b.confined, b.openedAt = nil, nil, nil, false, time.Time{}
}

// Allow admits an account's call or not. An admitted call must report to done, once.
func (b *Breaker) Allow(account string) (done func(Result), ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed() {
		b.asking.see(account, false)
		suspect := slices.Contains(b.suspects, account)
		if b.confined && !suspect {
			return b.reportTo(account, nil), true
		}
		if b.resting() || suspect && !b.confined && b.othersAreAsking(account) {
			return nil, false
		}
	}
	finish, err := b.states.Allow()
	if err != nil {
		return nil, false
	}
	return b.reportTo(account, finish), true
}

// reportTo makes a call's done. finish is nil for a call that went round gobreaker.
func (b *Breaker) reportTo(account string, finish func(error)) func(Result) {
	epoch := b.epoch
	return func(r Result) {
		b.mu.Lock()
		defer b.mu.Unlock()
		counted := finish != nil && epoch == b.epoch
		if r.Excluded {
			// This account's calls cannot show that the dependency is well again, so no suspect must wait for them.
			b.asking = b.asking.without(account)
			if counted {
				finish(errExcluded)
			}
			return
		}
		m := mark{r.Failed, r.Took > b.policy.SlowCall}
		anotherAccount := b.confined && !slices.Contains(b.suspects, account)
		if !b.closed() && !m.bad() && (anotherAccount || b.policy.OneSuccessCloses) {
			b.startClosed()
			b.log.Info("breaker closed")
			counted = false
		}
		b.answered.see(account, m.bad())
		if counted {
			finish(b.judge(account, m))
		} else if anotherAccount && m.bad() {
			b.confine()
		}
	}
}

// judge gives gobreaker the verdict of the window, or of the probes, rather than the call's own.
func (b *Breaker) judge(account string, m mark) error {
	if b.closed() {
		if b.window.add(m, b.policy) && b.troubleIsShared() {
			return errTrip
		}
		return nil
	}
	if !m.bad() {
		return nil
	}
	if !slices.Contains(b.suspects, account) {
		b.suspects = append(b.suspects[max(0, len(b.suspects)+1-accountsRemembered):], account)
	}
	if !b.confined && (b.failedProbe == account || b.failedProbe == "" && b.othersAreAsking(account)) {
		b.failedProbe = account
		return errExcluded
	}
	return errTrip
}

// troubleIsShared reports whether no account has lately succeeded, or else a large share of them are failing.
func (b *Breaker) troubleIsShared() bool {
	lately := b.answered.since(b.policy.Open)
	failing := len(lately.failing())
	return failing == len(lately) || failing > 1 && b.isLargeShare(failing, len(lately))
}

func (b *Breaker) isLargeShare(part, whole int) bool {
	const half = 50
	return 100*part >= whole*min(half, b.policy.FailurePercent, b.policy.SlowPercent)
}

// confine decides whom an open breaker turns away: the failing accounts, or everybody.
func (b *Breaker) confine() {
	failing := b.answered.failing()
	b.confined = len(failing) <= fewAccounts || !b.isLargeShare(len(failing), len(b.answered))
	b.suspects = nil
	if b.confined {
		b.suspects = failing
	}
}

// othersAreAsking reports whether some other account, which is no suspect, has lately had a call to make.
func (b *Breaker) othersAreAsking(account string) bool {
	return slices.ContainsFunc(b.asking.since(b.policy.Open), func(s sighting) bool {
		return s.account != account && !slices.Contains(b.suspects, s.account)
	})
}

func (b *Breaker) changed(_ string, from, to gobreaker.State) {
	b.epoch++
	switch to {
	case gobreaker.StateOpen:
		b.openFor = min(2*b.openFor, b.policy.OpenMax)
		if from == gobreaker.StateClosed {
			b.openFor, b.openedAt = b.policy.Open, time.Now()
			b.confine()
		}
		b.notBefore, b.failedProbe = time.Now().Add(b.openFor), ""
		b.log.Warn("breaker opened", "for", b.openFor.String(), "forEveryAccount", !b.confined)
	case gobreaker.StateClosed:
		b.forget()
		b.log.Info("breaker closed")
	case gobreaker.StateHalfOpen:
	}
}

func (b *Breaker) closed() bool { return b.openedAt.IsZero() }

func (b *Breaker) resting() bool { return !b.closed() && time.Now().Before(b.notBefore) }

// Room is what would be admitted now.
type Room struct {
	Calls    int
	Barred   []string // accounts whose calls would be turned away
	Suspects []string // accounts that should be tried only if no other has a call to make
}

// Admits reports whether there is room for a call on an account.
func (r Room) Admits(account string) bool { return r.Calls > 0 && !slices.Contains(r.Barred, account) }

// Room says how many of wanted calls would be admitted now, and whose.
func (b *Breaker) Room(wanted int) Room {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed() {
		return Room{Calls: wanted}
	}
	probes := 0
	if !b.resting() && b.states.State() != gobreaker.StateOpen {
		counts := b.states.Counts()
		probes = b.policy.Probes - int(counts.Requests-counts.TotalExclusions)
	}
	if b.confined && probes == 0 {
		return Room{Calls: wanted, Barred: slices.Clone(b.suspects)}
	}
	return Room{Calls: min(wanted, probes), Suspects: slices.Clone(b.suspects)}
}

// State is the breaker's state, and how long it has not been closed.
func (b *Breaker) State() (state BreakerState, since time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.closed():
		return Closed, 0
	case b.resting():
		return Open, time.Since(b.openedAt)
	default:
		return HalfOpen, time.Since(b.openedAt)
	}
}
