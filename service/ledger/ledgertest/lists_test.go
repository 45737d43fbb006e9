package ledgertest_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/operate"
	"safeledger/service/payment"
)

// The in-memory store has no operator's lists, so these are held to plain loops over all the payments.
func TestAnOperatorsFiltersPickWhatTheySay(t *testing.T) {
	l, reached := ledgertest.New(t), map[string]bool{}
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		w := newTwins(ctx, t, l, reached)
		b := books{twins: w, desk: operate.Desk{Store: l.Store}}
		for range 10 {
			b.addPayment(t)
		}
		b.checkStandingLists(t)
		for range 2 {
			b.checkSales(t)
			b.checkTotals(t)
			b.checkWork(t)
			b.checkRedrive(t)
			b.checkWriteOffs(t)
		}
	})
	for _, what := range []string{"redrive", "write-off"} {
		if !reached[what] {
			t.Errorf("no run reached a %s", what)
		}
	}
}

type books struct {
	*twins
	desk operate.Desk
}

var signed = operate.Signature{Who: "who", Why: "why"}

// addPayment takes a new payment some steps on, with hours between them.
func (b books) addPayment(t *rapid.T) {
	in := b.drawIntent(t)
	in.Key = in.ID.String()
	testkit.Must(t, b.sql.Store.Begin(b.ctx, in))
	anyMove := func(p *payment.Payment) payment.Change { return pick(t, "move", ledgertest.Moves(*p)...) }
	for _, step := range pick(t, "life",
		[]ledgertest.Step{ledgertest.StandIn, ledgertest.NotFound}, []ledgertest.Step{ledgertest.StandIn, ledgertest.Die},
		[]ledgertest.Step{ledgertest.Abandon, ledgertest.Die}, slices.Repeat([]ledgertest.Step{anyMove}, rapid.IntRange(0, 5).Draw(t, "steps"))) {
		p, err := b.sql.Store.Load(b.ctx, ledger.Ref{Scope: in.Scope, ID: in.ID})
		if testkit.Must(t, err); len(ledgertest.Moves(p)) == 0 || p.Tombstone() {
			return
		}
		b.wait(pick(t, "wait", 0, time.Hour, 7*time.Hour))
		testkit.Must(t, b.sql.Store.Commit(b.ctx, step(&p)))
	}
}

// where lists the payments that meet a condition, in order of id.
func (b books) where(t *rapid.T, holds func(p *payment.Payment) bool) (found []payment.Payment) {
	testkit.Must(t, b.sql.Store.Export(b.ctx, ledger.Range{}, ledger.Visitor{
		Payment: func(p *payment.Payment) {
			if holds(p) {
				found = append(found, *p)
			}
		},
		Event: func(ledger.Event) {}, Reversal: func(payment.Reversal, bool) {}, Exposure: func(ledger.Exposure) {}, Switches: func(ledger.SwitchChange) {},
	}))
	return found
}

// is reports whether a field meets a filter, which may be empty.
func is(wanted, have string) bool { return wanted == "" || strings.EqualFold(wanted, have) }

// drawPeriod draws ends on the hour, as the payments' own times are.
func (b books) drawPeriod(t *rapid.T) (p operate.Period, has func(time.Time) bool) {
	hour := func(label string) time.Time {
		if rapid.Bool().Draw(t, label+" is open") {
			return time.Time{}
		}
		return start.Add(time.Duration(rapid.IntRange(0, int(b.now.Sub(start).Hours())).Draw(t, label)) * time.Hour)
	}
	zone, err := time.LoadLocation(pick(t, "zone", "UTC", "Asia/Tokyo", "America/Denver"))
	testkit.Must(t, err)
	p = operate.Period{From: hour("from"), To: hour("to"), Zone: zone}
	return p, func(at time.Time) bool { return !at.Before(p.From) && (p.To.IsZero() || at.Before(p.To)) }
}

