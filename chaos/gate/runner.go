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
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos"
	"safeledger/chaos/docker"
	"safeledger/chaos/live"
	"safeledger/chaos/sim"
	"safeledger/internal/scratchdb"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/run"
	"safeledger/scenarios/fault"
)

// Parts says where the real parts come from. The zero value finds or starts them.
type Parts struct {
	ServiceBin    string `placeholder:"FILE" type:"existingfile" help:"The safeledger binary of real worlds (default: beside ledgerlab, then on PATH)."`
	DatabaseURL   string `name:"database-url" placeholder:"URL" help:"Make scratch databases on this server instead of starting PostgreSQL."`
	PostgresImage string `placeholder:"IMAGE" help:"The docker world's PostgreSQL image (default: that of 'make postgres-image')."`
	PgBouncer     bool   `name:"pgbouncer" help:"Put PgBouncer before the live world's database."`
}

// Runner is one command's work.
type Runner struct {
	Parts
	out      string
	report   *run.Report
	progress io.Writer

	mu      sync.Mutex
	names   map[string]int
	server  *scratchdb.Server
	ledgers []*sim.Postgres
	drops   []func() error
}

// New starts a report in out.
func New(out, title string, parts Parts, progress io.Writer) (*Runner, error) {
	report, err := run.New(out, title)
	return &Runner{Parts: parts, out: out, report: report, progress: progress, names: map[string]int{}}, err
}

// Finish writes the report and prints its table.
func (l *Runner) Finish(terminal io.Writer) (verdict.Verdict, error) {
	return l.report.Finish(terminal)
}

// Close removes the scratch databases.
func (l *Runner) Close() (err error) {
	for _, ledger := range l.ledgers {
		ledger.Close()
	}
	for _, drop := range l.drops {
		err = errors.Join(err, drop())
	}
	if l.server != nil {
		err = errors.Join(err, l.server.Close())
	}
	return err
}

// Place is a world and, for the simulated one, a ledger.
type Place struct {
	World    string
	Postgres bool
}

// Run runs and judges jobs, several at a time.
func (l *Runner) Run(ctx context.Context, at Place, jobs []Job) error {
	workers := runtime.GOMAXPROCS(0)
	if at.World == fault.Live { // live runs mostly wait
		workers *= 2
	}
	ledgers, err := l.simLedgers(ctx, at, min(workers, len(jobs)))
	if err != nil {
		return err
	}
	limitMemory(jobs)
	bar := NewProgress(l.progress, at.World+" scenarios", len(jobs))
	defer bar.Close()
	queue := make(chan Job, len(jobs))
	for _, job := range jobs {
		queue <- job
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	for _, ledger := range ledgers {
		group.Go(func() error {
			for job := range queue {
				if _, _, err := l.run(ctx, at, job, ledger); err != nil {
					return fmt.Errorf("%s in the %s world: %w", job.Name, at.World, err)
				}
				bar.Step()
			}
			return nil
		})
	}
	return group.Wait()
}

func (l *Runner) run(ctx context.Context, at Place, job Job, ledger *sim.Postgres) (run verdict.Run, h *history.History, err error) {
	name := l.fileName(job.Name + "." + at.World)
	logs := filepath.Join(l.out, "logs", name)
	started := time.Now()
	switch at.World {
	case fault.Sim:
		h, err = sim.Run(ctx, job.Scenario, sim.Options{Ledger: ledger})
	case fault.Live:
		h, err = chaos.Run(ctx, job.Scenario, at.World,
			live.Builder(live.Options{ServiceBin: l.ServiceBin, DatabaseURL: l.DatabaseURL, PgBouncer: l.PgBouncer, LogDir: logs}))
	default:
		h, err = chaos.Run(ctx, job.Scenario, at.World,
			docker.Builder(docker.Options{ServiceBin: l.ServiceBin, PostgresImage: l.PostgresImage, LogDir: logs}))
	}
	if err != nil {
		return run, nil, err
	}
	// The history is saved before it is judged, and saving is no part of the run's time.
	ran, saved := time.Since(started), filepath.Join("histories", name+".history.jsonl.gz")
	if err := errors.Join(os.MkdirAll(filepath.Join(l.out, "histories"), 0o755), h.Save(filepath.Join(l.out, saved))); err != nil {
		return run, nil, err
	}
	run = chaos.Judge(h, time.Now().Add(-ran))
	run.History, run.Replay = filepath.ToSlash(saved), replay(at, job)
	l.report.Add(run, h)
	return run, h, nil
}

// Add adds a verdict that was reached elsewhere. h may be nil.
func (l *Runner) Add(run verdict.Run, h *history.History) { l.report.Add(run, h) }

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// fileName is a safe name that this report has not used yet.
func (l *Runner) fileName(name string) string {
	name = strings.TrimLeft(unsafeInName.ReplaceAllString(name, "-"), ".-")
	l.mu.Lock()
	defer l.mu.Unlock()
	folded := strings.ToLower(name) // as some file systems compare them
	if l.names[folded]++; l.names[folded] > 1 {
		name += "." + strconv.Itoa(l.names[folded])
	}
	return name
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9._/][A-Za-z0-9._/-]*$`)

func replay(at Place, job Job) string {
	command := "ledgerlab run --seed " + strconv.FormatUint(job.Seed, 10)
	if at.World != fault.Sim {
		command += " --world " + at.World
	} else if at.Postgres {
		command += " --ledger postgres"
	}
	if plainWord.MatchString(job.Argument) {
		return command + " " + job.Argument
	}
	return command + " -- '" + strings.ReplaceAll(job.Argument, "'", `'\''`) + "'"
}

// simLedgers has one entry for each worker: a database of its own, or nil where none is wanted.
func (l *Runner) simLedgers(ctx context.Context, at Place, workers int) (_ []*sim.Postgres, err error) {
	if !at.Postgres {
		return make([]*sim.Postgres, workers), nil
	}
	if l.server == nil {
		if l.server, err = scratchdb.Start(ctx, scratchdb.Options{ServerURL: l.DatabaseURL}); err != nil {
			return nil, err
		}
	}
	for len(l.ledgers) < workers {
		url, drop, err := l.server.NewDatabase(ctx)
		if err != nil {
			return nil, err
		}
		l.drops = append(l.drops, drop)
		ledger, err := sim.OpenPostgres(ctx, url)
		if err != nil {
			return nil, err
		}
		l.ledgers = append(l.ledgers, ledger)
	}
	return l.ledgers[:workers], nil
}
