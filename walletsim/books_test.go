package walletsim_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	_ "safeledger/internal/testkit" // It fixes rapid's seed.
	"safeledger/invariants/history"
	"safeledger/walletsim"
)

func TestSixConcurrentHoldsOf1000On5000LetExactlyFiveSucceed(t *testing.T) {
	c := open(t, walletsim.Config{})
	var placed atomic.Int32
	var all sync.WaitGroup
	for i := range 6 {
		all.Go(func() {
			if c.hold(fmt.Sprint("h", i), 1000).HTTP == http.StatusCreated {
				placed.Add(1)
			}
		})
	}
	all.Wait()
	if placed.Load() != 5 {
		t.Errorf("%d holds succeeded", placed.Load())
	}
	c.wantFunds(5000, 0)
	c.want(c.debit("d", 1), "409 INSUFFICIENT_FUNDS")
}

func TestADuplicateIsToldSoBeforeFundsOrBlocking(t *testing.T) {
	c := open(t, walletsim.Config{})
	first := c.want(c.debit("r", 5000), "201")
	c.set(walletsim.Conditions{Blocked: []string{"A"}})
	if again := c.want(c.debit("r", 5000), "409 DUPLICATE_REFERENCE"); again.DebitID != first.DebitID {
		t.Errorf("id %q, then %q", first.DebitID, again.DebitID)
	}
	c.want(c.debit("r", 1), "422 REFERENCE_REUSED")
	c.want(c.credit("r", 5000), "423 ACCOUNT_BLOCKED")
	c.set(walletsim.Conditions{})
	c.want(c.credit("r", 5000), "201")
	c.want(c.do("POST", "/v1/accounts/X/debits", "", movement("r", 1)), "423 ACCOUNT_BLOCKED")
	c.wantFunds(5000, 5000)
}

func TestLookupsAnswerForUnknownAndBlockedAccounts(t *testing.T) {
	c := open(t, walletsim.Config{})
	for _, path := range []string{"/v1/accounts/X/debits", "/v1/accounts/nobody/debits", "/v2/accounts/nobody/holds"} {
		if a := c.want(c.get(path+"?reference=r"), "200"); a.Items == nil || len(a.Items) != 0 {
			t.Errorf("%s: items %v", path, a.Items)
		}
	}
	c.want(c.get("/v1/accounts/nobody"), "404 ACCOUNT_NOT_FOUND")
	c.want(c.get("/v2/holds/none"), "404 HOLD_NOT_FOUND")
}

func TestBlockingStopsNeitherCaptureNorRelease(t *testing.T) {
	c := open(t, walletsim.Config{})
	one, two := c.hold("1", 100), c.hold("2", 200)
	c.set(walletsim.Conditions{Blocked: []string{"A"}})
	c.want(c.end("capture", one.HoldID, "1"), "200 CAPTURED")
	if e := c.last(); e.Account != "A" || e.Reference != "1" || e.Amount != 100 || e.ID != one.HoldID {
		t.Errorf("the capture's entry does not carry its hold: %+v", e)
	}
	c.want(c.end("release", two.HoldID, "2"), "200 RELEASED")
	c.wantFunds(4900, 4900)
}

func TestAHoldExpiresAtItsExactMomentThoughNobodyLooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, walletsim.Config{})
		h := c.hold("h", 1000)
		time.Sleep(10*time.Second - 1)
		c.wantFunds(5000, 4000)
		time.Sleep(time.Hour)
		if e := c.last(); e.Op != history.OpExpire || e.At != 10*time.Second || e.ID != h.HoldID {
			t.Errorf("last entry %+v", e)
		}
		c.want(c.end("capture", h.HoldID, "k"), "409 HOLD_NOT_ACTIVE")
		c.want(c.end("release", h.HoldID, "k"), "200 EXPIRED")
		c.want(c.hold("h", 1000), "201 HELD")
		c.wantFunds(5000, 5000)
	})
}

