package contract

import (
	"slices"
	"time"
)

// agedCases do each kind of thing, leave it alone for age, and then look it up, repeat it and
// build on it. Their amounts are small, since their holds stay while other cases use the account.
func agedCases(o Options, age time.Duration) []script {
	one := func(contract string, now stage, later ...stage) script {
		return script{contract: contract, kind: aged, age: age, stages: []stage{now}, later: later}
	}
	// A lasting hold outlives the wait. A lapsing one expires during it, at the real TTL if there is time.
	longTTL := max(o.HoldTTL, 2*age.Round(time.Second)+minCaseTTL)
	shortTTL := max(2*time.Second, min(o.HoldTTL, ((age-o.ExpiryGrace)*3/4).Truncate(time.Second)))
	lasting := func(name string, n int64) step { return reserve(name, thousandths(n)).lasting(longTTL) }
	lapsing := func(name string, n int64) step { return reserve(name, thousandths(n)).lasting(shortTTL) }
	a, b := pay("a", thousandths(20)), pay("b", tenths(2))
	small, long, emptied := pay("c", oneUnit), pay("long", thousandths(9)).spelled(longest), stage{{pay("all", everything)}}
	back := func(sale step) step { return refund(sale.name, sale.size) }
	return slices.Concat([]script{
		one("V1", stage{{a}}, stage{{pay("over", tooMuch)}}, emptied, stage{{small}}),
		// Half of the repeats come when the account is empty, and could not be paid for again.
		one("V2", stage{{a}, {b}, {small}, {long}, {pay("d", thousandths(40))}, {pay("e", exactly(70))}},
			stage{{a}, {b}, {small}, {long}}, emptied, stage{{pay("d", thousandths(40)), pay("e", exactly(70))}}),
		one("V3", stage{{a}, {back(b)}}, stage{{pay("a", thousandths(30))}, {refund("b", thousandths(30))}}),
		one("V5", stage{{a}, {b, do(findDebit, "b")}, {do(findDebit, "c")}, {pay("d", oneUnit)}},
			stage{{do(findDebit, "a"), do(findDebit, "a").spelled(shortened)}, {do(findDebit, "b"), do(findDebit, "d")}, {do(findDebit, "c"), pay("c", oneUnit), do(findDebit, "c")}}),
		one("V6", stage{{a, do(findDebit, "a"), back(a)}, {b}, {refund("c", thousandths(25))}},
			stage{{back(a), do(findDebit, "a"), a}, {back(b), back(b)}, {refund("c", thousandths(25))}}),
		one("H1", stage{{lasting("h", 8)}}, stage{{pay("d", tooMuch)}}, stage{{reserve("i", tooMuch)}}),
		one("H2", stage{{lasting("h", 3)}, {lasting("i", 20), do(capture, "i")}, {lasting("j", 25), do(release, "j")}, {lasting("k", 3)}, {lasting("l", 3)}},
			stage{{lasting("h", 3), do(findHold, "h")}, {do(capture, "i"), lasting("i", 20), do(findHold, "i")},
				{do(release, "j"), lasting("j", 25), do(findHold, "j")}, {lasting("k", 30), do(readHold, "k")}},
			emptied, stage{{lasting("l", 3), do(release, "l")}}),
		one("H3", stage{{lasting("h", 13)}, {lapsing("i", 20), do(capture, "i")}},
			emptied, stage{{do(capture, "h"), do(readHold, "h")}, {do(readHold, "i"), do(findHold, "i"), refund("i", thousandths(20))}}),
		one("H4", stage{{lasting("h", 5)}, {lapsing("i", 10)}, {lapsing("j", 15)}, {lapsing("k", 20), do(release, "k")}},
			stage{{do(readHold, "h"), do(release, "h")}, {do(findHold, "i"), do(readHold, "i")}, {do(release, "j"), lapsing("j", 15)}, {do(readHold, "k")}}),
		one("H5", stage{{lapsing("h", 18)}, {lapsing("i", 20), do(capture, "i")}, {lasting("j", 25), do(release, "j")}},
			stage{{do(capture, "h"), do(readHold, "h")}, {do(release, "i"), do(capture, "i").withKey("b")}, {do(capture, "j")}}),
		// The account gets the funds that the refused requests lacked, in case the wallet is waiting for that.
		one("V4", stage{{pay("a", farTooMuch)}, {pay("b", thousandths(20)).inOtherCurrency()}, {pay("c", thousandths(23)).dueIn(-time.Minute)}},
			stage{{refund("topUp", tenths(8))}}, stage{{do(findDebit, "a")}, {do(findDebit, "b"), pay("b", thousandths(20))}}),
		one("V4", stage{{reserve("h", farTooMuch)}}, stage{{do(findHold, "h")}}, stage{{reserve("h", tenths(1))}}),
	}, probes(age, longTTL))
}

// probes hang up on requests and leave them at that. The watch list times their effect.
func probes(age, ttl time.Duration) (cases []script) {
	amount := func(i int) size { return thousandths(int64(3 + 3*i)) }
	for _, movement := range []func(string, size) step{pay, refund, reserve} {
		// The wallet must first pass for one whose lookups and repeats can be believed.
		control := []step{movement("control", amount(0)), movement("control", amount(0))}
		if lookup, has := (request{op: control[0].op}).lookup(); has {
			control = append(control, do(lookup.op, "control"))
		}
		if control[0].op == hold {
			control = append(control, do(release, "control"))
		}
		cases = append(cases, script{contract: "A4", kind: aged, age: age, stages: append([]stage{{control}},
			sideBySide(len(hangUpDelays), func(i int, name string) []step {
				return []step{movement(name, amount(i)).lasting(ttl).cutOff(hangUpDelays[i]).onlyOnce()}
			})...)})
	}
	endings := []op{capture, release}
	cases = append(cases, script{contract: "A4", kind: aged, age: age, stages: sideBySide(2*len(endings), func(i int, name string) []step {
		return []step{reserve(name, amount(i)).lasting(ttl), do(endings[i%2], name).cutOff(hangUpDelays[i/2*2]).onlyOnce()}
	})})
	return cases
}
