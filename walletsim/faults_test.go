package walletsim_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/invariants/history"
	"safeledger/walletsim"
)

// impatient debits 1 under faults, and waits a second at most.
func (c client) impatient(reference string, faults ...walletsim.Fault) answer {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return c.under(ctx, faults...).debit(reference, 1)
}

func TestEachFaultShowsAllItsFormsAndNoOther(t *testing.T) {
	for kind, want := range map[string][]string{
		walletsim.Unavailable: {"UNAVAILABLE, clear: 503 UNAVAILABLE"},
		walletsim.LoseRequest: {"DROPPED: reset", "DROPPED: silence"},
		walletsim.LoseReply:   {"APPLIED: reset", "APPLIED: silence"},
		walletsim.GarbledReply: {
			"APPLIED: 201", // with an id that is too long, or otherwise unusable
			"APPLIED: 201 mismatch", "APPLIED: 201 unreadable", "APPLIED: 409 DUPLICATE_REFERENCE", "APPLIED: 409 HOLD_NOT_ACTIVE", "APPLIED: 409 LEDGER_BUSY", "APPLIED: 418",
			"APPLIED: 422 REFERENCE_REUSED", "APPLIED: 500 INSUFFICIENT_FUNDS", "APPLIED: 502 UNAVAILABLE",
		},
		walletsim.GatewayError: {
			"APPLIED: 302 unreadable", "APPLIED: 500 unreadable", "APPLIED: 502 unreadable", "APPLIED: 503 unreadable", "APPLIED: 504 unreadable",
			"DROPPED: 302 unreadable", "DROPPED: 500 unreadable", "DROPPED: 502 unreadable", "DROPPED: 503 unreadable", "DROPPED: 504 unreadable",
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := open(t, walletsim.Config{})
			var got []string
			for i := range 100 {
				reference := fmt.Sprint(i)
				a := c.impatient(reference, walletsim.Fault{ID: 7, Kind: kind})
				e, seen := c.last(), a.String()
				switch {
				case a.Reset:
					seen = "reset"
				case a.HTTP == 0:
					seen = "silence"
				case a.Unreadable:
					seen += " unreadable"
				case a.HTTP == 201 && (a.Reference != reference || a.Amount != 1 || a.DebitID == "" || a.Currency != "EUR"):
					seen += " mismatch"
				}
				if !e.Unclear {
					e.Result += ", clear"
				}
				if !slices.Equal(e.Faults, []int{7}) {
					t.Errorf("faults %v", e.Faults)
				}
				got = append(got, e.Result+": "+seen)
			}
			slices.Sort(got)
			if got = slices.Compact(got); !slices.Equal(got, want) {
				t.Errorf("%s: got %q", kind, got)
			}
		})
	}
}

func TestAGarbledLookupIsNeverACredibleAnswer(t *testing.T) {
	c := open(t, walletsim.Config{})
	id := c.debit("known", 1).DebitID
	c.set(walletsim.Conditions{Faults: []walletsim.Fault{{Kind: walletsim.GarbledReply, Share: 1}}})
	for i := range 100 {
		reference := []string{"known", "unknown"}[i%2]
		a := c.get("/v1/accounts/A/debits?reference=" + reference)
		if a.HTTP == 200 && !a.Unreadable && a.Items != nil &&
			(len(a.Items) == 0 || len(a.Items) == 1 && a.Items[0].Reference == reference && a.Items[0].DebitID == id && a.Items[0].Amount == 1 && a.Items[0].Currency == "EUR") {
			t.Fatalf("credible: %#v", a)
		}
	}
}

