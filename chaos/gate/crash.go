package gate

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"safeledger/chaos/crash"
	"safeledger/chaos/search"
	"safeledger/internal/scratchdb"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// ReportCrash cleans up after a child that has crashed. If the service is to blame, it finds the
// scenario that did it, shrinks that and adds it to the report. Otherwise it returns an error.
func (r *Runner) ReportCrash(ctx context.Context, outcome crash.Outcome) error {
	if err := r.dropDatabases(ctx, outcome.Databases); err != nil {
		fmt.Fprintln(r.progress, "a scratch database is left behind:", err)
	}
	if !outcome.Trace.InService() || len(outcome.Suspects) == 0 {
		return harnessCrash(outcome)
	}
	for _, suspect := range outcome.Suspects {
		if guilty, err := r.reportIfGuilty(ctx, suspect, outcome.Trace); guilty || err != nil {
			return err
		}
	}
	// A data race can crash the service once and not again. It is a violation all the same.
	for _, suspect := range outcome.Suspects {
		s, err := suspect.Parse()
		if err != nil {
			return err
		}
		about := fmt.Sprintf("%s was running when the service crashed, and did not crash it again.", s.Name)
		if err := r.addCrash(Environment{World: fault.Sim, Postgres: suspect.OnPostgres}, s, about, outcome.Trace); err != nil {
			return err
		}
	}
	return nil
}

// dropDatabases removes a crashed child's databases from the user's server. A server that the child
// started has ended with it.
func (r *Runner) dropDatabases(ctx context.Context, urls []string) (err error) {
	if r.DatabaseURL == "" {
		return nil
	}
	for _, text := range urls {
		database, dropErr := url.Parse(text)
		if dropErr == nil {
			name := pgx.Identifier{path.Base(database.Path)}.Sanitize()
			dropErr = scratchdb.Exec(context.WithoutCancel(ctx), r.DatabaseURL, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")
		}
		err = errors.Join(err, dropErr)
	}
	return err
}

func harnessCrash(outcome crash.Outcome) error {
	var text strings.Builder
	if outcome.Trace == "" {
		text.WriteString("the process that did the work was killed, perhaps for lack of memory")
	} else {
		text.WriteString("the harness crashed, outside the service's code: " + outcome.Trace.Message())
	}
	for _, suspect := range outcome.Suspects {
		text.WriteString("\n\nThis scenario was running:\n\n" + strings.TrimSpace(suspect.Scenario))
	}
	return errors.New(text.String())
}

// reportIfGuilty replays a suspect alone. If it crashes where the child did, it is shrunk and reported.
func (r *Runner) reportIfGuilty(ctx context.Context, suspect crash.Suspect, trace crash.Trace) (guilty bool, err error) {
	s, err := suspect.Parse()
	var replayer crash.Replayer
	if err == nil && suspect.OnPostgres {
		replayer.DatabaseURL, err = r.newDatabase(ctx)
	}
	if err != nil {
		return false, err
	}
	defer replayer.Close()
	crashes := func(candidate *scenarios.Scenario) (bool, error) {
		again, err := replayer.Replay(ctx, candidate)
		if !again.SamePlace(trace) {
			return false, err
		}
		trace = again
		return true, nil
	}
	if guilty, err := crashes(s); !guilty {
		return false, err
	}
	fmt.Fprintf(r.progress, "\nThe service crashed in %s. Shrinking it.\n", s.Name)
	if s, err = search.ShrinkWhile(ctx, s, crashes); err != nil {
		return true, err
	}
	about := fmt.Sprintf("Shrunk from %s, which crashed the service.", s.Name)
	return true, r.addCrash(Environment{World: fault.Sim, Postgres: suspect.OnPostgres}, s, about, trace)
}

// reportCrashInLogs reports a crash of the service that the logs of a real world show. Such a run does
// not repeat exactly, so its scenario is saved whole.
func (r *Runner) reportCrashInLogs(env Environment, job Job, dir string) (crashed bool, err error) {
	files, _ := os.ReadDir(dir) // A world that failed to start may have no logs.
	for _, file := range slices.DeleteFunc(files, os.DirEntry.IsDir) {
		log, err := os.Open(filepath.Join(dir, file.Name()))
		if err != nil {
			return false, err
		}
		trace, err := crash.InLog(log)
		if err = errors.Join(err, log.Close()); err != nil {
			return false, err
		}
		if trace.InService() {
			about := fmt.Sprintf("%s crashed the service in the %s world.", job.Name, env.World)
			return true, r.addCrash(env, job.Clone(), about, trace)
		}
	}
	return false, nil
}

// addCrash saves s under failures/, prints it, and adds a failed run for it.
func (r *Runner) addCrash(env Environment, s *scenarios.Scenario, about string, trace crash.Trace) error {
	s.Name, s.About = crash.CheckName+"-"+strings.TrimPrefix(s.Name, crash.CheckName+"-"), about
	job, err := r.saveFailure(s)
	if err != nil {
		return err
	}
	check := trace.Check()
	r.Add(verdict.Run{Scenario: s.Name, World: env.World, Seed: s.Seed, Checks: []verdict.Check{check}, Replay: r.replayCommand(env, job)}, nil)
	fmt.Fprintf(r.progress, "\nSaved as %s:\n\n%s\n%s\n%s\n\n", job.Argument, s.YAML(), check.Violations[0].Message, check.Violations[0].Evidence)
	return nil
}