func (b books) drawSearch(t *rapid.T) (operate.Search, []payment.Payment) {
	period, during := b.drawPeriod(t)
	s := operate.Search{Period: period, Account: pick(t, "account", "", "A"), Scope: pick(t, "scope", "", "b"), Currency: pick(t, "currency", "", "eur")}
	s.Statuses = pick(t, "statuses", nil, nil, []string{"approved"}, []string{"REVERSED", "standin-unrecovered"}, []string{"pending"})
	return s, b.where(t, func(p *payment.Payment) bool {
		named := func(status string) bool {
			return is(strings.ReplaceAll(status, "-", "_"), string(p.State)) || p.State != payment.Pending && is(status, p.Status())
		}
		return !p.Tombstone() && during(p.CreatedAt) && is(s.Account, p.Account) && is(s.Scope, p.Scope) && is(s.Currency, p.Currency) &&
			(s.Statuses == nil || slices.ContainsFunc(s.Statuses, named))
	})
}

// summary is what a list must show: its first payments, and the count and sums of all.
func summary(all []payment.Payment, limit int) string {
	var ids []uuid.UUID
	sums := map[string]int64{}
	for _, p := range all {
		ids, sums[p.Currency] = append(ids, p.ID), sums[p.Currency]+p.Amount
	}
	return fmt.Sprint(ids[:min(limit, len(ids))], len(all), sums)
}

func summaryOf(list operate.List) string {
	var ids []uuid.UUID
	sums := map[string]int64{}
	for _, item := range list.Items {
		ids = append(ids, item.ID)
	}
	for _, total := range list.Totals {
		sums[total.Amount.Currency] += total.Amount.Minor
	}
	return fmt.Sprint(ids, list.Count, sums)
}

func (b books) checkSales(t *rapid.T) {
	search, want := b.drawSearch(t)
	slices.SortFunc(want, func(x, y payment.Payment) int {
		return cmp.Or(y.CreatedAt.Compare(x.CreatedAt), bytes.Compare(y.ID[:], x.ID[:]))
	})
	limit := pick(t, "limit", 99, 2)
	sales, err := b.desk.Sales(b.ctx, search, limit)
	testkit.Must(t, err)
	got := operate.List{Count: sales.Count, Totals: sales.Totals}
	for _, sale := range sales.Items {
		got.Items = append(got.Items, operate.Item{ID: sale.ID})
	}
	testkit.Equal(t, "the sales", summaryOf(got), summary(want, limit))
}

func (b books) checkTotals(t *rapid.T) {
	search, sales := b.drawSearch(t)
	type figures struct{ approved, reversed, declined, net, uncollected int64 }
	want, got := map[string]figures{}, map[string]figures{}
	for _, p := range sales {
		row := p.CreatedAt.In(search.Zone).Format(time.DateOnly) + p.Scope + p.Currency
		f := want[row]
		switch {
		case p.State == payment.Pending:
		case p.Reason != "":
			f.declined++
		case p.State == payment.ReversalPending || p.State == payment.Reversed:
			f.approved, f.reversed = f.approved+1, f.reversed+1
		default:
			if f.approved, f.net = f.approved+1, f.net+p.Amount; p.State != payment.Debited && p.State != payment.Captured {
				f.uncollected += p.Amount
			}
		}
		want[row] = f
	}
	totals, err := b.desk.Totals(b.ctx, search)
	testkit.Must(t, err)
	for _, d := range totals {
		got[d.Day+d.Scope+d.Currency] = figures{int64(d.Approved), int64(d.Reversed), int64(d.Declined), d.Net.Minor, d.Uncollected.Minor}
	}
	testkit.Equal(t, "the totals", fmt.Sprint(got), fmt.Sprint(want))
}

func (b books) drawFilter(t *rapid.T) (f operate.Filter, picks func(*payment.Payment) bool) {
	f = operate.Filter{
		Account: pick(t, "account", "", "", "A"), Scope: pick(t, "scope", "", "", "b"), Currency: pick(t, "currency", "", "", "eur"),
		Kind: pick(t, "kind", "", "", "", "post_standin"), Error: pick(t, "error", "", "", "", "account_blocked"),
	}
	return f, func(p *payment.Payment) bool {
		return is(f.Account, p.Account) && is(f.Scope, p.Scope) && is(f.Currency, p.Currency) && is(f.Kind, p.Work()) && is(f.Error, p.LastError)
	}
}

