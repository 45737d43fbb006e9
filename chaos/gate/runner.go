// Package gate is what ledgerlab's commands are made of: it runs scenarios and
// searches, saves their histories, and gathers the verdicts into one report.
package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/crash"
	"safeledger/chaos/docker"
	"safeledger/chaos/external"
	"safeledger/chaos/live"
	"safeledger/chaos/search"
	"safeledger/chaos/sim"
	"safeledger/chaos/teamwallet"
	"safeledger/internal/outdir"
	"safeledger/internal/scratchdb"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/run"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// Parts says where the real parts come from. The zero value finds or starts them.
type Parts struct {
	ServiceBin    string `placeholder:"FILE" type:"existingfile" help:"The safeledger binary of real worlds (default: beside ledgerlab, then on PATH)."`
	DatabaseURL   string `name:"database-url" placeholder:"URL" help:"Make scratch databases on this server instead of starting PostgreSQL."`
	PostgresImage string `placeholder:"IMAGE" help:"The docker world's PostgreSQL image (default: that of 'make postgres-image')."`
	PgBouncer     bool   `name:"pgbouncer" help:"Put PgBouncer before the live world's database."`
}

// Runner runs the scenarios and searches of one command, and collects their verdicts in a report.
type Runner struct {
	Parts
	// Supervisor, if set, is told what it needs to know should this process crash.
	Supervisor *crash.Supervisor
	// ReplayFlags are the words of the command line that a replay needs besides the Parts.
	ReplayFlags []string

	out      string
	report   *run.Report
	progress io.Writer
	failed   atomic.Bool // whether any run has failed
	leftOut  sync.Once   // lists the checks that the external world cannot make

	previousBin string // empty unless SetPrevious was called
	binaries    *verdict.Binaries

	mu      sync.Mutex
	names   map[string]int
	server  *scratchdb.Server
	ledgers []*sim.Postgres
	drops   []func() error
}

// New starts a report in out.
func New(out, title string, parts Parts, progress io.Writer) (*Runner, error) {
	report, err := run.New(out, title)
	if err == nil {
		err = outdir.Free(out, shardFile, coverageFile)
	}
	return &Runner{Parts: parts, out: out, report: report, progress: progress, names: map[string]int{}}, err
}

// Finish writes the report and prints its table.
func (r *Runner) Finish(terminal io.Writer) (verdict.Verdict, error) {
	return r.report.Finish(terminal)
}

// Close removes the scratch databases.
func (r *Runner) Close() (err error) {
	for _, ledger := range r.ledgers {
		ledger.Close()
	}
	for _, drop := range r.drops {
		err = errors.Join(err, drop())
	}
	if r.server != nil {
		err = errors.Join(err, r.server.Close())
	}
	return err
}

// Environment is where scenarios run: a world and, for the simulated one, whether its ledger is
// PostgreSQL.
type Environment struct {
	World    string
	Postgres bool
	// Wallet, if set, takes the place of the live world's simulated wallet.
	Wallet *teamwallet.Wallet
	// PreviousBin is the previous release, if the run involves one.
	PreviousBin string
	// Service is that of the external world.
	Service *external.Service
	// rehearsed lets a run on PostgreSQL be only the calls of an in-memory run, as in a search.
	rehearsed bool
	// crowded is set while real runs share the machine with each other.
	crowded bool
}

// runJob runs one job, saves its history, judges it and adds it to the report.
func (r *Runner) runJob(ctx context.Context, env Environment, job Job, ledger *sim.Postgres) (run verdict.Run, h *history.History, err error) {
	name := r.fileName(job.Name + "." + env.World)
	var logs string
	if env.World == fault.Live || env.World == fault.Docker {
		if logs, err = r.logFolder(name); err != nil {
			return run, nil, err
		}
	}
	if job.Upgrades() {
		env.PreviousBin = r.previousBin
	}
	var agreement []verdict.Check
	started := time.Now()
	switch env.World {
	case fault.Sim:
		h, agreement, err = search.Simulate(ctx, job.Scenario, sim.Options{Ledger: ledger, Announce: r.Supervisor.Announce, Notes: true}, !env.rehearsed)
	case fault.External:
		h, err = env.Service.Run(ctx, job.Scenario)
	case fault.Live:
		world := live.Options{ServiceBin: r.ServiceBin, PreviousBin: env.PreviousBin, DatabaseURL: r.DatabaseURL, PgBouncer: r.PgBouncer, LogDir: logs}
		if env.Wallet != nil {
			h, err = env.Wallet.Run(ctx, job.Scenario, world)
		} else {
			h, err = chaos.Run(ctx, job.Scenario, env.World, inTurn(live.Builder(world)))
		}
	default:
		h, err = chaos.Run(ctx, job.Scenario, env.World,
			docker.Builder(docker.Options{ServiceBin: r.ServiceBin, PostgresImage: r.PostgresImage, LogDir: logs}))
	}
	if env.World != fault.Sim && ctx.Err() == nil {
		if crashed, logErr := r.reportCrashInLogs(env, job, logs); crashed || logErr != nil {
			return run, nil, logErr
		}
	}
	if errors.Is(err, live.ErrPrevious) && env.PreviousBin != "" && ctx.Err() == nil {
		r.addUnfinished(job.Name, err.Error())
		return run, nil, nil
	}
	if err != nil {
		return run, nil, err
	}
	// The history is saved before it is judged, and saving is no part of the run's time.
	elapsed := time.Since(started)
	saved, err := r.saveHistory(name, h)
	if err != nil {
		return run, nil, err
	}
	run = chaos.Judge(h, time.Now().Add(-elapsed), agreement...)
	if env.crowded && run.Verdict == verdict.Inconclusive && len(h.Starved)+len(h.Stalls) > 0 {
		doubt := run.Checks[slices.IndexFunc(run.Checks, func(c verdict.Check) bool { return c.Verdict == verdict.Inconclusive })]
		fmt.Fprintf(r.progress, "%s will be run again beside fewer others. Its check %s was inconclusive: %s\n", job.Name, doubt.Name, doubt.Note)
		return run, h, errCrowded
	}
	run.History = saved
	if env.PreviousBin != "" {
		run.Binaries = r.binaries
	}
	if run.Log, err = r.keepLog(name, logs, h); err != nil {
		return run, nil, err
	}
	if job.Changed && run.Verdict != verdict.Pass { // No flag could repeat the change.
		if job, err = r.saveFailure(job.Scenario); err != nil {
			return run, nil, err
		}
	}
	run.Replay = r.replayCommand(env, job)
	r.Add(run, h)
	return run, h, nil
}

