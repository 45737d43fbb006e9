package chaos

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"safeledger/scenarios"
	"safeledger/service/operate"
	"safeledger/service/payment"
)

// sums are the count and the amount of some payments, by currency.
type sums map[string][2]int64

func (s sums) add(currency string, count int, amount int64) {
	s[currency] = [2]int64{s[currency][0] + int64(count), s[currency][1] + amount}
}

// Review implements Desk.
func (d ServiceDesk) Review(ctx context.Context, all []payment.Payment) (flaws []string, err error) {
	const shown = 2 // The totals must cover more than what is shown.
	compare := func(name string, list operate.List, listErr error, belongs func(*payment.Payment) bool) {
		want, got, count := sums{}, sums{}, 0
		for i := range all {
			if p := &all[i]; belongs(p) {
				want.add(p.Currency, 1, p.Amount)
				count++
			}
		}
		for _, total := range list.Totals {
			got.add(total.Amount.Currency, total.Count, total.Amount.Minor)
		}
		if err = cmp.Or(err, listErr); !maps.Equal(got, want) || list.Count != count || len(list.Items) != min(count, shown) {
			flaws = append(flaws, fmt.Sprintf("the operator's list of %s shows %d of %d payments, and the totals %v; the ledger has %v", name, len(list.Items), list.Count, got, want))
		}
	}
	account, scope := scenarios.AccountNo(1), scopeName(1)
	for _, f := range []operate.Filter{{}, {Dead: true}, {Account: account, Scope: scope}, {Currency: "eur", Kind: "reverse"}} {
		picked := func(p *payment.Payment) bool {
			return (f.Account == "" || p.Account == account && p.Scope == scope) && (f.Currency == "" || p.Currency == "EUR" && strings.EqualFold(p.Work(), f.Kind))
		}
		work, err := d.Work(ctx, f, shown)
		compare(fmt.Sprintf("work %+v", f), work.List, err, func(p *payment.Payment) bool {
			return picked(p) && (p.Queue == payment.QueueDead || !f.Dead && (p.Queue == payment.QueueWork || p.Queue == payment.QueuePending))
		})
		compare(fmt.Sprintf("closed refunds %+v", f), work.ClosedRefunds, err, func(p *payment.Payment) bool {
			return picked(p) && p.State == payment.ReversalPending && p.Queue == payment.NoQueue
		})
	}
	drift, listErr := d.Drift(ctx, shown)
	compare("drift", drift, listErr, func(p *payment.Payment) bool { return p.Drifted })
	uncaptured, listErr := d.Uncaptured(ctx, shown)
	compare("uncaptured holds", uncaptured, listErr, func(p *payment.Payment) bool { return p.State == payment.CaptureFailed })
	exposure, listErr := d.Exposure(ctx, shown)
	compare("stand-ins", exposure.StandIns, listErr, func(p *payment.Payment) bool { return p.Exposure == payment.ExposureOpen })
	return flaws, err
}
