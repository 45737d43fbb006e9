package payment_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/payment"
)

// live takes a payment through random legal moves, and shows each to check.
func live(t *rapid.T, check func(before payment.Payment, c payment.Change)) {
	p := ledgertest.Intent("k", rapid.SampledFrom([]payment.Mode{payment.DirectDebit, payment.HoldCapture}).Draw(t, "mode")).Payment
	for range 30 {
		if claimed, _ := p.Claimed(); rapid.Bool().Draw(t, "claimed") {
			p = claimed.Payment
		}
		moves := ledgertest.Moves(p)
		if len(moves) == 0 {
			return
		}
		for _, c := range moves {
			check(p, c)
		}
		p = moves[rapid.IntRange(0, len(moves)-1).Draw(t, "move")].Payment
	}
}

func TestEveryChangeFollowsAnEdge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live(t, func(before payment.Payment, c payment.Change) {
			testkit.Equal(t, "From", c.From, before.State)
			testkit.Equal(t, "the guard", c.Version, before.Version)
			testkit.Must(t, c.Check())
			testkit.Equal(t, "the count of events rose", c.Events == before.Events+1, c.Event != "")
		})
	})
}

func TestEveryEdgeCanBeReached(t *testing.T) {
	taken := map[payment.Edge]bool{}
	var walk func(p payment.Payment, depth int)
	walk = func(p payment.Payment, depth int) {
		moves := ledgertest.Moves(p)
		if claimed, _ := p.Claimed(); claimed.State != p.State {
			moves = append(moves, claimed)
		}
		for _, c := range moves {
			if taken[payment.Edge{From: c.From, To: c.State, Event: c.Event}] = true; depth > 1 {
				walk(c.Payment, depth-1)
			}
		}
	}
	walk(ledgertest.Intent("k", payment.DirectDebit).Payment, 4)
	walk(ledgertest.Intent("k", payment.HoldCapture).Payment, 6)
	for _, edge := range payment.Machine {
		if !taken[edge] {
			t.Errorf("no rule took %v", edge)
		}
	}
}

func TestExposureIsReservedOnceAndReleasedOnce(t *testing.T) {
	counted := map[payment.Exposure]int32{payment.ExposureOpen: 1}
	rapid.Check(t, func(t *rapid.T) {
		live(t, func(before payment.Payment, c payment.Change) {
			testkit.Equal(t, "the delta", c.ExposureDelta, counted[c.Exposure]-counted[before.Exposure])
			testkit.Equal(t, "a reservation", c.ExposureDelta == 1, c.From == payment.Pending && c.State == payment.StandInApproved)
			if ended := before.Exposure != "" && before.Exposure != payment.ExposureOpen; ended {
				testkit.Equal(t, "ended exposure", c.Exposure, before.Exposure)
			}
			if c.Exposure == payment.ExposureOpen && (c.State == payment.Debited || c.State == payment.Reversed) {
				t.Fatalf("%s still counts as exposure", c.State)
			}
		})
	})
}

func TestAnAnswerNeverChanges(t *testing.T) {
	answer := func(p payment.Payment) [5]any { return [5]any{p.ID, p.Sale, p.Answer(), p.Reason, p.Mode} }
	rapid.Check(t, func(t *rapid.T) {
		live(t, func(before payment.Payment, c payment.Change) {
			if before.State != payment.Pending {
				testkit.Equal(t, "the answer", answer(c.Payment), answer(before))
			}
			if c.State == payment.Pending {
				t.Fatal("a change left the payment undecided")
			}
		})
	})
}

func TestOnlyAnOperatorEndsADebt(t *testing.T) {
	open := []payment.State{payment.Held, payment.Capturing, payment.StandInApproved, payment.ReversalPending}
	rapid.Check(t, func(t *rapid.T) {
		live(t, func(before payment.Payment, c payment.Change) {
			closed, err := before.Close()
			closed.Origin = c.Origin
			byOperator := err == nil && closed == c || before.Queue == payment.NoQueue && c.State == before.State || c.Collecting() && c.CollectionAsked
			working := c.Queue == payment.QueueWork || c.Queue == payment.QueueDead
			if !byOperator {
				testkit.Equal(t, string(c.State)+" has work", working, slices.Contains(open, c.State))
			}
			testkit.Equal(t, "closures rose", c.Closures > before.Closures, c.State == payment.Reversed && c.From != payment.Reversed)
		})
	})
}

func TestEveryStateCanBeReversed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live(t, func(p payment.Payment, _ payment.Change) {
			c, needed, awaits := p.Reverse()
			done := p.State == payment.Declined || p.State == payment.Reversed
			testkit.Equal(t, "complete at once", payment.Reversal{PaymentID: p.ID, Awaits: awaits}.Completed(p.Closures), done)
			testkit.Equal(t, "needs a change", needed, !done && p.State != payment.ReversalPending)
			if needed {
				testkit.Equal(t, "state", c.State, payment.ReversalPending)
				testkit.Equal(t, "waits until quiet", c.Due.Since == payment.Quiet, p.WalletID == "")
				testkit.Equal(t, "reversed before auth", c.Reason == payment.ReversedBeforeAuth, p.State == payment.Pending)
			}
		})
	})
}
