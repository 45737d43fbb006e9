package contract

import (
	"slices"
	"time"
)

// directedCases go through each clause of each contract. Funds are read after
// every step that may move them.
func directedCases() []script {
	one := func(contract string, steps ...step) script { return script{contract, directed, inOrder(steps...)} }
	return []script{
		// The cases that wait come first, so that the others can run in the meantime.
		one("H4", reserve("h", 4).lasting(3*time.Second), until(1800*time.Millisecond), do(readHold, "h"),
			until(2800*time.Millisecond), do(readHold, "h"), do(expiry, "h"), do(release, "h"), do(findHold, "h")),
		one("H5", reserve("h", 4).lasting(time.Second), do(expiry, "h"), do(capture, "h"), do(readHold, "h")),
		one("V4", pay("d", tooMuch), refund("c", 2), until(2*time.Second), do(findDebit, "d")),

		one("H1", reserve("over", tooMuch), reserve("h", 6), pay("d", tooMuch), reserve("i", tooMuch), reserve("j", everything), pay("e", oneUnit)),
		one("H2", reserve("h", 6), reserve("h", 6), do(findHold, "h"), do(capture, "h"), do(capture, "h"), reserve("h", 6), do(findHold, "h")),
		one("H2", reserve("h", 2), reserve("h", 3), reserve("h", 3).withKey("other"), reserve("i", 2).withKeyOf("h"),
			do(release, "h"), do(release, "h"), reserve("h", 2), do(readHold, "h"), do(findHold, "never")),
		one("H2", reserve("h", tooMuch), do(findHold, "h"), reserve("h", 2)),
		one("H3", reserve("h", 3), reserve("i", 2), pay("d", everything), do(capture, "h"), do(capture, "i"), do(findDebit, "h")),
		one("H4", reserve("h", 4), reserve("i", 2), do(release, "h"), do(release, "h").withKey("again"), do(readHold, "h")),
		one("H5", reserve("h", 4), do(release, "h"), do(capture, "h"), do(readHold, "h")),
		one("H5", reserve("h", 4), do(capture, "h"), do(capture, "h").withKey("again"), do(release, "h"), do(readHold, "h")),
		one("V1", pay("a", tooMuch), pay("b", 3), pay("c", everything), pay("d", oneUnit)),
		one("V2", pay("d", 2), pay("d", 2), pay("e", everything), pay("d", 2)),
		one("V3", pay("d", 2), pay("d", 3), pay("d", 1), pay("d", 2).inOtherCurrency(), refund("c", 2), refund("c", 3)),
		one("V4", pay("d", 12), do(findDebit, "d"), refund("c", 3), pay("d", 12)),
		one("V4", pay("d", 2).inOtherCurrency(), do(findDebit, "d"), pay("d", 2), pay("e", tooMuch), pay("e", 1)),
		one("V5", pay("sale-10", 1), do(findDebit, "sale-10"), do(findDebit, "sale-1"), do(findDebit, "sale-100"),
			do(findDebit, "SALE-10"), do(findDebit, "sale-1_"), do(findDebit, "sale-%"), pay("sale-1", 2),
			do(findDebit, "sale-1"), do(findDebit, "sale-10")),
		one("V6", pay("d", 3), do(findDebit, "d"), refund("d", 3), refund("d", 3), do(findDebit, "d"), refund("alone", 1)),
	}
}

// races are fixed cases with concurrent requests, aimed at missing locks and unique indexes.
func races() []script {
	one := func(contract string, stages ...[]stage) script {
		return script{contract, race, slices.Concat(stages...)}
	}
	short := func(name string) step { return reserve(name, 2).lasting(time.Second) }
	return []script{
		one("H4", atOnce(short("h"), short("i"), short("j")), inOrder(until(time.Second)),
			atOnce(do(capture, "h"), do(release, "h"), do(capture, "i"), do(release, "j")),
			atOnce(do(readHold, "h"), do(readHold, "i"), do(readHold, "j"))),
		one("H1", atOnce(reserve("a", 2), reserve("b", 2), reserve("c", 2), reserve("d", 2), reserve("e", 2), reserve("f", 2))),
		one("H1", atOnce(reserve("a", 6), pay("b", 6), reserve("c", 6))),
		one("H2", copies(reserve("h", 1)), copies(do(capture, "h"))),
		one("H2", inOrder(reserve("h", 1)), copies(do(release, "h"))),
		one("H3", inOrder(reserve("h", 6)), atOnce(do(capture, "h"), pay("d", everything), do(readFunds, ""), do(readFunds, ""))),
		one("H4", inOrder(reserve("h", 3)), atOnce(do(capture, "h"), do(release, "h"), do(capture, "h").withKey("b"), do(release, "h").withKey("b")),
			inOrder(do(readHold, "h"))),
		one("H5", inOrder(reserve("h", 3), do(release, "h")), atOnce(do(capture, "h"), do(capture, "h").withKey("b"), pay("d", everything))),
		one("V1", atOnce(pay("a", 2), pay("b", 2), pay("c", 2), pay("d", 2), pay("e", 2), pay("f", 2))),
		one("V2", copies(pay("d", 1))),
		one("V2", copies(pay("d", 6))),
		one("V3", atOnce(pay("d", 1), pay("d", 2), pay("d", 3), pay("d", 4))),
		one("V4", atOnce(pay("d", 12), refund("c", 3), pay("e", 14)), atOnce(do(findDebit, "d"), do(findDebit, "e"))),
		one("V5", []stage{{{pay("a", 1), do(findDebit, "a")}, {pay("b", 1), do(findDebit, "b")}, {pay("c", 1), do(findDebit, "c")}}}),
		one("V6", inOrder(pay("d", 1)), copies(refund("d", 1))),
	}
}
