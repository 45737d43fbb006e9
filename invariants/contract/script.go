package contract

import (
	"slices"
	"time"
)

// kind is a sort of case, as the report counts it.
type kind string

const (
	directed   kind = "directed"
	sequence   kind = "generated sequences"
	race       kind = "races"
	concurrent kind = "concurrent histories"
	cutOff     kind = "cut-off"
)

// script is one case. It states no expected replies, because the model computes them. So any
// part of a script is a valid script, and shrinking only has to leave steps out.
type script struct {
	contract string
	kind     kind
	stages   []stage
}

// stage is a set of lanes that start together. A lane is a list of steps that are sent one
// after another.
type stage [][]step

// step is a request that is not yet bound to an account, or a wait.
type step struct {
	op       op
	name     string // of the reference
	size     size
	key      string        // steps of one op and name share a key unless this differs
	keyName  string        // the name whose key to borrow
	foreign  bool          // in another currency than the account's
	duration time.Duration // a hold's TTL, or the length of a pause
}

// size is an amount in tenths of what was available at the start, or one of these.
type size int64

const (
	everything size = -1 - iota // all that is available just now
	tooMuch                     // one unit more
	oneUnit                     // one minor unit
)

// longTTL outlasts any case, yet frees the money soon if the checker is killed.
const longTTL = 5 * time.Minute

func pay(name string, s size) step     { return step{op: debit, name: name, size: s} }
func refund(name string, s size) step  { return step{op: credit, name: name, size: s} }
func reserve(name string, s size) step { return step{op: hold, name: name, size: s, duration: longTTL} }
func do(o op, name string) step        { return step{op: o, name: name} }

// until waits for d to have passed since the latest POST was sent.
func until(d time.Duration) step { return step{op: pause, duration: d} }

func (s step) withKey(key string) step      { s.key = key; return s }
func (s step) withKeyOf(name string) step   { s.keyName = name; return s }
func (s step) inOtherCurrency() step        { s.foreign = true; return s }
func (s step) lasting(d time.Duration) step { s.duration = d; return s }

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

// copies sends one step maxRaceRequests times at once.
func copies(s step) []stage { return atOnce(slices.Repeat([]step{s}, maxRaceRequests)...) }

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
