package live_test

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"safeledger/chaos"
	"safeledger/chaos/live"
	"safeledger/internal/process"
	"safeledger/internal/testkit"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// Debits that drift, then stand-ins that blocked accounts leave unrecovered.
const eventful = `
duration: 11s
instances: 2
accounts: {count: 4, balance: 9000}
traffic: {rate: 10, amount: {min: 100, max: 200}}
service: {settle-window: 1s, audit-after: "1s,3s,6s,20s", backoff-max: 1s, revive-every: 1s, breaker-open: 1s, breaker-open-max: 1s}
switches: {standin.enabled: true, standin.currency: EUR, standin.floor: 200, standin.account-cap: 900, standin.account-count: 9, standin.global-cap: 2000}
faults:
  - {at: 500ms, for: 500ms, fault: wallet.late-landing, operation: debit, delay: 7s}
  - {at: 9s, for: 2s, fault: wallet.unavailable, operation: debit}
  - {at: 10900ms, for: 10s, fault: wallet.block-account}
`

// scraped is a world that has its instances' metrics read just before it closes.
type scraped struct {
	chaos.World
	scrape func()
}

func (s scraped) Close() error {
	s.scrape()
	return s.World.Close()
}

func TestMetricsAgreeWithTheHistory(t *testing.T) {
	t.Parallel()
	s, err := scenarios.Parse("eventful.yaml", []byte(eventful))
	if err != nil {
		t.Fatal(err)
	}
	service, wallet := testkit.Binaries(t)
	got := map[string]float64{} // decisions summed over the instances, and the ledger's gauges from each
	h, err := chaos.Run(t.Context(), s, fault.Live, func(ctx context.Context, setup chaos.Setup) (chaos.World, error) {
		w, err := live.Builder(live.Options{ServiceBin: service, WalletBin: wallet})(ctx, setup)
		return scraped{w, func() {
			for instance := 1; instance <= s.Instances; instance++ {
				addMetrics(t, got, w.(*live.World).OpsURL(instance))
			}
		}}, err
	})
	if err != nil {
		t.Fatal(err)
	}
	want, instances := map[string]float64{"work_items": 0}, float64(s.Instances)
	for _, p := range h.Ledger.Payments {
		if p.Amount > 0 {
			want["payments_decided_total"+p.Reason]++
		}
		if p.Drifted {
			want["drifted_payments"] += instances
		}
		if p.Exposure != "" {
			want["standin_approved"] += instances * float64(p.Amount)
		}
		if p.Exposure == "OPEN" {
			want["standin_exposure"] += instances * float64(p.Amount)
		}
		if p.Queue == "work" || p.Queue == "dead" {
			want["work_items"] += instances
		}
	}
	for _, name := range []string{"payments_decided_total", "payments_decided_totalWALLET_TIMEOUT", "drifted_payments", "standin_exposure"} {
		if want[name] == 0 {
			t.Errorf("the run gave %s nothing to count", name)
		}
	}
	for name, value := range want {
		if got[name] != value {
			t.Errorf("%s is %v by the metrics and %v by the history", name, got[name], value)
		}
	}
}

// addMetrics adds each series to the sum under its name and its decline reason.
func addMetrics(t *testing.T, sums map[string]float64, opsURL string) {
	page, err := process.Get(t.Context(), opsURL+"/metrics")
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, parseErr := parser.TextToMetricFamilies(bytes.NewReader(page))
	if err != nil || parseErr != nil {
		t.Error(err, parseErr)
	}
	for name, family := range families {
		for _, series := range family.GetMetric() {
			key := strings.TrimPrefix(name, "safeledger_")
			for _, label := range series.GetLabel() {
				if label.GetName() == "reason" {
					key += label.GetValue()
				}
			}
			sums[key] += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
}
