package faulty_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
	"safeledger/walletsim/faulty"
)

func TestEachFaultShowsAllItsFormsAndNoOther(t *testing.T) {
	var gatewayForms []string
	for _, result := range []string{history.Applied, history.Dropped} {
		for _, status := range []int{302, 500, 502, 503, 504} {
			gatewayForms = append(gatewayForms, fmt.Sprintf("%s, unclear: %d unreadable", result, status))
		}
	}
	forms := map[fault.Kind][]string{
		fault.WalletLatency:        {"APPLIED, unclear: silence"},
		fault.WalletLateLanding:    {"APPLIED, unclear: silence"},
		fault.WalletUnavailable:    {"UNAVAILABLE, clear: 503 UNAVAILABLE"},
		fault.WalletInvalidRequest: {"INVALID_REQUEST, clear: 400 INVALID_REQUEST"},
		fault.WalletLoseRequest:    {"DROPPED, unclear: reset", "DROPPED, unclear: silence"},
		fault.WalletLoseReply:      {"APPLIED, unclear: reset", "APPLIED, unclear: silence"},
		fault.WalletGatewayError:   gatewayForms,
		fault.WalletRateLimit:      {"APPLIED, clear: 201", "RATE_LIMITED, clear: 429 RATE_LIMITED 2"},
		fault.WalletBottleneck:     {"APPLIED, clear: 201", "APPLIED, unclear: silence", "UNAVAILABLE, clear: 503 UNAVAILABLE"},
		fault.WalletGarbledReply: {
			"APPLIED, unclear: 201", // with an id that is too long, or otherwise unusable
			"APPLIED, unclear: 201 mismatch", "APPLIED, unclear: 201 unreadable", "APPLIED, unclear: 409 DUPLICATE_REFERENCE",
			"APPLIED, unclear: 409 HOLD_NOT_ACTIVE", "APPLIED, unclear: 409 LEDGER_BUSY", "APPLIED, unclear: 418", "APPLIED, unclear: 422 REFERENCE_REUSED",
			"APPLIED, unclear: 500 INSUFFICIENT_FUNDS", "APPLIED, unclear: 502 UNAVAILABLE",
		},
	}
	for _, name := range faulty.Kinds() {
		kind := fault.Kind(name)
		if kind == fault.WalletForget || kind == fault.WalletShortHolds { // Neither strikes a debit.
			continue
		}
		withProxy(t, faulty.Options{}, func(p *proxied) {
			f := always(kind, 2*patience)
			f.Rate = 3
			p.set(f)
			answers := make([]answer, 100)
			var callers sync.WaitGroup
			for i := range answers {
				callers.Go(func() { answers[i] = p.debit(fmt.Sprint(i), 1) })
			}
			callers.Wait()
			var got []string
			for _, e := range p.settle() {
				i, _ := strconv.Atoi(e.Reference)
				got = append(got, describe(e, answers[i]))
				if admitted := kind == fault.WalletRateLimit && e.Result == history.Applied; !admitted && !slices.Equal(e.Faults, []int{f.ID}) {
					t.Errorf("%s: the entry %+v does not name the fault", kind, e)
				}
			}
			slices.Sort(got)
			if len(got) != len(answers) || !slices.Equal(slices.Compact(slices.Clone(got)), forms[kind]) {
				t.Errorf("%s: %d entries, in the forms %q", kind, len(got), slices.Compact(got))
			}
			p.wantAgreement()
		})
	}
}

func TestTheJournalAgreesWithTheWalletsOnEveryRouteOverRealSockets(t *testing.T) {
	p := newProxied(t, faulty.Options{}, serveOverLoopback)
	for _, amount := range []int64{100, 100, 101} {
		p.debit("sale", amount)
		p.post("/v1/accounts/A/credits", "sale", amount-50)
	}
	p.debit("too much", 2*openingBalance)
	p.debit("invalid", 0)
	p.post("/v1/accounts/nobody/debits", "sale", 1)
	captured, released, expired := p.hold("captured"), p.hold("released"), p.hold("expired")
	p.hold("captured")
	for _, key := range []string{"first", "first", "second"} {
		p.end("capture", captured, key)
		p.end("release", released, key)
	}
	if _, err := p.wallet.ExpireHolds(t.Context()); err != nil {
		t.Fatal(err)
	}
	p.end("release", expired, "late")
	p.end("capture", expired, "late")
	p.end("capture", "unknown", "lost")
	for _, path := range []string{
		"/v1/accounts/A", "/v1/accounts/A/debits?reference=sale", "/v1/accounts/A/debits?reference=none", "/v2/holds/" + captured,
		"/v2/holds/unknown", "/v2/accounts/A/holds?reference=released", "/v2/accounts/A/holds?reference=none", "/not-of-the-api",
	} {
		p.get(path)
	}
	p.wantAgreement()
}

