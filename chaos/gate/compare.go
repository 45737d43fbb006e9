package gate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/compare"
	"safeledger/chaos/live"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// SetPrevious names the binary of the previous release, which comparisons and upgrades then use.
func (r *Runner) SetPrevious(ctx context.Context, path string) (err error) {
	var binaries verdict.Binaries
	if binaries.Previous, err = identify(ctx, path); err != nil {
		return fmt.Errorf("--previous-bin: %w", err)
	}
	if binaries.Candidate, err = identify(ctx, r.ServiceBin); err != nil {
		return err
	}
	r.previousBin, r.binaries = path, &binaries
	return nil
}

func identify(ctx context.Context, given string) (verdict.Binary, error) {
	path, err := process.Program(given, live.Service)
	if err != nil {
		return verdict.Binary{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	said, err := process.Output(ctx, path, nil, "--version")
	version, isService := strings.CutPrefix(said, live.Service+" ")
	if !isService {
		return verdict.Binary{}, errors.Join(fmt.Errorf("%s is no safeledger binary: its --version gives %.60q", path, said), err)
	}
	program, err := os.ReadFile(path)
	return verdict.Binary{Version: version, SHA256: fmt.Sprintf("%x", sha256.Sum256(program))}, err
}

func (r *Runner) runComparisons(ctx context.Context, p ComparePolicy) error {
	if r.previousBin == "" {
		r.addNotRun("comparison", "no --previous-bin was given")
		return nil
	}
	jobs, err := Load(fault.Live, p.Scenarios)
	if err != nil {
		return err
	}
	return r.Compare(ctx, jobs, p)
}

// Compare runs each job live on both binaries, and judges the candidate against the previous one. A job
// that upgrades from the one to the other is run once, like any other live job.
func (r *Runner) Compare(ctx context.Context, jobs []Job, p ComparePolicy) error {
	for _, job := range jobs {
		var err error
		if job.Upgrades() {
			err = r.Run(ctx, Environment{World: fault.Live}, []Job{job})
		} else if err = r.compare(ctx, job, p); err != nil {
			err = fmt.Errorf("comparing the binaries on %s: %w", job.Name, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// comparison is one job on its way through the rounds.
type comparison struct {
	*Runner
	job       Job
	serverURL string
	rounds    []compare.Round
	// reported has the verdicts of the candidate's rounds so far. The report shows the first round with each.
	reported map[verdict.Verdict]bool
	// previousFailed has the names of the checks that the previous binary failed. They count against nobody.
	previousFailed map[string]bool
}

// errCandidateCrashed ends a comparison. The crash is in the report already.
var errCandidateCrashed = errors.New("the candidate crashed")

func (r *Runner) compare(ctx context.Context, job Job, p ComparePolicy) (err error) {
	started := time.Now()
	c := &comparison{Runner: r, job: job, serverURL: r.DatabaseURL, reported: map[verdict.Verdict]bool{}, previousFailed: map[string]bool{}}
	// Making a server for each run would take more CPU than the run. A fault on the database may need one, though.
	if c.serverURL == "" && !slices.ContainsFunc(job.Faults, func(f scenarios.Fault) bool { return f.Kind.Target() == fault.Ledger }) {
		server, startErr := scratchdb.Start(ctx, scratchdb.Options{Durable: true})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		if c.serverURL, _, err = server.NewDatabase(ctx); err != nil {
			return err
		}
	}
	result := verdict.Run{Scenario: job.Name + " against the previous binary", World: fault.Live, Seed: job.Seed, Binaries: r.binaries, Replay: c.replay(job)}
	switch result.Differences, err = c.untilSettled(ctx, p); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errCandidateCrashed):
		return nil
	case errors.Is(err, live.ErrPrevious):
		result.Checks = []verdict.Check{{Name: "previous-binary", Verdict: verdict.Inconclusive, Note: "nothing was compared: " + err.Error()}}
	case err != nil:
		return err
	default:
		result.Checks = append(compare.Checks(result.Differences, len(c.rounds)), c.previousCheck())
	}
	result.WallSeconds = time.Since(started).Seconds()
	r.Add(result, nil)
	return nil
}

// untilSettled adds rounds, p.Rounds at a time, until a measure has failed or all have passed.
func (c *comparison) untilSettled(ctx context.Context, p ComparePolicy) (differences []verdict.Difference, err error) {
	tolerance := compare.Tolerance{Approved: float64(p.Tolerance.Approved), P50: p.Tolerance.P50, P99: p.Tolerance.P99}
	for look := 1; look <= compare.Looks; look++ {
		if err := c.addRounds(ctx, p.Rounds); err != nil {
			return nil, err
		}
		differences = compare.Judge(c.rounds, tolerance, look == compare.Looks)
		if verdict.Of(compare.Checks(differences, len(c.rounds))) != verdict.Inconclusive {
			break
		}
	}
	return differences, nil
}

func (c *comparison) addRounds(ctx context.Context, n int) error {
	bar := NewProgress(c.progress, "rounds of "+c.job.Name+" on both binaries", n)
	defer bar.Close()
	for range n {
		if err := c.addRound(ctx); err != nil {
			return err
		}
		bar.Step()
	}
	return nil
}

// side is one binary's run in a round.
type side struct {
	bin, name, logs string
	history         *history.History
	err             error
}

// addRound runs both binaries at once, each in a world of its own, so that whatever else the machine
// does slows them alike.
func (c *comparison) addRound(ctx context.Context) error {
	started := time.Now()
	job := Job{Scenario: c.job.Clone(), Argument: c.job.Argument}
	job.Seed = max(1, job.Seed+uint64(len(c.rounds)))
	name := fmt.Sprintf("%s.seed-%d.", job.Name, job.Seed)
	previous, candidate := &side{bin: c.previousBin, name: c.fileName(name + "previous")}, &side{bin: c.ServiceBin, name: c.fileName(name + "candidate")}
	sides := []*side{previous, candidate}
	if len(c.rounds)%2 == 1 { // Neither always has the head start.
		slices.Reverse(sides)
	}
	for _, s := range sides {
		if s.logs, s.err = c.logFolder(s.name); s.err != nil {
			return s.err
		}
	}
	c.runTogether(ctx, job.Scenario, sides)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	crashed, err := c.reportCrashInLogs(Environment{World: fault.Live}, job, candidate.logs)
	switch {
	case err != nil:
		return err
	case crashed:
		return errCandidateCrashed
	case candidate.err != nil:
		return candidate.err
	}
	run := chaos.Judge(candidate.history, started)
	if run.History, err = c.saveHistory(candidate.name, candidate.history); err != nil {
		return err
	}
	if !c.reported[run.Verdict] {
		run.Replay, c.reported[run.Verdict] = c.replay(job), true
		c.Add(run, candidate.history)
	}
	if previous.err != nil {
		return fmt.Errorf("%w: %w", live.ErrPrevious, previous.err)
	}
	for _, check := range invariants.Judge(previous.history) {
		if check.Verdict == verdict.Fail {
			c.previousFailed[check.Name] = true
		}
	}
	c.rounds = append(c.rounds, compare.Round{Previous: measureWarm(previous.history, job), Candidate: measureWarm(candidate.history, job)})
	_, err = c.saveHistory(previous.name, previous.history)
	return err
}

// measureWarm leaves the start of a run out of its latencies. Connections are opened then, and the first
// sales are probed, which would make most of the noise in the tail.
func measureWarm(h *history.History, job Job) *verdict.Measures {
	m, warm, warmUp := invariants.Measure(h), *h, min(2*time.Second, job.Duration/2)
	warm.Sales = slices.DeleteFunc(slices.Clone(h.Sales), func(s history.Sale) bool { return s.PlannedAt < warmUp })
	if len(warm.Sales) > 0 {
		m.Latency = invariants.Measure(&warm).Latency
	}
	return m
}

// runTogether starts the sides' traffic at the same moment, once all their worlds are built.
func (c *comparison) runTogether(ctx context.Context, s *scenarios.Scenario, sides []*side) {
	var building, running sync.WaitGroup
	building.Add(len(sides))
	for _, side := range sides {
		build := live.Builder(live.Options{ServiceBin: side.bin, DatabaseURL: c.serverURL, PgBouncer: c.PgBouncer, LogDir: side.logs})
		built := sync.OnceFunc(building.Done)
		running.Go(func() {
			defer built() // The run may end before it builds anything.
			side.history, side.err = chaos.Run(ctx, s, fault.Live, func(ctx context.Context, setup chaos.Setup) (chaos.World, error) {
				defer building.Wait()
				defer built()
				return build(ctx, setup)
			})
		})
	}
	running.Wait()
}

// previousCheck says whether the previous binary was a yardstick at all, and what it got wrong.
func (c *comparison) previousCheck() verdict.Check {
	check := verdict.Check{Name: "previous-binary", Verdict: verdict.Pass, Examined: len(c.rounds), Note: "it failed no check"}
	if !slices.ContainsFunc(c.rounds, func(r compare.Round) bool { return r.Previous.PayableApproved > 0 }) {
		check.Verdict, check.Note = verdict.Inconclusive, "it approved no sale, so there is nothing to compare with"
	} else if len(c.previousFailed) > 0 {
		check.Note = "it failed " + strings.Join(slices.Sorted(maps.Keys(c.previousFailed)), ", ") + "; that does not count against the candidate"
	}
	return check
}

func (c *comparison) replay(job Job) string {
	return c.replayCommand(Environment{World: fault.Live, PreviousBin: c.previousBin}, job)
}
