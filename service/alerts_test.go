package service_test

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"safeledger/internal/testkit"
	"safeledger/service/api"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/payment"
	"safeledger/service/wallet"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(text)
}

// exported maps each series that a busy instance reports to the names of its labels.
func exported(t *testing.T) map[string][]string {
	c := newCounter(t)
	testkit.Must(t, c.store.SetSwitches(t.Context(), map[string]string{"standin.enabled": "true", "standin.currency": "EUR"}, "test", "test"))
	in := ledgertest.Intent("stand-in", payment.DirectDebit)
	testkit.Must(t, c.store.Begin(t.Context(), in))
	testkit.Must(t, c.store.Commit(t.Context(), ledgertest.StandIn(&in.Payment)))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	c.service.Start(stopped)() // reads the switches, and no more
	m := c.service.Metrics
	m.StartAtZero(wallet.Operations, wallet.Kinds, api.ProblemCodes())
	m.WatchDatabase(func() error { return nil }, func() error { return nil }, func() map[string]bool { return map[string]bool{"autovacuum": false} })
	m.WatchLog(func() int64 { return 0 })
	m.LedgerCall("claim", time.Second)
	families, err := m.Registry.Gather()
	testkit.Must(t, err)
	series := map[string][]string{}
	for _, family := range families {
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, label.GetName())
		}
		series[family.GetName()] = labels
	}
	return series
}

func TestEveryAlertPassesItsPromtoolTest(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), testkit.Need(t, "promtool"), "test", "rules", "deploy/alerts_test.yaml").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestEveryAlertIsFiredByATestHasARunbookEntryAndUsesRealMetrics(t *testing.T) {
	var rules struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	var tests struct {
		Tests []struct {
			Checks []struct {
				Alertname string
				Firing    []any `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	testkit.Must(t, yaml.Unmarshal([]byte(read(t, "deploy/alerts.yaml")), &rules))
	testkit.Must(t, yaml.Unmarshal([]byte(read(t, "deploy/alerts_test.yaml")), &tests))
	fired := map[string]bool{}
	for _, test := range tests.Tests {
		for _, check := range test.Checks {
			fired[check.Alertname] = fired[check.Alertname] || len(check.Firing) > 0
		}
	}
	series, runbook := exported(t), read(t, "../docs/runbook.md")
	selector := regexp.MustCompile(`(safeledger_\w+)(?:\{(\w+))?`)
	for _, rule := range rules.Groups[0].Rules {
		testkit.Equal(t, rule.Alert+" is fired by a test", fired[rule.Alert], true)
		testkit.Equal(t, rule.Alert+" is in the runbook", strings.Contains(runbook, "\n## "+rule.Alert+"\n"), true)
		for _, used := range selector.FindAllStringSubmatch(rule.Expr, -1) {
			labels, known := series[strings.TrimSuffix(used[1], "_count")]
			testkit.Equal(t, rule.Alert+" finds "+used[0], known && (used[2] == "" || slices.Contains(labels, used[2])), true)
		}
	}
	testkit.Equal(t, "runbook entries", strings.Count(runbook, "\n## SafeLedger"), len(rules.Groups[0].Rules))
}

func TestEveryMetricAndEventTypeIsInTheManual(t *testing.T) {
	operations, events := read(t, "../docs/operations.md"), read(t, "../docs/events.md")
	for name := range exported(t) {
		if !strings.Contains(operations, "`"+strings.TrimPrefix(name, "safeledger_")+"`") {
			t.Errorf("docs/operations.md lacks %s", name)
		}
	}
	for _, edge := range payment.Machine {
		if edge.Event != "" && !strings.Contains(events, "| `"+string(edge.Event)+"` |") {
			t.Errorf("docs/events.md lacks %s", edge.Event)
		}
	}
}
