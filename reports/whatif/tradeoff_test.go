package whatif

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"safeledger/reports/page"
)

func sweep(budget int64) Sweep {
	trial := func(floor, globalCap, saved int64, losses ...int64) Trial {
		t := Trial{Setting: Setting{Floor: floor, AccountCap: 900, AccountCount: 2, GlobalCap: globalCap}}
		for _, lost := range losses {
			t.Outcomes = append(t.Outcomes, Outcome{AtStake: 50000, Saved: saved, SavedSales: 4, Lost: lost})
		}
		return t
	}
	return Sweep{Currency: "EUR", Outages: 2, Budget: budget, Trials: []Trial{
		trial(1, 1000, 900, 10, 10, 10),
		trial(2, 9000, 5000, 1000, 2000, 3000), // as the next, with a looser cap
		trial(3, 8000, 5000, 1000, 2000, 3000),
		trial(4, 9000, 4000, 2500, 2500, 2500), // saves less and loses more
		trial(5, 20000, 9000, 2000, 2000, 5000),
	}}
}

func TestTheFiguresMatchACaseWorkedByHand(t *testing.T) {
	r := New(sweep(3000))
	// The deviation is 1000, and Student's t for 2 degrees of freedom is 4.3027: 2000 ± 4302.7/√3.
	if want := (Estimate{Mean: 2000, Low: 0, High: 4484, Most: 3000}); r.Best.Floor != 3 || r.Best.Lost != want || r.Best.Bound != 16000 || r.Safest.Floor != 1 {
		t.Errorf("best %+v, safest %+v", r.Best, r.Safest)
	}
	for _, row := range r.Rows {
		if row.Efficient != (row.Floor%2 == 1) || row.Within != (row.Floor != 5) {
			t.Errorf("%+v", row)
		}
	}
}

func TestThePageRecommendsASettingOrNone(t *testing.T) {
	for budget, wants := range map[int64][]string{
		3000: {"a floor of EUR 0.03 with a global cap of EUR 80.00", "saves EUR 50.00 of the EUR 500.00", "EUR 160.00 over all 2", "whatever happens",
			"safeledger switches set standin.account-cap=900 standin.account-count=2 standin.currency=EUR standin.enabled=true standin.floor=3 standin.global-cap=8000 --reason"},
		9: {"Leave stand-in off", "Simulated, not real money"},
	} {
		dir := t.TempDir()
		if err := New(sweep(budget)).Write(dir); err != nil {
			t.Fatal(err)
		}
		html, _ := os.ReadFile(filepath.Join(dir, page.Index))
		for _, want := range wants {
			if !strings.Contains(page.Text(string(html)), want) {
				t.Errorf("budget %d: the page lacks %q", budget, want)
			}
		}
		if sheet, _ := os.ReadFile(filepath.Join(dir, CSV)); !strings.HasSuffix(string(sheet), "EUR,0.05,9.00,2,200.00,3,500.00,90.00,4,50.00\n") {
			t.Error(string(sheet))
		}
	}
}
