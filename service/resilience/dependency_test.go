package resilience_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/resilience"
)

// silence takes each request and never answers.
type silence struct{ calls chan *http.Request }

func (s silence) RoundTrip(r *http.Request) (*http.Response, error) {
	s.calls <- r
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func silentDependency(t *testing.T, permits int) (call func(left time.Duration) resilience.Fate, b breaker, calls chan *http.Request) {
	b, calls = newBreaker(t), make(chan *http.Request, 1000)
	d := &resilience.Dependency{Transport: silence{calls}, Bulkhead: resilience.NewBulkhead(permits)}
	gate := &resilience.Gate{Breaker: b.Breaker}
	return func(left time.Duration) resilience.Fate {
		return d.Do(t.Context(), &resilience.Call{
			Gate: gate, Limit: 800 * ms, Deadline: resilience.Deadline{At: time.Now().Add(left), Reserve: 100 * ms},
		}, nil).Fate
	}, b, calls
}

func TestAnImpatientTillDoesNotOpenTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call, b, calls := silentDependency(t, 1)
		for range 100 {
			testkit.Equal(t, "cut short", call(899*ms), resilience.Lost)
		}
		b.after(0, good, closed)
		for range 20 {
			testkit.Equal(t, "given its whole limit", call(900*ms), resilience.Lost)
		}
		testkit.Equal(t, "then", call(time.Hour), resilience.BreakerOpen)
		testkit.Equal(t, "requests sent", len(calls), 120)
	})
}

func TestAFullBulkheadAndASpentDeadlineRefuseAtOnceAndSendNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call, b, calls := silentDependency(t, 2)
		go call(time.Hour)
		go call(time.Hour)
		synctest.Wait()
		start := time.Now()
		for range 50 {
			testkit.Equal(t, "full", call(time.Hour), resilience.Busy)
			testkit.Equal(t, "spent", call(100*ms), resilience.NoTime)
		}
		testkit.Equal(t, "time taken", time.Since(start), 0)
		testkit.Equal(t, "requests sent", len(calls), 2)
		b.after(0, good, closed)
		time.Sleep(time.Second)
		testkit.Equal(t, "once the permits are back", call(time.Hour), resilience.Lost)
	})
}
