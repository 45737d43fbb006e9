package service_test

import (
	"strconv"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/walletsim"
)

func TestSixHoldsOfAThousandOnFiveThousandApproveFive(t *testing.T) {
	s := newShop(t, walletsim.Account{No: "A", Currency: "EUR", Balance: 5000})
	s.switches("rollout.hold-capture-percent=100")
	in := s.start("")
	together(6, func(i int) { in.insist(strconv.Itoa(i), sale("A", 1000, "EUR")) })
	s.await(5, `state = 'CAPTURED'`)
	s.await(1, `mode = 'HOLD_CAPTURE' AND reason = 'INSUFFICIENT_FUNDS'`)
	testkit.Equal(t, "balance", s.wallet.books().Accounts[0].Closing, 0)
}

func TestACaptureThatBeatsItsReleaseIsRefunded(t *testing.T) {
	s := newShop(t)
	s.switches("rollout.hold-capture-percent=100")
	in := s.start("")
	capturing, capture := s.wallet.stall("capture")
	releasing, release := s.wallet.stall("release")
	in.expect(in.pay("k", 2500), "APPROVED")
	capturing()
	in.expect(in.reverse("r", "k"), "PENDING")
	releasing()
	capture()
	testkit.Await(t, "the capture", func() bool { return s.wallet.books().Accounts[0].Closing == 7500 })
	release()
	s.await(1, `state = 'REVERSED'`)
	s.wallet.expect("hold capture credit", 10_000)
}

func TestAnExpiredHoldIsALossAndNeverAFreshDebit(t *testing.T) {
	s := newShop(t)
	s.failCapture()
	s.wallet.expect("hold expire", 10_000)
}
