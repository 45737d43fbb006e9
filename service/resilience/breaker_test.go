package resilience_test

import (
	"log/slog"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"safeledger/internal/testkit"
	"safeledger/service/resilience"
)

const closed, halfOpen, open = resilience.Closed, resilience.HalfOpen, resilience.Open

var (
	good     = resilience.Result{Took: 500 * ms}
	slow     = resilience.Result{Took: 501 * ms}
	failed   = resilience.Result{Failed: true}
	excluded = resilience.Result{Failed: true, Excluded: true}
)

type breaker struct {
	*resilience.Breaker
	t       testkit.Failer
	account string
}

// on is the same breaker, called for another account.
func (b breaker) on(account string) breaker {
	b.account = account
	return b
}

// outage fails so many calls, each on an account of its own.
func (b breaker) outage(calls int) {
	for i := range calls {
		b.on(strconv.Itoa(i)).admit()(failed)
	}
}

func newBreaker(t testkit.Failer) breaker {
	return breaker{resilience.NewBreaker(resilience.BreakerPolicy{
		Window: 100, MinCalls: 20, FailurePercent: 50, SlowPercent: 50, SlowCall: 500 * ms, Open: 5 * time.Second, OpenMax: time.Minute, Probes: 5,
	}, slog.New(slog.DiscardHandler)), t, "A"}
}

// after makes calls, all of which must be admitted, and checks the state that they leave.
func (b breaker) after(calls int, result resilience.Result, want resilience.BreakerState) {
	b.t.Helper()
	for range calls {
		b.admit()(result)
	}
	state, _ := b.State()
	testkit.Equal(b.t, "state", state, want)
}

func (b breaker) admit() func(resilience.Result) {
	b.t.Helper()
	done, ok := b.Allow(b.account)
	testkit.Equal(b.t, "admitted", ok, true)
	return done
}

func (b breaker) refuses() {
	b.t.Helper()
	_, ok := b.Allow(b.account)
	testkit.Equal(b.t, "admitted", ok, false)
	testkit.Equal(b.t, "room", b.Room(8).Admits(b.account), false)
}

func (b breaker) restsFor(d time.Duration) {
	b.t.Helper()
	time.Sleep(d - ms)
	b.refuses()
	time.Sleep(ms + 1)
	testkit.Equal(b.t, "room", b.Room(8).Calls, 5)
}

func TestBreaker(t *testing.T) {
	for name, row := range map[string]func(breaker){
		"needs 20 calls":             func(b breaker) { b.after(19, failed, closed); b.after(1, failed, open); b.refuses() },
		"never opens on a good call": func(b breaker) { b.after(19, failed, closed); b.after(5, good, closed); b.after(1, failed, open) },
		"opens at half failed":       func(b breaker) { b.after(15, good, closed); b.after(14, failed, closed); b.after(1, failed, open) },
		"opens at half over 500ms":   func(b breaker) { b.after(15, good, closed); b.after(14, slow, closed); b.after(1, slow, open) },
		"keeps the two rates apart": func(b breaker) {
			b.after(100, good, closed)
			b.after(49, slow, closed)
			b.after(49, failed, closed)
		},
		"judges only the last 100": func(b breaker) { b.after(10_000, good, closed); b.after(49, failed, closed); b.after(1, failed, open) },
		"counts calls, not time": func(b breaker) {
			b.after(19, failed, closed)
			time.Sleep(24 * time.Hour)
			b.after(1, failed, open)
		},
		"ignores excluded calls": func(b breaker) { b.after(500, excluded, closed); b.after(19, failed, closed) },
		"rests 5s, doubling to 60s, and 5s again once healed": func(b breaker) {
			b.after(20, failed, open)
			for _, seconds := range []int{5, 10, 20, 40, 60, 60} {
				b.restsFor(time.Duration(seconds) * time.Second)
				b.after(1, failed, open)
			}
			b.restsFor(time.Minute)
			_, since := b.State()
			testkit.Equal(b.t, "time not closed", since.Round(time.Second), 255*time.Second)
			b.after(5, good, closed)
			b.after(19, failed, closed)
			b.after(1, failed, open)
			b.restsFor(5 * time.Second)
		},
		"closes on five good probes and no fewer": func(b breaker) {
			b.after(20, failed, open)
			b.restsFor(5 * time.Second)
			b.after(4, good, halfOpen)
			b.after(1, slow, open)
			b.restsFor(10 * time.Second)
			b.after(5, good, closed)
		},
		"admits five probes at once, and frees an excluded one's slot": func(b breaker) {
			b.after(20, failed, open)
			b.restsFor(5 * time.Second)
			probes := []func(resilience.Result){b.admit(), b.admit(), b.admit(), b.admit(), b.admit()}
			b.refuses()
			probes[0](excluded)
			probes[0] = b.admit()
			for _, done := range probes {
				done(good)
			}
			b.after(0, good, closed)
		},
		"drops the result of a call from before it opened": func(b breaker) {
			straggler := b.admit()
			b.after(20, failed, open)
			b.restsFor(5 * time.Second)
			straggler(failed)
			b.after(5, good, closed)
		},
		"stays closed on one account's failures while another's calls succeed": func(b breaker) {
			for range 100 {
				b.on("other").after(1, good, closed)
				b.after(99, failed, closed)
				time.Sleep(time.Second)
			}
		},
		"opened by one account, turns only that one away, and closes on another's success": func(b breaker) {
			b.after(20, failed, open)
			b.refuses()
			b.on("other").after(1, good, closed)
			b.after(50, failed, closed)
		},
		"opened by one account, turns all away once a fourth has failed": func(b breaker) {
			b.after(20, failed, open)
			b.outage(3)
			b.on("other").refuses()
		},
		"opens for all on the 50th of 100 calls in an outage": func(b breaker) {
			for i := range 100 {
				b.on(strconv.Itoa(i)).after(1, good, closed)
			}
			b.outage(49)
			b.after(1, failed, open)
			b.on("other").refuses()
		},
		"is not opened again by one account's probes while others ask": func(b breaker) {
			b.outage(20)
			time.Sleep(4 * time.Second)
			b.on("other").refuses()
			time.Sleep(time.Second + 1)
			b.after(1, failed, halfOpen)
			_, admitted := b.Allow(b.account)
			testkit.Equal(b.t, "its next probe", admitted, false)
			b.on("other").after(5, good, closed)
		},
		"is opened again by two accounts' probes": func(b breaker) {
			b.outage(20)
			time.Sleep(5*time.Second + 1)
			probes := []func(resilience.Result){b.admit(), b.on("other").admit()}
			for _, done := range probes {
				done(failed)
			}
			b.on("third").restsFor(10 * time.Second)
		},
		"is one instance's own": func(b breaker) { b.after(20, failed, open); newBreaker(b.t).after(1, good, closed) },
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { row(newBreaker(t)) }) })
	}
}

func TestTheBreakerOpensExactlyWhenItsWindowSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newBreaker(t)
		var window []resilience.Result
		mix := rapid.SampledFrom([]resilience.Result{good, failed, slow, good, failed})
		for _, result := range rapid.SliceOfN(mix, 20, 300).Draw(t, "calls") {
			window = append(window[max(0, len(window)-99):], result)
			counts := map[resilience.Result]int{}
			for _, r := range window {
				counts[r]++
			}
			if len(window) >= 20 && result != good && 2*counts[result] >= len(window) {
				b.after(1, result, open)
				return
			}
			b.after(1, result, closed)
		}
	})
}