func (b books) checkWork(t *rapid.T) {
	f, picks := b.drawFilter(t)
	f.Dead = rapid.Bool().Draw(t, "dead")
	work, err := b.desk.Work(b.ctx, f, 2)
	testkit.Must(t, err)
	testkit.Equal(t, "the work", summaryOf(work.List), summary(b.where(t, func(p *payment.Payment) bool {
		return picks(p) && (p.Queue == payment.QueueDead || !f.Dead && (p.Queue == payment.QueueWork || p.Queue == payment.QueuePending))
	}), 2))
}

// checkStandingLists checks the lists that take no filter.
func (b books) checkStandingLists(t *rapid.T) {
	const limit = 2
	work, workErr := b.desk.Work(b.ctx, operate.Filter{}, limit)
	drift, driftErr := b.desk.Drift(b.ctx, limit)
	uncaptured, uncapturedErr := b.desk.Uncaptured(b.ctx, limit)
	exposure, exposureErr := b.desk.Exposure(b.ctx, limit)
	testkit.Must(t, errors.Join(workErr, driftErr, uncapturedErr, exposureErr))
	check := func(name string, list operate.List, belongs func(p *payment.Payment) bool) {
		testkit.Equal(t, name, summaryOf(list), summary(b.where(t, belongs), limit))
	}
	check("closed refunds", work.ClosedRefunds, func(p *payment.Payment) bool { return p.State == payment.ReversalPending && p.Queue == payment.NoQueue })
	check("drift", drift, func(p *payment.Payment) bool { return p.Drifted })
	check("uncaptured holds", uncaptured, func(p *payment.Payment) bool { return p.State == payment.CaptureFailed })
	check("stand-ins", exposure.StandIns, func(p *payment.Payment) bool { return p.Exposure == payment.ExposureOpen })
	check("barring stand-ins", exposure.Barring, (*payment.Payment).UnpaidStandIn)
}

func (b books) checkRedrive(t *rapid.T) {
	f, picks := b.drawFilter(t)
	b.checkBulk(t, "redrive", func(p *payment.Payment) bool { return picks(p) && p.Queue == payment.QueueDead }, func(limit int, dryRun bool) (operate.List, error) {
		result, err := b.desk.Redrive(b.ctx, operate.Redrive{Filter: f, Limit: limit, Rate: 10_000, DryRun: dryRun}, signed)
		return result.Redriven, err
	})
}

func (b books) checkWriteOffs(t *rapid.T) {
	f, picks := b.drawFilter(t)
	period, during := b.drawPeriod(t)
	b.checkBulk(t, "write-off", func(p *payment.Payment) bool {
		return picks(p) && during(p.CreatedAt) && p.Exposure == payment.ExposureOpen && p.Queue != payment.QueueWork && p.Queue != payment.QueueDead
	}, func(limit int, dryRun bool) (operate.List, error) {
		result, err := b.desk.WriteOffAll(b.ctx, operate.WriteOffs{Filter: f, Period: period, Limit: limit, DryRun: dryRun}, signed)
		return result.WrittenOff, err
	})
}

// checkBulk gives a command that must change the first payments that it picks, and no others.
func (b books) checkBulk(t *rapid.T, name string, picks func(*payment.Payment) bool, command func(limit int, dryRun bool) (operate.List, error)) {
	limit, dryRun, versions := pick(t, "limit", 99, 1), pick(t, "dry run", false, false, true), map[uuid.UUID]int32{}
	want := b.where(t, func(p *payment.Payment) bool { versions[p.ID] = p.Version; return picks(p) })
	want = want[:min(limit, len(want))]
	done, err := command(limit, dryRun)
	testkit.Must(t, err)
	testkit.Equal(t, "the list of the "+name, summaryOf(done), summary(want, limit))
	if dryRun {
		want = nil
	}
	changed := b.where(t, func(p *payment.Payment) bool { return p.Version != versions[p.ID] })
	testkit.Equal(t, "changed by the "+name, summary(changed, limit), summary(want, limit))
	b.reached[name] = b.reached[name] || len(changed) > 0
}
