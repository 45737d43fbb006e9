package authorize_test

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/authorize"
	"safeledger/service/ledger"
	"safeledger/service/metrics"
	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/settings"
	"safeledger/service/switches"
)

// allHolds takes two seconds to say that every account is in the cohort.
type allHolds struct{ ledger.Store }

func (allHolds) Sync(context.Context, string, int64) (ledger.Routing, error) {
	time.Sleep(2 * time.Second)
	return ledger.Routing{Switches: switches.Switches{HoldPercent: 100}}, nil
}

func TestSwitchesAskedForOverFiveSecondsAgoMeanDirectDebit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defaults, err := settings.Parse(nil)
		testkit.Must(t, err)
		gate := &resilience.Gate{Breaker: resilience.NewBreaker(resilience.BreakerPolicy{}, slog.New(slog.DiscardHandler))}
		router := authorize.NewRouter(allHolds{}, "one", defaults, gate, gate, metrics.New(time.Second))
		testkit.Equal(t, "before any reading", router.Route("A"), payment.DirectDebit)
		testkit.Must(t, router.Refresh(t.Context()))
		time.Sleep(3 * time.Second)
		testkit.Equal(t, "at 5 s", router.Route("A"), payment.HoldCapture)
		time.Sleep(time.Millisecond)
		testkit.Equal(t, "past 5 s", router.Route("A"), payment.DirectDebit)
		testkit.Equal(t, "why", router.Diversion(), payment.StaleSwitches)
	})
}
