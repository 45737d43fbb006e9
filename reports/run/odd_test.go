package run_test

import (
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/cutover"
	"safeledger/reports/exposure"
	"safeledger/reports/run"
)

// scramble sets some of v's numbers to values that no run records, but an edited file can.
func scramble(v reflect.Value, random *rand.Rand) {
	odd := []int64{0, 1, -1, 1e9, -1e12, 1e17, math.MaxInt64, math.MaxInt64 - 2e9, math.MinInt64}
	switch {
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			scramble(v.Index(i), random)
		}
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			scramble(field, random)
		}
	case v.CanSet() && v.CanInt() && random.IntN(20) == 0:
		v.SetInt(odd[random.IntN(len(odd))])
	}
}

func TestAHistoryWithAbsurdNumbersStillGetsItsPages(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(16) {
		h, err := history.Load("../../invariants/history/testdata/v1" + history.Extension)
		if err != nil {
			t.Fatal(err)
		}
		scramble(reflect.ValueOf(h).Elem(), rand.New(rand.NewPCG(seed, 0)))
		h.World = []string{"sim", ""}[seed%2]
		engineer, err := run.New(dir, "odd")
		if err != nil {
			t.Fatal(err)
		}
		engineer.Add(verdict.Run{Checks: []verdict.Check{{Verdict: verdict.Fail, Violations: []verdict.Violation{{Key: h.Sales[5].Key}}}}}, h)
		_, err = engineer.Finish(io.Discard)
		period := exposure.Whole(h)
		for _, err := range []error{err, exposure.New(h, period).Write(dir), cutover.New(h, period, cutover.Margins{}).Write(dir)} {
			if err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
	}
}
