package gate

import (
	"context"
	"fmt"

	"safeledger/chaos/external"
	"safeledger/invariants"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
)

// RunExternal runs and judges jobs against a service that the harness did not start. They go one at a time, since they share its wallet's address.
func (r *Runner) RunExternal(ctx context.Context, service *external.Service, jobs []Job) error {
	bar := NewProgress(r.progress, "external scenarios", len(jobs))
	defer bar.Close()
	for _, job := range jobs {
		if job.Argument == job.Name { // The catalogue's figures are for our service, under the scenario's settings.
			job.Expect.Approved, job.Expect.P99, job.Expect.Exercises = 0, 0, nil
		}
		if len(job.Service)+len(job.Switches)+len(job.With) > 0 {
			fmt.Fprintf(r.progress, "%s: its service, switches and with are not applied; the service runs as it was started\n", job.Name)
		}
		if _, _, err := r.runJob(ctx, Environment{World: fault.External, Service: service}, job, nil); err != nil {
			return fmt.Errorf("%s in the external world: %w", job.Name, err)
		}
		bar.Step()
	}
	return nil
}

// addNotExternal lists the checks that the external world cannot make. Like any that are left out, they do not change the verdict.
func (r *Runner) addNotExternal() {
	r.report.Add(verdict.Run{Scenario: "checks (left out)", Verdict: verdict.Pass, Checks: invariants.NotExternal()}, nil)
}
