package contract

import (
	"slices"
	"time"
)

// kind is a sort of case.
type kind int

const (
	directed kind = iota // one request at a time
	race                 // requests at once, which compete for a reference, a hold or the funds
	traffic              // many lanes at once, which do not compete
	aged                 // left alone for a long time between its two parts
)

// script is one case. It states no expected replies, because the model computes them. So any
// part of a script is a valid script, and shrinking only has to leave steps out.
type script struct {
	contract    string
	kind        kind
	stages      []stage
	later       []stage       // played after the account has been used for other cases
	age         time.Duration // how long an aged case is left alone first
	ifStillHeld *script       // played as well, if a hold turned out to be in force after its TTL
	optional    bool          // It fills spare time, and the verdict does not wait for it.
	base        int64         // what was available when it was first played, so that a replay has the same amounts
}

// independent reports whether the lanes of each stage have references of their own, and do not
// compete for funds. Each lane can then be judged alone, however many there are.
func (s script) independent() bool { return s.kind == traffic || s.kind == aged }

// stage is a set of lanes that start together. A lane is a list of steps that are sent one
// after another.
type stage [][]step

// step is a request that is not yet bound to an account, or a wait.
type step struct {
	op       op
	name     string // of the reference
	spelling spelling
	size     size
	key      string        // steps of one op and name share a key unless this differs
	keyName  string        // the name whose key to borrow
	foreign  bool          // in another currency than the account's
	duration time.Duration // a hold's TTL, or the length of a pause
	target   target
	patience time.Duration // of the first try, if it is not the usual
	linger   time.Duration // if set, the first try is cut off this long after it is sent
	once     bool          // Like a till's sale, it is not repeated. Without an answer, its lane ends.
}

// target is whom a step is aimed at.
type target int

const (
	ownAccount target = iota
	otherAccount
	blockedAccount
	unknownAccount
	unknownHold
)

func pay(name string, s size) step { return step{op: debit, name: name, size: s} }
func refund(name string, s size) step {
	return step{op: credit, name: name, size: s, spelling: ofRefund}
}
func reserve(name string, s size) step { return step{op: hold, name: name, size: s} }
func do(o op, name string) step        { return step{op: o, name: name} }

// until waits for d to have passed since the latest POST was answered.
func until(d time.Duration) step { return step{op: pause, duration: d} }

func (s step) withKey(key string) step           { s.key = key; return s }
func (s step) withKeyOf(name string) step        { s.keyName = name; return s }
func (s step) inOtherCurrency() step             { s.foreign = true; return s }
func (s step) lasting(d time.Duration) step      { s.duration = d; return s }
func (s step) spelled(how spelling) step         { s.spelling = how; return s }
func (s step) on(whom target) step               { s.target = whom; return s }
func (s step) dueIn(patience time.Duration) step { s.patience = patience; return s }
func (s step) cutOff(linger time.Duration) step  { s.linger = linger; return s }
func (s step) onlyOnce() step                    { s.once = true; return s }

// allSpelled gives every step the same spelling.
func allSpelled(how spelling, steps ...step) []step {
	for i := range steps {
		steps[i].spelling = how
	}
	return steps
}

func inOrder(steps ...step) (stages []stage) {
	for _, s := range steps {
		stages = append(stages, stage{{s}})
	}
	return stages
}

func atOnce(steps ...step) []stage {
	var lanes stage
	for _, s := range steps {
		lanes = append(lanes, []step{s})
	}
	return []stage{lanes}
}

// sideBySide is a stage of n lanes. Each gets its number, and a name of its own.
func sideBySide(n int, lane func(i int, name string) []step) []stage {
	var lanes stage
	for i := range n {
		lanes = append(lanes, lane(i, string(rune('A'+i))))
	}
	return []stage{lanes}
}

// raceCopies is how many copies of one request a race sends.
const raceCopies = 12

func copies(s step) []stage { return atOnce(slices.Repeat([]step{s}, raceCopies)...) }

func (s script) usesHolds() bool {
	return slices.ContainsFunc(s.steps(), func(s step) bool { return s.op.creator() == hold })
}

func (s script) steps() (steps []step) {
	for _, lanes := range s.stages {
		steps = append(steps, slices.Concat(lanes...)...)
	}
	return steps
}

// serial is the same steps with no two at once.
func (s script) serial() script {
	s.stages = inOrder(s.steps()...)
	return s
}

// widest is the most lanes of any stage.
func (s script) widest() (lanes int) {
	for _, st := range s.stages {
		lanes = max(lanes, len(st))
	}
	return lanes
}

// twoLanes keeps the first two lanes of each stage, which is all that most races need.
func (s script) twoLanes() script {
	s.stages = slices.Clone(s.stages)
	for i, lanes := range s.stages {
		s.stages[i] = lanes[:min(len(lanes), 2)]
	}
	return s
}

// without returns the script without step n, counting from 0 in the order of s.steps().
func (s script) without(n int) script {
	var stages []stage
	for _, lanes := range s.stages {
		var kept stage
		for _, lane := range lanes {
			at := n // the step's index in this lane, if it is here
			n -= len(lane)
			if at >= 0 && at < len(lane) {
				lane = slices.Delete(slices.Clone(lane), at, at+1)
			}
			if len(lane) > 0 {
				kept = append(kept, lane)
			}
		}
		if len(kept) > 0 {
			stages = append(stages, kept)
		}
	}
	s.stages = stages
	return s
}
