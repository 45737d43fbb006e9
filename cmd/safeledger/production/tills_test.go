package production

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/internal/testkit"
)

// tills numbers a site's sales. The number gives a sale its key and its account.
type tills struct {
	next     atomic.Int64
	approved sync.Map // the numbers of the sales that a till has heard approved
}

func isApproved(answer string) bool { return strings.Contains(answer, `"status":"APPROVED"`) }

// repeat sends sale n, and returns the answer.
func (in *instance) repeat(n int) string {
	answer := in.post("/v1/payments", "SALE-"+strconv.Itoa(n), fmt.Sprintf(`{"accountNo":%q,"amount":%d,"currency":"EUR"}`, account(n), price))
	if isApproved(answer) {
		in.site.tills.approved.Store(n, true)
	}
	return answer
}

func (s *site) newSale() int { return int(s.tills.next.Add(1)) - 1 }

func (in *instance) sell() string { return in.repeat(in.site.newSale()) }

// sellAll wants n new sales approved. A till repeats a sale that gets a 503.
func (in *instance) sellAll(n int) {
	in.site.t.Helper()
	for range n {
		wantIn(in.site.t, in.decided(in.site.newSale()), `"status":"APPROVED"`)
	}
}

func (in *instance) decided(n int) (answer string) {
	in.site.t.Helper()
	testkit.Await(in.site.t, "an answer", func() bool { answer = in.repeat(n); return strings.HasPrefix(answer, "201") })
	return answer
}

// tally counts the sales of a load.
type tally struct{ sent, failed, slow int }

// load sells at a steady rate, for at most two minutes, until stop returns what became of the sales.
func (in *instance) load(perSecond int) (stop func() tally) {
	var mu sync.Mutex
	var counts tally
	var running sync.WaitGroup
	stopped := make(chan struct{})
	running.Go(func() {
		ticks := time.NewTicker(time.Second / time.Duration(perSecond))
		defer ticks.Stop()
		for range 120 * perSecond {
			select {
			case <-stopped:
				return
			case <-ticks.C:
			}
			running.Go(func() {
				start := time.Now()
				answer := in.sell()
				mu.Lock()
				defer mu.Unlock()
				if counts.sent++; !isApproved(answer) {
					counts.failed++
				} else if time.Since(start) > time.Duration(*slack)*250*time.Millisecond {
					counts.slow++
				}
			})
		}
	})
	stop = sync.OnceValue(func() tally { close(stopped); running.Wait(); return counts })
	in.site.t.Cleanup(func() { stop() })
	return stop
}

// recovers wants the instance, which was never restarted, to approve twenty sales in a row within 5 s, and to be ready.
func (in *instance) recovers() {
	in.site.t.Helper()
	inARow := 0
	within(in.site.t, 5*time.Second, "sales are approved again", func() bool {
		for inARow = 0; inARow < 20 && isApproved(in.sell()); {
			inARow++
		}
		return inARow == 20
	})
	in.awaitReadiness("200")
}

// wantBooksToMatch repeats every sale, as a till does that has heard no answer. The
// wallet must then come to hold the price of each approved sale, and nothing else.
func (in *instance) wantBooksToMatch() {
	t, tills := in.site.t, &in.site.tills
	t.Helper()
	owed := map[string]int64{}
	for n := range int(tills.next.Load()) {
		_, wasApproved := tills.approved.Load(n)
		if answer := in.decided(n); isApproved(answer) {
			owed[account(n)] += price
		} else if wasApproved {
			t.Errorf("sale %d was approved, and is now %s", n, answer)
		}
	}
	var charged, due int64
	defer func() { t.Logf("%d sales: %d charged, %d due", tills.next.Load(), charged, due) }()
	testkit.Await(t, "the wallet's books to match", func() bool {
		books, err := in.site.wallet.Books(t.Context(), time.Now())
		testkit.Must(t, err)
		matches := true
		charged, due = 0, 0
		for _, a := range books.Accounts {
			charged, due = charged+a.Opening-a.Closing, due+owed[a.No]
			matches = matches && a.Opening-a.Closing == owed[a.No] && a.Held == 0
		}
		return matches
	})
}
