package sim

import (
	"fmt"
	"testing"
	"time"

	"safeledger/internal/testkit"
)

func TestOnlyCallsThatRepeatAQuestionAreLeftOut(t *testing.T) {
	row, changedRow, lease := lookup{"row", 1}, lookup{"row", 2}, renewal{"one", 0}
	var calls transcript
	for i, question := range []any{"poll", "poll", "other poll", "poll", nil, "poll", row, row, nil, row, changedRow, lease, lease, lease} {
		calls.calls = append(calls.calls, storeCall{at: time.Unix(int64(i), 0), question: question})
	}
	var kept []int64
	for _, call := range calls.withoutRepeats() {
		kept = append(kept, call.at.Unix())
	}
	testkit.Equal(t, "the calls that are kept", fmt.Sprint(kept), "[2 3 4 5 6 8 10 11 13]")
}
