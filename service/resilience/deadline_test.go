package resilience_test

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"safeledger/internal/testkit"
	"safeledger/service/resilience"
)

const ms = time.Millisecond

func TestTheEarliestDeadlineWinsAndNonsenseSetsNone(t *testing.T) {
	const total = 2400 * ms
	for _, tc := range []struct {
		relative, absolute string
		want               time.Duration
	}{
		{"", "", total}, {"900", "", 900 * ms}, {"9000", "", total}, {"0", "", 0}, {"-5", "", 0}, {"1e300", "1e300", total},
		{"", "1001.250", 1250 * ms}, {"", "999.000", 0}, {"", "0", 0}, {"300", "1001.250", 300 * ms}, {"2000", "1001.250", 1250 * ms},
		{"soon", "tomorrow", total}, {"NaN", "NaN", total}, {"-Inf", "Inf", total}, {"soon", "1001", time.Second},
	} {
		testkit.Equal(t, tc.relative+" "+tc.absolute, resilience.Budget(time.Unix(1000, 0), total, tc.relative, tc.absolute), tc.want)
	}
}

func TestADeadlineSurvivesItsHeaderAndNeverGrows(t *testing.T) {
	testkit.Equal(t, "header", resilience.Deadline{At: time.Unix(1005, 0)}.Header(), "1005.000")
	testkit.Equal(t, "header", resilience.Deadline{At: time.Unix(1005, 7e6)}.Header(), "1005.007")
	rapid.Check(t, func(t *rapid.T) {
		now := time.Unix(0, rapid.Int64Range(1e18, 4e18).Draw(t, "now"))
		at := now.Add(time.Duration(rapid.Int64Range(-5e9, 5e9).Draw(t, "left")))
		got := resilience.Budget(now, time.Hour, "", resilience.Deadline{At: at}.Header())
		testkit.Equal(t, "budget", got, max(0, at.Truncate(ms).Sub(now)))
		relative := rapid.Float64().Draw(t, "relative")
		if less := resilience.Budget(now, got, strconv.FormatFloat(relative, 'g', -1, 64), ""); less < 0 || less > got {
			t.Fatalf("a header turned %s into %s", got, less)
		}
	})
}

func TestACallGetsItsLimitOrWhatIsLeftLessTheReserve(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := resilience.Deadline{At: time.Now().Add(time.Second), Reserve: 100 * ms}
		for _, step := range []struct{ pass, remaining, timeout time.Duration }{
			{0, 1000 * ms, 800 * ms}, {300 * ms, 700 * ms, 600 * ms}, {599 * ms, 101 * ms, ms}, {ms, 100 * ms, 0}, {time.Hour, 0, 0},
		} {
			time.Sleep(step.pass)
			testkit.Equal(t, "remaining", d.Remaining(), step.remaining)
			testkit.Equal(t, "timeout", d.TimeoutFor(800*ms), step.timeout)
		}
	})
}
