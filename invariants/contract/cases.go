package contract

import (
	"slices"
	"time"
)

func oneAtATime(contract string, steps ...step) script {
	return script{contract: contract, kind: directed, stages: inOrder(steps...)}
}

// directedCases go through each clause of each contract. Funds are read after every step that
// may move them.
func directedCases(o Options) []script {
	return slices.Concat(holdCases(o), postingCases(), refusalCases(), sizeCases(), emptiedCases(), cutOffCases())
}

// tours make every call and get every kind of reply, on every account.
func tours() []script {
	timed := func(lane func(name string) []step) script {
		return script{contract: speedCheck, kind: traffic, stages: sideBySide(minTimedCalls, func(_ int, name string) []step { return lane(name) })}
	}
	postings := []step{pay("d", tenths(2)), pay("d", tenths(2)), do(findDebit, "d"), do(findDebit, "never"), pay("d", tenths(1)), pay("e", tooMuch),
		refund("d", tenths(2)), refund("d", tenths(2))}
	holds := []step{reserve("h", tenths(2)), reserve("h", tenths(2)), do(findHold, "h"), reserve("i", tooMuch), do(capture, "h"), do(release, "h"),
		do(readHold, "h"), reserve("j", tenths(3)), do(release, "j"), do(capture, "j")}
	return []script{
		oneAtATime(wireCheck, postings...), oneAtATime(wireCheck, holds...),
		timed(func(n string) []step {
			return []step{pay(n, thousandths(9)), do(findDebit, n), refund(n, thousandths(9))}
		}),
		timed(func(n string) []step {
			return []step{reserve(n, thousandths(9)), do(findHold, n), do(capture, n), do(readHold, n), do(release, n)}
		}),
		// A reference belongs to its account, so every account uses the same ones here.
		oneAtATime("V2", allSpelled(shared, pay("d", tenths(1)), do(findDebit, "d"), refund("c", tenths(1)))...),
		oneAtATime("H2", allSpelled(shared, reserve("h", tenths(1)), do(findHold, "h"), do(capture, "h"))...),
	}
}

