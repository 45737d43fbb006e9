package payment_test

import (
	"os"
	"strings"
	"testing"

	"safeledger/service/payment"
)

func TestTheDiagramInTheDocsIsTheStateMachine(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	want := "stateDiagram-v2\n"
	for _, edge := range payment.Machine {
		want += strings.TrimSuffix("  "+string(edge.From)+" --> "+string(edge.To)+": "+string(edge.Event), ": ") + "\n"
	}
	if !strings.Contains(string(page), want+"```") {
		t.Errorf("docs/architecture.md should hold\n%s", want)
	}
}
