package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"safeledger/chaos/mutants/hook"
	"safeledger/chaos/search"
	"safeledger/chaos/sim"
	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// Serve answers the parent's requests until its standard input ends.
func Serve(ctx context.Context) error {
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.NewFile(replyDescriptor, "replies"))
	if err := goOffline(); err != nil {
		return err
	}
	reachedAtStart := hook.TakeReach() // The initialisation of packages is a part of every run.
	for {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading a request: %w", err)
		}
		var reply Reply
		if r.List != nil {
			var err error
			if reply.Scenarios, err = list(*r.List); err != nil {
				return err
			}
		} else {
			reply = watch(r.CPULimit, func() Reply { return run(ctx, r.Run) })
		}
		reply.Reach = hook.TakeReach()
		for edit, changes := range reachedAtStart {
			reply.Reach[edit] = reply.Reach[edit] || changes
		}
		if err := replies.Encode(reply); err != nil {
			return fmt.Errorf("replying: %w", err)
		}
	}
}

// list returns the regressions, the catalogue and the generated scenarios that can be simulated.
func list(generated Search) (all []Scenario, err error) {
	regressions, regressionsErr := scenarios.Regressions()
	catalogue, catalogueErr := scenarios.Catalogue()
	if err := errors.Join(regressionsErr, catalogueErr); err != nil {
		return nil, err
	}
	for _, s := range append(regressions, catalogue...) {
		if s.RunsIn(fault.Sim) == nil {
			all = append(all, Scenario{s.Name, string(s.YAML())})
		}
	}
	for number := 1; number <= generated.Runs; number++ {
		s, err := search.Scenario(generated.Seed, number)
		if err != nil {
			return nil, err
		}
		all = append(all, Scenario{fmt.Sprintf("generated scenario %d of seed %d", number, generated.Seed), string(s.YAML())})
	}
	return all, nil
}

// buildFailure begins the error that the runner gives when a world's instances do not start.
const buildFailure = "building the " + fault.Sim + " world"

func run(ctx context.Context, text Scenario) Reply {
	s, err := scenarios.Parse(text.Name, []byte(text.YAML))
	if err != nil { // The unedited service accepted this scenario, so the edited one refuses its settings.
		return Reply{Ending: RefusedToStart, Detail: firstLine(err.Error())}
	}
	h, err := sim.Run(ctx, s, sim.Options{})
	switch {
	case err == nil:
		return judge(h)
	case errors.Is(err, sim.ErrStuck):
		return Reply{Ending: Stuck, Detail: firstLine(err.Error())}
	case strings.Contains(err.Error(), buildFailure):
		return Reply{Ending: RefusedToStart, Detail: firstLine(err.Error())}
	default:
		return Reply{Ending: NoVerdict, Detail: firstLine(err.Error())}
	}
}

func judge(h *history.History) (reply Reply) {
	defer func() { // A panic of the judge must not be taken for one of the service.
		if value := recover(); value != nil {
			reply = Reply{Ending: NoVerdict, Detail: fmt.Sprint("the judge panicked: ", value)}
		}
	}()
	for _, check := range invariants.Judge(h) {
		if check.Verdict == verdict.Fail {
			detail := check.Name
			if len(check.Violations) > 0 {
				detail += ": " + firstLine(check.Violations[0].Message)
			}
			return Reply{Ending: FailedCheck, Detail: detail}
		}
	}
	return Reply{Ending: Passed, Hash: h.Hash()}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
