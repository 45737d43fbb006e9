package production

import (
	"os"
	"regexp"
	"testing"

	"safeledger/internal/testkit"
)

// Prometheus sees no rise in a counter that first appears above zero.
func TestEveryCounterThatAnAlertWatchesStartsAtZero(t *testing.T) {
	in := newSite(t).serve(launch{})
	rules, err := os.ReadFile("../../../service/deploy/alerts.yaml")
	testkit.Must(t, err)
	metrics := in.probe("/metrics")
	for _, counter := range regexp.MustCompile(`safeledger_\w+_(total|count)`).FindAllString(string(rules), -1) {
		if !regexp.MustCompile(`(?m)^` + counter + `(\{.*\})? 0$`).MatchString(metrics) {
			t.Errorf("a new instance has no %s", counter)
		}
	}
	late := `payments_decided_total{mode="DIRECT_DEBIT",reason="WALLET_TIMEOUT",status="DECLINED",within_deadline="false"}`
	testkit.Equal(t, "late decisions", in.metric(late), 0)
}
