package walletsim_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/walletsim"
	"safeledger/walletsim/faulty"
)

// A release wrote this file, so it is never written again.
func TestAVersion1FileOpensAndIsWrittenBackTheSame(t *testing.T) {
	const released = "testdata/config-v1.yaml"
	c, err := walletsim.ReadFile(released)
	testkit.Must(t, err)
	want := []walletsim.Fault{
		{Kind: walletsim.LateLanding, Share: 0.3, Operation: "debit", Delay: 25 * time.Second}, {ID: 1, Kind: walletsim.LoseReply, Share: faulty.Never},
	}
	if !reflect.DeepEqual(c.Conditions.Faults, want) {
		t.Errorf("the faults are %+v", c.Conditions.Faults)
	}
	again := filepath.Join(t.TempDir(), "again.yaml")
	testkit.Must(t, c.WriteFile(again))
	before, _ := os.ReadFile(released)
	after, _ := os.ReadFile(again)
	testkit.Equal(t, "the file", string(after), string(before))
}
