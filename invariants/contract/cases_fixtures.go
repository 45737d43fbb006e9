package contract

// fixtureCases are those that need something that the API cannot set up. For each fixture that
// the user has not given, it tells the scoreboard what is not tested.
func (r *run) fixtureCases() (cases []script) {
	refusedBy := func(whom target) []script {
		s := exactly(7)
		cases := []script{
			oneAtATime("V4", pay("d", s).on(whom), refund("d", s).on(whom)),
			oneAtATime("V4", reserve("h", s).on(whom)),
			oneAtATime("V5", pay("d", s).on(whom), do(findDebit, "d").on(whom)),
			oneAtATime("H2", reserve("h", s).on(whom), do(findHold, "h").on(whom)),
		}
		for i := range cases {
			if whom == blockedAccount {
				cases[i].stages = append(cases[i].stages, inOrder(do(readFunds, "").on(whom))...)
			}
		}
		return cases
	}
	blockNow, d, c := step{op: block}, pay("d", tenths(1)), refund("c", tenths(1))
	for _, fixture := range []struct {
		given     bool
		clause    string
		contracts []string
		cases     []script
	}{
		{r.BlockedAccount != "", "a blocked account (--blocked-account)", []string{"V4"}, refusedBy(blockedAccount)},
		{r.UnknownAccount != "", "an unknown account (--unknown-account)", []string{"V4"}, refusedBy(unknownAccount)},
		{r.OtherCurrencyAccount != "" || r.hasTwoCurrencies(), "an account in another currency (--other-currency-account)", []string{"V1"}, nil},
		{r.SetBlocked != nil, "a block that comes later (--block-command)", []string{"H3", "H4", "V5"}, []script{
			oneAtATime("H3", reserve("h", tenths(2)), blockNow, reserve("i", tenths(1)), do(findHold, "h"), do(readHold, "h"), do(capture, "h"), do(capture, "h")),
			oneAtATime("H4", reserve("h", tenths(2)), blockNow, do(release, "h"), do(findHold, "h"), step{op: unblock}, pay("d", everything)),
			oneAtATime("V5", d, c, blockNow, do(findDebit, "d"), d, c, pay("e", tenths(2)), refund("f", tenths(3)), step{op: unblock},
				do(findDebit, "e"), pay("e", tenths(2)), refund("f", tenths(3))),
		}},
	} {
		if fixture.given {
			cases = append(cases, fixture.cases...)
			continue
		}
		for _, name := range fixture.contracts {
			if s := r.board.scores[name]; s != nil {
				s.notTested = append(s.notTested, fixture.clause)
			}
		}
	}
	return cases
}

func (r *run) hasTwoCurrencies() bool {
	for _, account := range r.Accounts {
		if r.sandbox.Opening(account).Currency != r.sandbox.Opening(r.Accounts[0]).Currency {
			return true
		}
	}
	return false
}
