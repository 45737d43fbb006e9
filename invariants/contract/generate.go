package contract

import "pgregory.net/rapid"

// theme is the material for one contract's generated cases: the steps that start every case,
// and the steps to draw the rest from. It has few names and large amounts, so that the steps
// conflict.
type theme struct {
	contract string
	opening  []step
	steps    []step
}

func themes() []theme {
	twoHolds := []step{reserve("h", tenths(3)), reserve("i", tenths(4))}
	return []theme{
		{"H1", nil, []step{reserve("h", tenths(4)), reserve("i", tenths(6)), reserve("j", tenths(3)), reserve("k", tenths(7)), pay("d", tenths(5)), pay("e", tenths(2)), do(release, "h")}},
		{"H2", twoHolds[:1], []step{reserve("h", tenths(3)), reserve("h", tenths(2)), reserve("i", tenths(6)), do(capture, "h"), do(release, "i"), do(findHold, "h"), do(findHold, "i")}},
		{"H3", twoHolds, []step{do(capture, "h"), do(capture, "i"), pay("d", tenths(3)), pay("e", tenths(5)), refund("c", tenths(1))}},
		{"H4", twoHolds, []step{do(release, "h"), do(capture, "h"), do(release, "h").withKey("b"), do(release, "i"), do(capture, "i"), do(readHold, "h")}},
		{"H5", append(twoHolds, do(capture, "h"), do(release, "i")), []step{do(release, "h"), do(capture, "i"), do(capture, "h").withKey("b"), do(capture, "i").withKey("b"), refund("c", tenths(2))}},
		{"V1", nil, []step{pay("a", tenths(4)), pay("b", tenths(6)), pay("c", tenths(3)), pay("d", tenths(7)), pay("e", tenths(1)), refund("f", tenths(2))}},
		{"V2", nil, []step{pay("a", tenths(6)), pay("b", tenths(3)), pay("c", tenths(1)), refund("a", tenths(6))}},
		{"V3", nil, []step{pay("a", tenths(1)), pay("a", tenths(2)), pay("a", tenths(3)), refund("a", tenths(1)), refund("a", tenths(2))}},
		{"V4", nil, []step{pay("a", tenths(12)), pay("b", tenths(2)).inOtherCurrency(), refund("c", tenths(3)), pay("d", tenths(14)), do(findDebit, "a"), do(findDebit, "b")}},
		{"V5", nil, []step{pay("ab", tenths(1)), do(findDebit, "ab"), do(findDebit, "a"), pay("a", tenths(2)), do(findDebit, "a").spelled(upperCase), do(findDebit, "abc")}},
		{"V6", []step{pay("a", tenths(2)), do(findDebit, "a")}, []step{refund("a", tenths(2)), refund("b", tenths(1)), do(findDebit, "a"), pay("b", tenths(1))}},
	}
}

func sequences(seed uint64, rounds int) []script {
	return generate(seed, rounds, directed, func(t *rapid.T, th theme) []stage {
		return inOrder(rapid.SliceOfN(rapid.SampledFrom(th.steps), 5, 8).Draw(t, "steps")...)
	})
}

func concurrentHistories(seed uint64, rounds int) []script {
	return generate(seed, rounds, race, func(t *rapid.T, th theme) []stage {
		lanes := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(th.steps), 2, 3), 3, 4).Draw(t, "lanes")
		return []stage{withoutUnrelatedCopies(th.contract, lanes)}
	})
}

// withoutUnrelatedCopies replaces a repeated debit, credit or hold with a reading of funds,
// unless the case is for the contract about such repeats. Otherwise a wallet that mishandles
// concurrent repeats would be blamed for other contracts too.
func withoutUnrelatedCopies(contract string, lanes stage) stage {
	owner := map[op]string{debit: "V2", credit: "V6", hold: "H2"}
	drawn := map[step]bool{}
	for i, lane := range lanes {
		for j, s := range lane {
			if drawn[s] && owner[s.op] != "" && owner[s.op] != contract {
				lanes[i][j] = step{op: readFunds}
			}
			drawn[s] = true
		}
	}
	return lanes
}

// generate uses rapid only to draw cases. rapid's own shrinking would cost a shared sandbox
// thousands of requests.
func generate(seed uint64, rounds int, k kind, draw func(*rapid.T, theme) []stage) (cases []script) {
	for range rounds {
		for _, th := range themes() {
			stages := rapid.Custom(func(t *rapid.T) []stage { return draw(t, th) })
			example := stages.Example(int(seed<<16) + len(cases))
			cases = append(cases, script{contract: th.contract, kind: k, stages: append(inOrder(th.opening...), example...)})
		}
	}
	return cases
}
