package hook

import (
	"fmt"
	"testing"

	"safeledger/internal/testkit"
)

func TestRecordingTellsEditsThatChangeAValueFromThoseThatDoNot(t *testing.T) {
	one, two := func() int { return 1 }, func() int { return 2 }
	panics := func() int { panic("the edit dropped a guard") }
	sum := ChoosePure(1, one, one) + ChoosePure(2, two, one) + ChoosePure(2, one, one) + ChoosePure(3, panics, one) + Choose(4, panics, one)
	testkit.Equal(t, "the sum of the original values", sum, 5)
	testkit.Equal(t, "the record", fmt.Sprint(TakeReach()), "map[1:false 2:true 3:true 4:true]")
}

func TestOnlyTheActiveEditTakesEffect(t *testing.T) {
	active = 2
	defer func() { active = 0 }()
	edited, original := func() string { return "E" }, func() string { return "o" }
	got := Choose(1, edited, original) + Choose(2, edited, original) + ChoosePure(1, edited, original) + ChoosePure(2, edited, original)
	testkit.Equal(t, "the forms evaluated", got, "oEoE")
}
