package whatif

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"math"
	"slices"
	"strconv"

	"safeledger/reports/page"
	"safeledger/service/money"
	"safeledger/service/switches"
)

// CSV is the file that lists each setting under each seed.
const CSV = "what-if.csv"

//go:embed report.html
var reportHTML string

var reportPage = page.New(reportHTML)

// Report is the advice, and the figures behind it.
type Report struct {
	*Assumptions
	Rows []*Row // the largest gain first
	// Advised is nil if stand-in should stay off. Safest is the advice among the settings whose caps
	// alone keep to the budget, or nil.
	Advised, Safest *Row
	Confirmations   []Confirmation // of Advised

	// These are set if a ledger was read.
	Past    *Past
	Origins []Origin

	trials []Trial
	choice choice
}

// New chooses a setting from a sweep's trials, and measures them all.
func New(a *Assumptions, trials []Trial) *Report {
	r := &Report{Assumptions: a, trials: trials, choice: a.choose(trials)}
	for _, t := range trials {
		r.Rows = append(r.Rows, a.measure(t.Setting, t.Measuring))
	}
	slices.SortStableFunc(r.Rows, func(x, y *Row) int {
		return cmp.Or(cmp.Compare(y.Saved.Value, x.Saved.Value), cmp.Compare(x.LossAtRisk, y.LossAtRisk))
	})
	leastLoss := int64(math.MaxInt64)
	for _, row := range r.Rows {
		row.Efficient = row.LossAtRisk < leastLoss
		leastLoss = min(leastLoss, row.LossAtRisk)
	}
	slices.SortStableFunc(r.Rows, func(x, y *Row) int { return cmp.Compare(y.Gain.Value, x.Gain.Value) })
	for i, row := range r.Rows {
		row.Number = i + 1
	}
	certain := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return a.bound(t.Setting) > a.LossBudget.Minor })
	r.Advised, r.Safest = r.row(r.choice.Setting), r.row(a.choose(certain).Setting)
	return r
}

// row is nil for the zero Setting.
func (r *Report) row(s Setting) *Row {
	if at := slices.IndexFunc(r.Rows, func(row *Row) bool { return row.Setting == s }); at >= 0 {
		return r.Rows[at]
	}
	return nil
}

// Confirm runs the advised setting through the whole service. A run that breaks an invariant gives a *ViolationError.
func (r *Report) Confirm(ctx context.Context) (err error) {
	if r.Advised != nil {
		r.Confirmations, err = r.confirm(ctx, r.Advised.Setting)
	}
	return err
}

// Contradicted reports whether the whole service decided otherwise than the sweep supposed.
func (r *Report) Contradicted() bool {
	return slices.ContainsFunc(r.Confirmations, func(c Confirmation) bool { return float64(c.Same) < leastAgreement*float64(c.Decisions) })
}

// Command is the command line that puts a setting in force.
func (r *Report) Command(row *Row) string {
	return "safeledger switches set " + switches.Pairs(row.Switches(r.Currency)) + ` --reason "chosen from the what-if sweep"`
}

// Write writes the page and the CSV into dir.
func (r *Report) Write(dir string) error {
	sheet := page.NewSheet("currency", "floor", "account_cap", "account_count", "global_cap", "seed",
		"simulated_at_stake", "simulated_saved", "simulated_saved_sales", "simulated_lost", "simulated_lost_to_drainers", "seed_used_for")
	decimal := func(minor int64) string { return money.Decimal(minor, r.Currency) }
	for _, t := range r.trials {
		floor, accountCap, count, globalCap := decimal(t.Floor), decimal(t.AccountCap), strconv.FormatInt(t.AccountCount, 10), decimal(t.GlobalCap)
		write := func(outcomes []Outcome, firstSeed int, use string) {
			for i, o := range outcomes {
				sheet.Row(r.Currency, floor, accountCap, count, globalCap, strconv.Itoa(firstSeed+i),
					decimal(o.AtStake), decimal(o.Saved), strconv.Itoa(o.SavedSales), decimal(o.Lost), decimal(o.Drained), use)
			}
		}
		write(t.Choosing, 1, "choosing")
		write(t.Measuring, firstMeasuringSeed, "measuring")
	}
	return errors.Join(page.Write(dir, reportPage, r), sheet.Write(dir, CSV))
}
