package generated

import (
	"slices"

	"safeledger/chaos/mutants/edits"
	"safeledger/chaos/mutants/worker"
)

// Outcome is what became of an edit. For one that was caught it is the worker.Ending of the run that
// caught it.
type Outcome string

// The outcomes of an edit that survived.
const (
	NeverReached  Outcome = "never reached"
	SameHistories Outcome = "same histories"
	JudgePassed   Outcome = "histories differed"
)

// survivals lists the outcomes of survivors, with those that say most about the judge first.
var survivals = []Outcome{JudgePassed, SameHistories, NeverReached}

// catches lists the ways of being caught.
var catches = []Outcome{Outcome(worker.FailedCheck), Outcome(worker.Panicked), Outcome(worker.RefusedToStart), Outcome(worker.Stuck)}

func (o Outcome) isCatch() bool { return slices.Contains(catches, o) }

// Result is an edit and what became of it, as edits.json lists it.
type Result struct {
	edits.Edit
	Caught  bool    `json:"caught"`
	Outcome Outcome `json:"outcome"`
	// Scenario is the one that caught the edit, or else the first whose history differed.
	Scenario    string  `json:"scenario,omitempty"`
	Detail      string  `json:"detail,omitempty"`
	Runs        int     `json:"runs"`
	WallSeconds float64 `json:"wallSeconds"`
	Diff        string  `json:"diff"`
}

// Results is all that one command found.
type Results struct {
	Seed       uint64 `json:"seed"`
	SearchRuns int    `json:"searchRuns"`
	Scenarios  int    `json:"scenarios"` // how many judged the edits
	// Unusable describes each scenario that fails on the unedited service.
	Unusable    []string `json:"unusableScenarios,omitempty"`
	WallSeconds float64  `json:"wallSeconds"`
	Edits       []Result `json:"edits"`
}
