package resilience_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	tl "safeledger/chaos/cases/testledger"
	"safeledger/service/resilience"
)

func TestALimitEndsAsAStandardDeadlineDoes(t *testing.T) {
	type key struct{}
	for _, ending := range []string{"never", "deadline", "cancel", "parent's deadline", "parent's cancel"} {
		for _, watched := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				life := time.Hour
				if ending == "parent's deadline" {
					life = time.Second
				}
				parent, cancelParent := context.WithTimeout(context.WithValue(t.Context(), key{}, "kept"), life)
				defer cancelParent()
				at := time.Now().Add(time.Minute)
				standard, cancel := context.WithDeadline(parent, at)
				defer cancel()
				limit := resilience.Until(parent, at)
				defer limit.Cancel()
				var ours context.Context = limit
				if watched {
					var leave context.CancelFunc
					ours, leave = context.WithCancel(limit)
					defer leave()
				}
				tl.Must(t, ours.Err())
				switch ending {
				case "deadline":
					time.Sleep(time.Minute)
				case "cancel":
					cancel()
					limit.Cancel()
				case "parent's cancel":
					cancelParent()
				default:
					time.Sleep(time.Second)
				}
				synctest.Wait()
				shows := func(ctx context.Context) (seen [4]any) {
					deadline, _ := ctx.Deadline()
					seen = [4]any{ctx.Err(), deadline, ctx.Value(key{}), false}
					select {
					case <-ctx.Done():
						seen[3] = true
					default:
					}
					return seen
				}
				tl.Equal(t, ending, shows(ours), shows(standard))
				tl.Equal(t, ending+": over", ours.Err() != nil, ending != "never")
			})
		}
	}
}
