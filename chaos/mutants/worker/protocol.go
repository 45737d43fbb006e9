// Package worker runs scenarios in a child process that holds an edited service, so that a panic, an
// endless loop or runaway memory ends only the child. It has both sides: Serve is the child, and
// Process is the parent's handle on it. They exchange one JSON value for each request and each reply.
package worker

import (
	"time"

	"safeledger/chaos/mutants/hook"
)

// replyDescriptor is the file descriptor that the child replies on. Its standard output is not used,
// because package testing writes there when a simulation panics.
const replyDescriptor = 3

// Scenario is a scenario as it passes between the processes.
type Scenario struct {
	Name string
	YAML string
}

// Search says which generated scenarios to use: the first Runs of a seed.
type Search struct {
	Seed uint64
	Runs int
}

// request asks either for the list of scenarios or for one run.
type request struct {
	List     *Search
	Run      Scenario
	CPULimit time.Duration
}

// Ending says how a run ended.
type Ending string

// The endings.
const (
	Passed         Ending = "passed" // no check failed
	FailedCheck    Ending = "failed a check"
	Panicked       Ending = "panicked"
	RefusedToStart Ending = "refused to start"
	Stuck          Ending = "got stuck"       // it deadlocked, or used up its CPU time or its memory
	NoVerdict      Ending = "gave no verdict" // the runner or the judge failed, which says nothing about the service
)

// Reply is the result of a request.
type Reply struct {
	Scenarios []Scenario // only in the reply to a request for the list

	Ending Ending
	Detail string // what went wrong, in one line
	Hash   string // of the history
	CPU    time.Duration
	Reach  hook.Reach // recorded only when no edit is active
}