func TestAForgottenMovementIsHiddenFromLookupsOnly(t *testing.T) {
	withProxy(t, faulty.Options{}, func(p *proxied) {
		p.set(faulty.Fault{Kind: string(fault.WalletForget), Share: 1, Account: "A"})
		answers := []answer{p.debit("sale", 1), p.get("/v1/accounts/A/debits?reference=sale"), {form: "201"}, p.get("/v2/holds/" + p.hold("held"))}
		var got []string
		for i, e := range p.settle() {
			got = append(got, describe(e, answers[i]))
		}
		want := []string{"APPLIED, clear: 201", "NOT_FOUND, clear: 200", "APPLIED, clear: 201", "HOLD_NOT_FOUND, clear: 404 HOLD_NOT_FOUND"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
		p.wantAgreement()
	})
}

func TestADelayedRequestLandsOrIsAbandoned(t *testing.T) {
	for _, tc := range []struct {
		kind      fault.Kind
		abandon   bool
		delay, at time.Duration
		want      string
	}{
		{fault.WalletLatency, true, time.Millisecond, time.Millisecond, "APPLIED, clear: 201"},
		{fault.WalletLatency, true, time.Minute, patience, "DROPPED, unclear: silence"},
		{fault.WalletLatency, false, time.Minute, time.Minute, "APPLIED, unclear: silence"},
		{fault.WalletLateLanding, true, time.Minute, time.Minute, "APPLIED, unclear: silence"},
	} {
		withProxy(t, faulty.Options{Abandon: tc.abandon}, func(p *proxied) {
			p.set(always(tc.kind, tc.delay))
			a := p.debit("sale", 1)
			synctest.Wait()
			if busy := p.Busy(); (busy == 1) != (tc.at > patience) {
				t.Errorf("%+v: %d busy once the caller has left", tc, busy)
			}
			if e := p.settle()[0]; describe(e, a) != tc.want || e.ReceivedAt != 0 || e.At != tc.at {
				t.Errorf("%+v: %s, with the entry %+v", tc, a.form, e)
			}
			p.wantAgreement()
		})
	}
}

func TestAShareOfNeverStrikesNothing(t *testing.T) {
	withProxy(t, faulty.Options{}, func(p *proxied) {
		p.set(faulty.Fault{Kind: string(fault.WalletUnavailable), Share: faulty.Never})
		if a := p.debit("sale", 1); a.form != "201" {
			t.Errorf("got %s", a.form)
		}
	})
}

func TestCloseCutsOffCallersAndDropsDelayedRequests(t *testing.T) {
	withProxy(t, faulty.Options{}, func(p *proxied) {
		p.set(always(fault.WalletLateLanding, time.Minute))
		time.AfterFunc(patience/2, p.Close)
		a := p.debit("sale", 1)
		if got := describe(p.settle()[0], a); got != "DROPPED, unclear: reset" {
			t.Errorf("got %s", got)
		}
		p.wantAgreement()
	})
}

func TestShortHoldsAreRefusedByName(t *testing.T) {
	h, f := faulty.New(newWallet(t), faulty.Options{}), always(fault.WalletShortHolds, time.Second)
	if err := h.Set([]faulty.Fault{f}); err == nil || !strings.Contains(err.Error(), f.Kind) {
		t.Errorf("Set returned %v", err)
	}
	reply := httptest.NewRecorder()
	h.ServeHTTP(reply, httptest.NewRequestWithContext(faulty.WithFault(t.Context(), f), "GET", "/v1/accounts/A", nil))
	if reply.Code != http.StatusNotImplemented || !strings.Contains(reply.Body.String(), f.Kind) {
		t.Errorf("a forced fault got %d %s", reply.Code, reply.Body)
	}
}

func TestAForcedFaultStrikesOnlyOnceInFrontOfTheSimulatedWallet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start := faulty.New(newWallet(t), faulty.Options{}), time.Now()
		ctx := faulty.WithFault(t.Context(), always(fault.WalletLatency, time.Second))
		h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, "GET", "/v1/accounts/A", nil))
		if took := time.Since(start); took != time.Second {
			t.Errorf("the request took %s", took)
		}
	})
}

func TestAWalletsOwnFailureReachesTheCallerAndIsJournaledAsUnknown(t *testing.T) {
	for name, tc := range map[string]struct {
		wallet http.HandlerFunc
		form   string
	}{
		"a bare 502":       {func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusBadGateway) }, "502 unreadable"},
		"an empty success": {func(rw http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(rw, "{}") }, "200"},
		"a broken reply":   {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "reset"},
		"no reply":         {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "silence"},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := &proxied{Handler: faulty.New(tc.wallet, faulty.Options{}), t: t, client: new(http.Client)}
			p.url, p.client.Transport = serveOverPipes(t, p)
			a := p.debit("sale", 1)
			if got := describe(p.settle()[0], a); got != "UNKNOWN, unclear: "+tc.form {
				t.Errorf("%s: got %s", name, got)
			}
		})
	}
}
