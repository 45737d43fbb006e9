package generated

import (
	"context"
	"fmt"
	"time"

	"safeledger/chaos/mutants/hook"
	"safeledger/chaos/mutants/worker"
)

// uneditedCPULimit bounds one run of the unedited service.
const uneditedCPULimit = 2 * time.Minute

// baseline is a scenario, and what the unedited service did in it.
type baseline struct {
	worker.Scenario
	hash  string
	cpu   time.Duration
	reach hook.Reach
}

// cpuLimit is the CPU time after which an edited service counts as stuck in the scenario. It is
// generous, because an edit may keep a run going until the runner gives up waiting for it to rest.
func (b *baseline) cpuLimit() time.Duration { return 2*time.Second + 20*b.cpu }

// runUnedited runs every scenario with no edit switched on. A scenario that fails a check even so
// cannot show that an edit is wrong, and is returned in unusable with the reason.
func runUnedited(ctx context.Context, program string, search worker.Search) (usable []*baseline, unusable []string, err error) {
	process, err := worker.Start(program, worker.Unedited)
	if err != nil {
		return nil, nil, err
	}
	defer process.Stop()
	scenarios, err := process.List(ctx, search)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range scenarios {
		reply, err := process.Run(ctx, s, uneditedCPULimit)
		if err != nil {
			return nil, nil, err
		}
		switch reply.Ending {
		case worker.Passed:
			usable = append(usable, &baseline{Scenario: s, hash: reply.Hash, cpu: reply.CPU, reach: reply.Reach})
		case worker.FailedCheck:
			unusable = append(unusable, s.Name+": "+reply.Detail)
		default:
			return nil, nil, fmt.Errorf("%s: the unedited service %s: %s", s.Name, reply.Ending, reply.Detail)
		}
	}
	return usable, unusable, nil
}