func holdCases(o Options) []script {
	h, i := func(n int64) step { return reserve("h", tenths(n)) }, func(n int64) step { return reserve("i", tenths(n)) }
	return []script{
		// The cases that wait come first, so that the others can run in the meantime.
		oneAtATime("H4", h(4).lasting(3*time.Second), until(1500*time.Millisecond), h(4).lasting(3*time.Second), do(readHold, "h"),
			until(1100*time.Millisecond), do(readHold, "h"), do(expiry, "h"), do(findHold, "h"), do(release, "h"), do(findHold, "h"), pay("d", everything)),
		oneAtATime("H5", h(4).lasting(time.Second), do(expiry, "h"), do(capture, "h"), h(4).lasting(time.Second), do(readHold, "h")),
		oneAtATime("H4", h(3).lasting(2*time.Second), do(capture, "h"), i(2).lasting(2*time.Second), do(release, "i"),
			reserve("j", tenths(1)).lasting(2*time.Second), do(expiry, "j"), do(readHold, "h"), do(findHold, "h"), do(readHold, "i"), do(capture, "h"), do(release, "h")),
		oneAtATime("H3", h(3).lasting(3*time.Second), until(1700*time.Millisecond), do(capture, "h")),

		oneAtATime("H1", reserve("over", tooMuch), h(6), pay("d", tooMuch), reserve("i", tooMuch), reserve("j", everything), pay("e", oneUnit), reserve("k", oneUnit)),
		oneAtATime("H1", h(2), i(2), refund("c", tenths(1)), pay("d", tooMuch), do(release, "h"), do(readHold, "i"), pay("e", tooMuch), pay("h", tenths(1))),
		oneAtATime("H2", do(findHold, "h"), h(6), h(6), do(findHold, "h"), do(readHold, "h"), do(capture, "h"), do(capture, "h"), h(6), do(findHold, "h"), do(readHold, "h")),
		oneAtATime("H2", h(2), h(3), h(2).inOtherCurrency(), h(3).withKey("other"), h(2).withKey("third"), i(2).withKeyOf("h"), do(findHold, "h"),
			do(release, "h"), do(release, "h"), h(2), h(2).withKey("fourth"), do(readHold, "h"), do(findHold, "h"), do(findHold, "never")),
		oneAtATime("H2", reserve("h", tooMuch), do(findHold, "h"), h(2), i(12), refund("c", tenths(6)), i(12)),
		oneAtATime("H2", h(2), i(2), do(capture, "h"), do(capture, "i").withKeyOf("h"), do(readHold, "i")),
		oneAtATime("H2", h(2), i(2), do(release, "h"), do(release, "i").withKeyOf("h"), do(readHold, "i")),
		oneAtATime("H2", slices.Concat([]step{h(1)}, nearMisses(do(findHold, "h")), []step{h(2).spelled(upperCase), h(3).spelled(extended), h(1).spelled(punctuated),
			do(findHold, "h"), do(findHold, "h").spelled(upperCase), do(findHold, "h").spelled(punctuated), do(findHold, "h").on(otherAccount)})...),
		oneAtATime("H3", h(3), i(2), pay("d", everything), do(capture, "h"), do(capture, "i"), do(findDebit, "h"), refund("h", tenths(3)),
			do(readHold, "h"), do(capture, "h"), do(release, "h")),
		oneAtATime("H3", reserve("h", everything), do(capture, "h"), do(capture, "h")),
		oneAtATime("H4", h(4), i(2), do(release, "h"), do(release, "h").withKey("again"), do(readHold, "h"), pay("d", tooMuch), pay("e", everything), do(release, "i")),
		oneAtATime("H4", h(1).lasting(o.HoldTTL), do(readHold, "h"), i(1).lasting(maxTTL), do(findHold, "i"),
			reserve("j", tenths(1)).lasting(25*time.Hour), do(readHold, "j"), do(capture, "i")),
		oneAtATime("H5", h(4), do(release, "h"), do(capture, "h"), do(capture, "h"), do(readHold, "h")),
		oneAtATime("H5", h(4), do(capture, "h"), do(capture, "h").withKey("again"), do(release, "h"), do(release, "h"), do(readHold, "h")),
		oneAtATime("H5", do(readHold, "h").on(unknownHold), do(capture, "h").on(unknownHold), do(release, "h").on(unknownHold)),
	}
}

// unreadExpiries leave the whole account alone until a hold has expired. Any read could make a
// lazy wallet notice, and the service makes none. Each case first waits only for the TTL, which
// is enough for most wallets. If the hold is still in force then, it waits out the grace too.
func unreadExpiries(o Options) (cases []script) {
	for _, probe := range []step{do(capture, "h"), pay("d", tenths(8)), reserve("i", tenths(8))} {
		contract := "H4"
		if probe.op == capture {
			contract = "H5"
		}
		after := func(wait time.Duration) script {
			return oneAtATime(contract, reserve("h", tenths(6)).lasting(time.Second), until(1100*time.Millisecond+wait), probe, do(findHold, "h"), do(release, "h"))
		}
		s := after(0)
		s.ifStillHeld = new(after(o.ExpiryGrace))
		cases = append(cases, s)
	}
	return cases
}

// nearMisses spells a step in every way that is close to its own reference, and yet another.
func nearMisses(s step) (steps []step) {
	for _, how := range []spelling{upperCase, otherStart, shortened, extended, undashed, spaceAtEnd, oneWildcard, anyWildcard} {
		steps = append(steps, s.spelled(how))
	}
	return steps
}

