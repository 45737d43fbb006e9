package authorize_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	tl "safeledger/chaos/cases/testledger"
	"safeledger/service/authorize"
	"safeledger/service/ledger"
	"safeledger/service/payment"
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
		router := authorize.NewRouter(allHolds{}, "one", time.Hour)
		tl.Equal(t, "before any reading", router.Route("A"), payment.DirectDebit)
		tl.Must(t, router.Refresh(t.Context()))
		time.Sleep(3 * time.Second)
		tl.Equal(t, "at 5 s", router.Route("A"), payment.HoldCapture)
		time.Sleep(time.Millisecond)
		tl.Equal(t, "past 5 s", router.Route("A"), payment.DirectDebit)
	})
}
