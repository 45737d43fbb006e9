package resilience_test

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/resilience"
)

type claimant = resilience.Claimant

func TestOneClaimantMayUseEveryPermitUntilAnotherIsOwedItsShare(t *testing.T) {
	for name, tc := range map[string]struct {
		hog   func(i int) claimant
		other claimant
	}{
		"account":   {func(int) claimant { return claimant{Account: "hot"} }, claimant{Account: "other"}},
		"scope":     {func(i int) claimant { return claimant{Scope: "big", Account: strconv.Itoa(i)} }, claimant{Scope: "small", Account: "other"}},
		"operation": {func(i int) claimant { return claimant{Operation: "hold", Account: strconv.Itoa(i)} }, claimant{Operation: "debit", Account: "other"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, start := resilience.NewBulkhead(8), time.Now()
				for i := range 8 {
					testkit.Equal(t, "a free permit", b.Acquire(tc.hog(i), time.Hour), true)
				}
				testkit.Equal(t, "a ninth", b.Acquire(tc.hog(0), time.Hour), false)
				got := make(chan bool, 1)
				go func() { got <- b.Acquire(tc.other, time.Hour) }()
				synctest.Wait()
				b.Release(tc.hog(0))
				testkit.Equal(t, "the returned permit, for the same claimant", b.Acquire(tc.hog(0), time.Hour), false)
				testkit.Equal(t, "the returned permit, for the other", <-got, true)
				inUse, _ := b.Usage()
				testkit.Equal(t, "permits in use and time taken", [2]any{inUse, time.Since(start)}, [2]any{8, time.Duration(0)})
			})
		})
	}
}

func TestEvenSharesRefuseAtOnceAndAWaitIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		even, uneven, start := resilience.NewBulkhead(4), resilience.NewBulkhead(4), time.Now()
		for i := range 4 {
			even.Acquire(claimant{Account: strconv.Itoa(i)}, 0)
			uneven.Acquire(claimant{Account: "hot"}, 0)
		}
		testkit.Equal(t, "even", [2]any{even.Acquire(claimant{Account: "new"}, time.Second), time.Since(start)}, [2]any{false, time.Duration(0)})
		testkit.Equal(t, "uneven", [2]any{uneven.Acquire(claimant{Account: "new"}, time.Second), time.Since(start)}, [2]any{false, time.Second})
		uneven.Release(claimant{Account: "hot"})
		inUse, _ := uneven.Usage()
		testkit.Equal(t, "in use after a waiter left", inUse, 3)
	})
}