func postingCases() []script {
	d, c := func(n int64) step { return pay("d", tenths(n)) }, func(n int64) step { return refund("d", tenths(n)) }
	return []script{
		oneAtATime("V1", pay("a", tooMuch), pay("b", tenths(3)), pay("c", tenths(3)), pay("d", everything), pay("e", oneUnit)),
		oneAtATime("V2", d(2), d(2), d(2), pay("e", everything), d(2), c(2), d(2)),
		oneAtATime("V2", append([]step{pay("d", thousandths(9))}, nearMisses(pay("d", thousandths(9)))[:6]...)...),
		oneAtATime("V2", pay("d", tooMuch), d(2), d(2), do(findDebit, "d"), pay("e", tenths(1)).inOtherCurrency(), pay("e", tenths(1)), pay("e", tenths(1))),
		oneAtATime("V3", d(2), d(3), d(1), d(2).inOtherCurrency(), do(findDebit, "d"), d(2), c(2), c(3), c(1), c(2).inOtherCurrency(), c(2)),
		oneAtATime("V3", pay("d", exactly(301)), pay("d", exactly(302)), refund("d", exactly(301)), refund("d", exactly(302))),
		oneAtATime("V5", slices.Concat([]step{do(findDebit, "d"), d(1), do(findDebit, "d"), do(findDebit, "e")}, nearMisses(do(findDebit, "d")),
			[]step{d(2).spelled(shortened), do(findDebit, "d").spelled(shortened), do(findDebit, "d"), do(findDebit, "d").on(otherAccount),
				d(1).spelled(punctuated), do(findDebit, "d").spelled(punctuated)})...),
		oneAtATime("V5", refund("c", tenths(1)), do(findDebit, "c"), do(findDebit, "c").spelled(ofRefund)),
		oneAtATime("V6", d(3), do(findDebit, "d"), c(3), c(3), do(findDebit, "d"), refund("alone", tenths(3)), refund("alone", tenths(3)), refund("more", tenths(3))),
		oneAtATime("V6", d(3), do(findDebit, "d"), c(3).spelled(plain), c(3).spelled(plain), do(findDebit, "d"), d(3), c(3).spelled(upperCase)),
		oneAtATime("V6", pay("d", everything), refund("d", tenths(2)), pay("e", everything), refund("d", tenths(2))),
	}
}

// refusalCases draw every refusal from every call that can give it, and then use the reference.
func refusalCases() (cases []script) {
	for _, movement := range []func(string, size) step{pay, reserve} {
		find := func(name string) step {
			lookup, _ := request{op: movement("", size{}).op}.lookup()
			return do(lookup.op, name)
		}
		cases = append(cases,
			oneAtATime("V4", movement("d", tenths(12)), find("d"), refund("c", tenths(3)), find("d"), movement("d", tenths(12))),
			oneAtATime("V4", movement("d", tenths(2)).inOtherCurrency(), find("d"), movement("d", tenths(2)), movement("e", tooMuch), movement("e", tenths(1))),
			oneAtATime("V4", movement("d", exactly(-7)), find("d"), movement("d", tenths(1)), movement("e", tenths(1)).spelled(overlong)),
			oneAtATime("V4", movement("d", tenths(1)).dueIn(-time.Minute), movement("e", tenths(2)).dueIn(time.Millisecond).onlyOnce(),
				movement("f", tenths(3)).dueIn(-time.Minute).onlyOnce(), find("e"), find("f")),
		)
	}
	return append(cases,
		oneAtATime("V4", refund("c", tenths(2)).inOtherCurrency(), refund("c", tenths(2)), refund("d", exactly(-7)), refund("d", tenths(1)).dueIn(-time.Minute)),
		oneAtATime("V4", reserve("h", tenths(1)), do(capture, "h").dueIn(-time.Minute), reserve("i", tenths(2)), do(release, "i").dueIn(-time.Minute)),
	)
}