// saveHistory returns the file's path within the report.
func (r *Runner) saveHistory(name string, h *history.History) (string, error) {
	return outdir.Keep(r.out, "histories/"+name, history.Extension, h.Save)
}

// logFolder makes a folder for the logs of one run.
func (r *Runner) logFolder(name string) (string, error) {
	folder, err := outdir.Keep(r.out, "logs/"+name, "", func(path string) error { return os.MkdirAll(path, 0o750) })
	return filepath.Join(r.out, folder), err
}

// keepLog returns where a run's log is, within the report. It writes that of a simulated run.
func (r *Runner) keepLog(name, folder string, h *history.History) (string, error) {
	switch h.World {
	case fault.External:
		return "", nil
	case fault.Sim:
		return outdir.Keep(r.out, "logs/"+name, ".log", func(path string) error { return os.WriteFile(path, run.LogText(h), 0o644) })
	}
	return "logs/" + filepath.Base(folder), nil
}

// Add adds a verdict to the report. h may be nil.
func (r *Runner) Add(run verdict.Run, h *history.History) {
	if run.Verdict == verdict.Fail || verdict.Of(run.Checks) == verdict.Fail {
		r.failed.Store(true)
	}
	r.report.Add(run, h)
	if h != nil && h.World == fault.External {
		r.leftOut.Do(r.addNotExternal)
	}
}

// addNotRun says in the report that a check was left out, and why. That does not change the command's
// verdict, and JUnit shows the check as skipped.
func (r *Runner) addNotRun(name, why string) {
	check := verdict.Check{Name: name, Verdict: verdict.Inconclusive, Note: why}
	r.Add(verdict.Run{Scenario: name + " (left out)", Verdict: verdict.Pass, Checks: []verdict.Check{check}}, nil)
}

// saveFailure writes a failing scenario under failures/, and returns it as a job.
func (r *Runner) saveFailure(s *scenarios.Scenario) (Job, error) {
	name, err := outdir.Keep(r.out, "failures/"+r.fileName(s.Name), ".yaml", func(path string) error { return os.WriteFile(path, s.YAML(), 0o644) })
	return Job{Scenario: s, Argument: filepath.Join(r.out, name)}, err
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// fileName is a safe name that this report has not used yet.
func (r *Runner) fileName(name string) string {
	name = strings.TrimLeft(unsafeInName.ReplaceAllString(name, "-"), ".-")
	r.mu.Lock()
	defer r.mu.Unlock()
	folded := strings.ToLower(name) // as some file systems compare them
	r.names[folded]++
	if r.names[folded] > 1 {
		name += "." + strconv.Itoa(r.names[folded])
	}
	return name
}

// simLedgers has one entry for each worker: a database of its own, or nil unless postgres is set.
func (r *Runner) simLedgers(ctx context.Context, postgres bool, workers int) ([]*sim.Postgres, error) {
	if !postgres {
		return make([]*sim.Postgres, workers), nil
	}
	for len(r.ledgers) < workers {
		url, err := r.newDatabase(ctx)
		if err != nil {
			return nil, err
		}
		ledger, err := sim.OpenPostgres(ctx, url)
		if err != nil {
			return nil, err
		}
		r.ledgers = append(r.ledgers, ledger)
	}
	return r.ledgers[:workers], nil
}

// newDatabase returns the URL of an empty database, which lasts until Close.
func (r *Runner) newDatabase(ctx context.Context) (_ string, err error) {
	if r.server == nil {
		if r.server, err = scratchdb.Start(ctx, scratchdb.Options{ServerURL: r.DatabaseURL}); err != nil {
			return "", err
		}
	}
	url, drop, err := r.server.NewDatabase(ctx)
	if err != nil {
		return "", err
	}
	r.drops = append(r.drops, drop)
	r.Supervisor.NoteDatabase(url)
	return url, nil
}