func TestMalformedRequestsMoveNothing(t *testing.T) {
	c := open(t, walletsim.Config{})
	for _, body := range []string{
		"", "[]", movement("r", 0), movement("r", -1), movement("", 1), movement("r", 1) + "{}", movement("r", 1) + "{",
		movement(strings.Repeat("r", 256), 1), strings.Repeat(" ", 16<<10) + movement("r", 1),
		`{"reference":"r","amount":1.5,"currency":"EUR"}`, `{"reference":"r","amount":"1","currency":"EUR"}`,
		`{"reference":"r","amount":18446744073709551617,"currency":"EUR"}`, `{"reference":"r","amount":1}`,
	} {
		c.want(c.do("POST", "/v1/accounts/A/credits", "", body), "400 INVALID_REQUEST")
	}
	c.want(c.do("POST", "/v2/accounts/A/holds", "k", movement("r", 1)), "400 INVALID_REQUEST")
	c.want(c.end("capture", "h", ""), "400 INVALID_REQUEST")
	c.wantFunds(5000, 5000)
	c.want(c.do("POST", "/v1/accounts/A/debits", "", "{\r\n \"amount\": 1 , \"reference\": \"r\", \"currency\": \"EUR\"}\n"), "201")
}

func TestTheJournalAlwaysExplainsTheBooks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			c := open(t, walletsim.Config{Seed: rapid.Uint64().Draw(t, "seed")})
			c.set(walletsim.Conditions{LegacyRate: 0.3, TopUpRate: 0.3, LegacyMin: 1, LegacyMax: 2000})
			name, amount := rapid.SampledFrom([]string{"a", "b", "c", "d"}), rapid.SampledFrom([]int64{1, 1000, 2500, 5000})
			ids, requests := []string{"none"}, 0
			t.Repeat(map[string]func(*rapid.T){
				"debit":  func(t *rapid.T) { requests++; c.debit(name.Draw(t, "ref"), amount.Draw(t, "amount")) },
				"credit": func(t *rapid.T) { requests++; c.credit(name.Draw(t, "ref"), amount.Draw(t, "amount")) },
				"hold": func(t *rapid.T) {
					requests++
					if h := c.hold(name.Draw(t, "ref"), amount.Draw(t, "amount")); h.HoldID != "" {
						ids = append(ids, h.HoldID)
					}
				},
				"end": func(t *rapid.T) {
					requests++
					c.end(rapid.SampledFrom([]string{"capture", "release"}).Draw(t, "how"), rapid.SampledFrom(ids).Draw(t, "id"), name.Draw(t, "key"))
				},
				"wait": func(t *rapid.T) { time.Sleep(time.Duration(rapid.IntRange(1, 10).Draw(t, "seconds")) * time.Second) },
				"":     func(t *rapid.T) { audit(t, c.books(), requests) },
			})
		})
	})
}

func audit(t *rapid.T, books history.Wallet, requests int) {
	a := books.Accounts[0]
	balance, held, once := a.Opening, int64(0), map[string]bool{}
	for i, e := range books.Journal {
		if i > 0 && e.At < books.Journal[i-1].At {
			t.Fatalf("out of order: %+v", e)
		}
		if !slices.Contains([]string{history.OpExpire, history.OpLegacy, history.OpTopUp}, e.Op) {
			requests--
		}
		if e.Result != history.Applied {
			continue
		}
		effect := e.ID
		switch e.Op {
		case history.OpDebit, history.OpLegacy:
			balance -= e.Amount
		case history.OpCredit, history.OpTopUp:
			balance += e.Amount
		case history.OpHold:
			held += e.Amount
		case history.OpCapture:
			balance -= e.Amount
			fallthrough
		default:
			held, effect = held-e.Amount, "end of "+e.ID
		}
		if e.Account != "A" || held < 0 || balance < held || e.ID != "" && once[effect] {
			t.Fatalf("balance %d and held %d after %+v", balance, held, e)
		}
		once[effect] = true
	}
	if balance != a.Closing || held != a.Held || requests != 0 {
		t.Fatalf("the journal gives %d, %d held, and misses %d requests; the books say %+v", balance, held, requests, a)
	}
}

type discard struct{ header http.Header }

func (d discard) Header() http.Header       { return d.header }
func (discard) Write(b []byte) (int, error) { return len(b), nil }
func (discard) WriteHeader(int)             {}

type body struct{ strings.Reader }

func (*body) Close() error { return nil }

func BenchmarkDebit(b *testing.B) {
	w, _ := walletsim.New(walletsim.Config{Accounts: []walletsim.Account{{No: "A", Currency: "EUR", Balance: 1 << 50}}})
	request, rw, content := httptest.NewRequest(http.MethodPost, "/v1/accounts/A/debits", nil), discard{http.Header{}}, new(body)
	request.Body = content
	bodies := make([]string, b.N)
	for i := range bodies {
		bodies[i] = movement(fmt.Sprintf("%036d", i), 100)
	}
	b.ReportAllocs()
	b.ResetTimer()
	for _, text := range bodies {
		content.Reset(text)
		w.ServeHTTP(rw, request)
	}
}