// sizeCases send the longest references and keys, and the least and greatest amounts.
func sizeCases() []script {
	cases := []script{
		oneAtATime("V2", allSpelled(longest, pay("d", tenths(1)), pay("e", tenths(1)), pay("d", tenths(1)), do(findDebit, "e"), do(findDebit, "f"))...),
		oneAtATime("V6", allSpelled(longest, refund("c", tenths(1)), refund("d", tenths(1)), refund("c", tenths(1)))...),
		oneAtATime("H2", allSpelled(longest, reserve("h", tenths(1)), reserve("i", tenths(1)), reserve("h", tenths(1)), do(findHold, "i"), do(findHold, "j"),
			do(capture, "h"), do(capture, "i"), do(capture, "h"), reserve("k", tenths(1)), reserve("l", tenths(1)), do(release, "k"), do(release, "l"))...),
		oneAtATime("V1", refund("c", toBudget), pay("d", tooMuch), pay("e", everything), do(findDebit, "e")),
		oneAtATime("V2", refund("c", toBudget), pay("d", size{inBudget, 45}), pay("d", size{inBudget, 45}), refund("d", size{inBudget, 45}), refund("d", size{inBudget, 45})),
		oneAtATime("H3", refund("c", toBudget), reserve("h", everything), pay("d", oneUnit), do(findHold, "h"), do(capture, "h"), do(capture, "h")),
		oneAtATime("H2", refund("c", toBudget), reserve("h", size{inBudget, 45}), reserve("h", size{inBudget, 45}), do(capture, "h")),
		oneAtATime("H4", refund("c", toBudget), reserve("h", everything), do(release, "h")),
	}
	// 29, 57 and 113 come out one short if they pass through a float of major units. 100 is a whole one.
	for _, amounts := range [][2]int64{{1, 57}, {29, 100}, {113, 99}} {
		a, b := exactly(amounts[0]), exactly(amounts[1])
		cases = append(cases,
			oneAtATime("V2", pay("a", a), pay("a", a), do(findDebit, "a"), pay("b", b), do(findDebit, "b"), refund("a", a), refund("a", a), refund("b", b)),
			oneAtATime("H3", reserve("a", a), do(capture, "a"), do(findHold, "a"), reserve("b", b), do(release, "b")))
	}
	return cases
}

// emptiedCases send small and large movements just before and just after the account is emptied
// and refilled. A wallet that has a fast path for some of them must still see what the others did.
func emptiedCases() (cases []script) {
	for _, s := range []size{exactly(40), exactly(400), tenths(1)} {
		cases = append(cases,
			oneAtATime("V1", pay("a", s), pay("all", everything), pay("b", s), pay("a", s), refund("c", tenths(5)), pay("d", s)),
			oneAtATime("H1", pay("a", s), reserve("h", s), reserve("all", everything), pay("b", s), reserve("i", s), reserve("h", s),
				do(release, "all"), reserve("j", s), pay("c", s), pay("rest", everything), reserve("k", s)))
	}
	return cases
}

// hangUpDelays are how long a cut-off request keeps its connection. They differ so that the
// wallet meets the hang-up at different points of its work.
var hangUpDelays = []time.Duration{
	100 * time.Microsecond, time.Millisecond, 3 * time.Millisecond, 10 * time.Millisecond, 30 * time.Millisecond, 70 * time.Millisecond,
}

// cutOffCases hang up on each kind of request and then repeat it, as the service does after a timeout.
func cutOffCases() []script {
	one := func(contract string, lane func(name string, linger time.Duration) []step) script {
		return script{contract: contract, kind: traffic, stages: sideBySide(len(hangUpDelays), func(i int, name string) []step { return lane(name, hangUpDelays[i]) })}
	}
	amount := thousandths(30)
	return []script{
		one("V2", func(name string, linger time.Duration) []step {
			return []step{pay(name, amount).cutOff(linger), do(findDebit, name)}
		}),
		one("V6", func(name string, linger time.Duration) []step { return []step{refund(name, amount).cutOff(linger)} }),
		one("H2", func(name string, linger time.Duration) []step {
			return []step{reserve(name, amount).cutOff(linger), do(findHold, name), do(capture, name).cutOff(linger), do(readHold, name)}
		}),
		one("H2", func(name string, linger time.Duration) []step {
			return []step{reserve(name, amount), do(release, name).cutOff(linger), do(readHold, name)}
		}),
	}
}