func TestADelayedRequestLandsOrIsAbandoned(t *testing.T) {
	for _, tc := range []struct {
		kind      string
		abandon   bool
		delay, at time.Duration
		result    string
		unclear   bool
	}{
		{walletsim.Latency, true, time.Millisecond, time.Millisecond, history.Applied, false},
		{walletsim.Latency, true, time.Minute, time.Second, history.Dropped, true},
		{walletsim.Latency, true, time.Second, time.Second, history.Applied, true},
		{walletsim.Latency, false, time.Minute, time.Minute, history.Applied, true},
		{walletsim.LateLanding, true, time.Minute, time.Minute, history.Applied, true},
		{walletsim.LateLanding, true, time.Millisecond, time.Millisecond, history.Applied, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := open(t, walletsim.Config{Abandon: tc.abandon})
			a := c.impatient("r", walletsim.Fault{Kind: tc.kind, Delay: tc.delay})
			busy, _ := c.Busy(t.Context())
			if time.Since(c.origin) > time.Second || (a.HTTP == 0) != tc.unclear || (busy == 1) != (tc.at > time.Second) {
				t.Errorf("%+v: %s after %s, busy %d", tc, a, time.Since(c.origin), busy)
			}
			time.Sleep(time.Hour)
			busy, _ = c.Busy(t.Context())
			if e := c.last(); len(c.books().Journal) != 1 || busy != 0 || e.At != tc.at || e.Result != tc.result || e.Unclear != tc.unclear {
				t.Errorf("%+v: entry %+v, busy %d", tc, e, busy)
			}
		})
	}
}

func TestOverlappingDelaysAddUp(t *testing.T) {
	const ms = time.Millisecond
	for _, second := range []walletsim.Fault{
		{ID: 1, Kind: walletsim.Latency, Share: 1, Delay: 200 * ms},
		{ID: 1, Kind: walletsim.LateLanding, Share: 1, Delay: 200 * ms},
		{ID: 1, Kind: walletsim.Bottleneck, Share: 1, Rate: 5}, // It serves a request in 200 ms.
	} {
		synctest.Test(t, func(t *testing.T) {
			c := open(t, walletsim.Config{})
			c.set(walletsim.Conditions{Faults: []walletsim.Fault{{Kind: walletsim.Latency, Share: 1, Delay: 100 * ms}, second}})
			c.want(c.debit("r", 1), "201")
			if took, at := time.Since(c.origin), c.last().At; took != 300*ms || at != 300*ms {
				t.Errorf("with %s, the debit landed at %s and took %s, want 300ms", second.Kind, at, took)
			}
		})
	}
}

func TestARequestsFateDoesNotDependOnOtherRequests(t *testing.T) {
	struck := func(seed uint64, step int) (even []string) {
		c := open(t, walletsim.Config{Seed: seed})
		c.set(walletsim.Conditions{Faults: []walletsim.Fault{{Kind: walletsim.Unavailable, Share: 0.3, Operation: "debit"}}})
		for i := 0; i < 2000; i += step {
			c.want(c.credit(fmt.Sprint(i), 1), "201")
			if a := c.debit(fmt.Sprint(i), 1); a.HTTP == 503 && i%2 == 0 {
				even = append(even, fmt.Sprint(i))
			}
		}
		return even
	}
	all := struck(1, 1)
	if len(all) < 250 || len(all) > 350 || !slices.Equal(all, struck(1, 2)) || slices.Equal(all, struck(2, 1)) {
		t.Errorf("%d of 1,000 struck, or the wrong ones", len(all))
	}
}

func TestLegacyDebitsKeepTheirRateHoweverOftenAnyoneLooks(t *testing.T) {
	run := func(looks time.Duration) (books history.Wallet) {
		synctest.Test(t, func(t *testing.T) {
			c := open(t, walletsim.Config{Seed: 3})
			for range looks {
				c.set(walletsim.Conditions{LegacyRate: 10, LegacyMin: 1, LegacyMax: 50})
				time.Sleep(100 * time.Second / looks)
			}
			c.set(walletsim.Conditions{})
			time.Sleep(time.Hour)
			books = c.books()
		})
		return books
	}
	if books := run(1); len(books.Journal) < 900 || len(books.Journal) > 1100 || !reflect.DeepEqual(books, run(50)) {
		t.Errorf("%d legacy debits in 100 s at 10 a second, or other ones when watched", len(books.Journal))
	}
}

func TestCloseCutsOffWaitingCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, walletsim.Config{Latency: time.Hour})
		time.AfterFunc(time.Second, c.Close)
		if a := c.debit("r", 1); !a.Reset || time.Since(c.origin) != time.Second {
			t.Errorf("%#v after %s", a, time.Since(c.origin))
		}
	})
}
