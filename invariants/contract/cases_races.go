package contract

import (
	"slices"
	"time"
)

// races are fixed cases with concurrent requests, aimed at missing locks and unique indexes.
func races() []script {
	one := func(contract string, stages ...[]stage) script {
		return script{contract: contract, kind: race, stages: slices.Concat(stages...)}
	}
	// crowd is many movements of which only so many fit.
	crowd := func(n int, s size, movements ...func(string, size) step) []stage {
		return sideBySide(n, func(i int, name string) []step { return []step{movements[i%len(movements)](name, s)} })
	}
	short := func(name string) step { return reserve(name, tenths(2)).lasting(time.Second) }
	h, d := func(n int64) step { return reserve("h", tenths(n)) }, func(n int64) step { return pay("d", tenths(n)) }
	return []script{
		one("H4", atOnce(short("h"), short("i"), short("j")), inOrder(until(990*time.Millisecond)),
			atOnce(do(capture, "h"), do(release, "h"), do(capture, "i"), do(release, "j")),
			atOnce(do(readHold, "h"), do(readHold, "i"), do(readHold, "j"))),
		one("H1", crowd(6, tenths(2), reserve)),
		one("H1", crowd(12, tenths(6), reserve, pay)),
		one("H1", atOnce(h(6), d(6))),
		one("H2", copies(h(1)), copies(do(capture, "h"))),
		one("H2", copies(h(6)), copies(do(release, "h"))),
		one("H2", atOnce(h(1), h(2), h(1).withKey("b"), h(3).withKey("c")), inOrder(do(findHold, "h"))),
		one("H3", inOrder(h(6)), atOnce(do(capture, "h"), pay("d", everything), do(readFunds, ""), do(readFunds, ""))),
		one("H3", inOrder(reserve("h", everything)), []stage{{{do(capture, "h")}, {pay("d", tenths(3)), pay("e", tenths(3))}, {reserve("i", tenths(3))}, {pay("f", tenths(3))}}}),
		// Each call may have a lock of its own, and write the balance over another's.
		one("H3", inOrder(h(3), reserve("i", tenths(2))), atOnce(do(capture, "h"), refund("c", tenths(1)), d(2), do(release, "i"), refund("e", tenths(2)))),
		one("H4", inOrder(h(3)), atOnce(do(capture, "h"), do(release, "h"), do(capture, "h").withKey("b"), do(release, "h").withKey("b")),
			inOrder(do(readHold, "h"))),
		one("H4", inOrder(h(3), reserve("i", tenths(2))), atOnce(do(release, "h"), do(capture, "h"), do(capture, "i"), do(release, "i")),
			atOnce(do(readHold, "h"), do(findHold, "i"))),
		one("H4", inOrder(h(3), reserve("i", tenths(4))), atOnce(do(release, "h"), do(release, "h").withKey("b"), do(release, "h").withKey("c"))),
		one("H5", inOrder(h(3), do(release, "h")), atOnce(do(capture, "h"), do(capture, "h").withKey("b"), pay("d", everything))),
		one("H5", inOrder(h(3)), atOnce(do(capture, "h"), do(capture, "h").withKey("b"), do(capture, "h").withKey("c"))),
		one("V1", crowd(6, tenths(2), pay)),
		one("V1", crowd(12, tenths(6), pay)),
		one("V2", copies(d(1)), inOrder(do(findDebit, "d"))),
		one("V2", copies(d(6))),
		// Small amounts may take a path of their own.
		one("V1", inOrder(pay("most", size{overAvailable, -100})), crowd(6, exactly(60), pay)),
		one("H1", inOrder(pay("most", size{overAvailable, -100})), crowd(6, exactly(60), reserve, pay)),
		one("V2", atOnce(slices.Repeat([]step{pay("d", exactly(60)), refund("c", exactly(45))}, 4)...)),
		one("V3", atOnce(d(1), d(2), d(3), d(4)), inOrder(do(findDebit, "d"))),
		one("V3", atOnce(refund("c", tenths(1)), refund("c", tenths(2)), refund("c", tenths(3)))),
		one("V4", atOnce(d(12), refund("c", tenths(3)), pay("e", tenths(14))), atOnce(do(findDebit, "d"), do(findDebit, "e"))),
		// A request that is about to be refused must not show, to a copy of itself or to a lookup.
		one("V4", []stage{{{d(12)}, {d(12)}, {d(12)}, {do(findDebit, "d"), do(findDebit, "d")}, {do(findDebit, "d")}}}),
		one("V4", []stage{{{h(12)}, {h(12)}, {h(12)}, {do(findHold, "h"), do(findHold, "h")}, {do(findHold, "h")}}}),
		one("V5", []stage{{{d(1), do(findDebit, "d")}, {do(findDebit, "d"), do(findDebit, "d")}, {d(1), do(findDebit, "d")}}}),
		one("V6", inOrder(d(1)), copies(refund("d", tenths(1)))),
	}
}
