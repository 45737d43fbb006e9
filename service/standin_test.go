package service_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/operate"
	"safeledger/service/payment"
	"safeledger/walletsim"
)

const (
	unavailable = "DECLINED WALLET_UNAVAILABLE"
	standInOn   = "standin.enabled=true standin.currency=EUR standin.floor=1000 standin.account-cap=3000 standin.account-count=3 standin.global-cap=9000"
)

func TestWithDefaultSwitchesNothingStandsIn(t *testing.T) {
	s := newShop(t)
	in := s.start("")
	in.expect(in.pay("known", 1), "APPROVED")
	s.wallet.set(down)
	for i := range 30 { // through the wallet's own 503s and on past the breaker's opening
		in.expect(in.pay(strconv.Itoa(i), 1), unavailable)
	}
	testkit.Equal(t, "exposure rows", s.Int(`SELECT count(*) FROM exposure`), 0)
}

func TestStandInsSurviveARestartAndALegacyDebit(t *testing.T) {
	s := newShop(t)
	s.switches(standInOn)
	in := s.start("")
	in.expect(in.pay("known", 1000), "APPROVED")
	s.wallet.set(down)
	for _, key := range []string{"a", "b", "c"} {
		testkit.Equal(t, "standIn", in.expect(in.pay(key, 1000), "APPROVED").StandIn, true)
	}
	in.stop()
	s.wallet.set(healthy)
	legacy := httptest.NewRequest(http.MethodPost, "/v1/accounts/A/debits", strings.NewReader(`{"reference":"legacy","amount":7000,"currency":"EUR"}`))
	legacy.Header.Set("Content-Type", "application/json")
	s.wallet.ServeHTTP(httptest.NewRecorder(), legacy)

	s.start("")
	testkit.Await(t, "every stand-in to end", func() bool {
		s.Advance(time.Second)
		return s.Int(`SELECT count(*) FROM payment WHERE state = 'STANDIN_APPROVED'`) == 0
	})
	testkit.Equal(t, "stand-ins", s.Text(`SELECT string_agg(state, ' ' ORDER BY state) FROM payment WHERE mode = 'STAND_IN'`), "DEBITED DEBITED STANDIN_UNRECOVERED")
	testkit.Equal(t, "exposure", s.Text(`SELECT amount || ' of ' || approved FROM exposure WHERE account = ''`), "1000 of 3000")
	s.wallet.expect("debit debit debit debit", 0)
}

func TestOnlyTheWalletsCertainTroubleOnAGoodAccountStandsIn(t *testing.T) {
	s := newShop(t)
	s.switches(standInOn)
	in := s.start("decision-permits=1 breaker-min-calls=100")
	s.wallet.set(down)
	in.expect(in.pay("never seen", 1), unavailable)
	s.wallet.set(healthy)
	arrived, resume := s.wallet.stall("debits")
	in2 := s.start("")
	in2.expect(in2.pay("known", 1, "Request-Deadline-Ms", "0"), "DECLINED DEADLINE_EXCEEDED")
	slow := in.payLater("slow", 1)
	arrived()
	in2.expect(in2.pay("approved", 1), "APPROVED")
	in.expect(in.pay("bulkhead full", 1), unavailable)
	resume()
	in.expect(receive(t, slow), "APPROVED")

	s.wallet.set(down)
	in.expect(in.pay("deadline spent", 1, "Request-Deadline-Ms", "0"), "DECLINED DEADLINE_EXCEEDED")
	s.wallet.delay("debits")
	in.expect(in.pay("ambiguous", 1), timedOut)
	s.wallet.set(blocked)
	in.expect(in.pay("blocked", 1), "DECLINED ACCOUNT_BLOCKED")
	s.wallet.set(down)
	in.expect(in.pay("since blocked", 1), unavailable)
	s.await(0, `mode = 'STAND_IN'`)

	s.wallet.set(healthy)
	in.expect(in.pay("good again", 1), "APPROVED")
	s.wallet.set(down)
	testkit.Equal(t, "standIn", in.pay("stood in", 1).StandIn, true)
	s.switches("standin.enabled=false")
	in.expect(in.pay("just switched off", 1), unavailable)
}

func TestSixtyFourTillsOnThreeInstancesNeverPassACapByOneUnit(t *testing.T) {
	for name, tc := range map[string]struct {
		limits                   string
		total, mostOwn, approved int64
	}{
		"global cap":    {"standin.global-cap=2599", 2500, -1, 25},
		"account cap":   {"standin.account-cap=399", 2400, 300, 24},
		"account count": {"standin.account-count=2", 1600, 200, 16},
	} {
		t.Run(name, func(t *testing.T) {
			var accounts []walletsim.Account
			for i := range 8 {
				accounts = append(accounts, walletsim.Account{No: strconv.Itoa(i), Currency: "EUR", Balance: 10_000})
			}
			s := newShop(t, accounts...)
			s.switches(standInOn + " standin.account-cap=9000 standin.account-count=90 " + tc.limits)
			instances := []*instance{s.start("decision-permits=64"), s.start("decision-permits=64"), s.start("decision-permits=64")}
			for _, a := range accounts {
				instances[0].expect(instances[0].post(a.No, sale(a.No, 1, "EUR")), "APPROVED")
			}
			s.wallet.set(down)
			together(64, func(i int) {
				for round := range 2 {
					instances[i%3].insist(fmt.Sprint(i, "-", round), sale(strconv.Itoa(i%8), 100, "EUR"))
				}
			})
			testkit.Equal(t, "approved", s.Int(`SELECT count(*) FROM payment WHERE mode = 'STAND_IN'`), tc.approved)
			testkit.Equal(t, "the counter", s.Int(`SELECT amount FROM exposure WHERE account = ''`), tc.total)
			if tc.mostOwn > 0 {
				testkit.Equal(t, "most on one account", s.Int(`SELECT max(amount) FROM exposure WHERE account <> ''`), tc.mostOwn)
			}
		})
	}
}

func TestAWrittenOffStandInBarsItsAccountUntilAnOperatorLiftsTheBar(t *testing.T) {
	s := newShop(t)
	s.switches(standInOn)
	in := s.start("")
	in.stop()
	debt := s.Live(ledgertest.Intent("debt", payment.DirectDebit), ledgertest.StandIn, ledgertest.NotFound)
	desk, by := operate.Desk{Store: s.Store}, operate.Signature{Who: "ops", Why: "test"}
	_, err := desk.WriteOff(t.Context(), debt.ID, by)
	testkit.Must(t, err)
	in.expect(in.pay("approved since", 1), "APPROVED")
	s.wallet.set(down)
	in.expect(in.pay("barred", 1), unavailable)
	testkit.Equal(t, "the limit", s.Load("barred").Limit, payment.UnpaidDebt)

	lifted, err := desk.LiftBar(t.Context(), "A", by)
	testkit.Must(t, err)
	testkit.Equal(t, "forgiven", lifted.Forgiven.Items[0].ID, debt.ID)
	testkit.Equal(t, "the trail", s.Text(`SELECT subject FROM operator_action WHERE action = 'lift-bar'`), debt.ID.String())
	testkit.Equal(t, "standIn", in.pay("lifted", 1).StandIn, true)
	if _, err := desk.LiftBar(t.Context(), "A", by); err == nil {
		t.Error("a bar was lifted twice")
	}
	s.Live(ledgertest.Intent("second debt", payment.DirectDebit), ledgertest.StandIn, ledgertest.NotFound)
	in.expect(in.pay("barred again", 1), unavailable)
	testkit.Equal(t, "the limit", s.Load("barred again").Limit, payment.UnpaidDebt)
}
