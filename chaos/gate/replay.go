package gate

import (
	"regexp"
	"strconv"
	"strings"

	"safeledger/scenarios/fault"
)

var shellSafe = regexp.MustCompile(`^[A-Za-z0-9._/][A-Za-z0-9._/:,-]*$`)

// ShellWord is a text as one word of a shell's command.
func ShellWord(text string) string {
	if shellSafe.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// replayCommand is the shell command that runs the job again with the same seed, on the same parts.
// A value that may hold a secret is left to a variable.
func (r *Runner) replayCommand(env Environment, job Job) string {
	words := []string{"ledgerlab run --seed", strconv.FormatUint(job.Seed, 10)}
	addIf := func(matters bool, flag ...string) {
		if matters {
			words = append(words, flag...)
		}
	}
	live, docker := env.World == fault.Live, env.World == fault.Docker
	addIf(env.World != fault.Sim, "--world", env.World)
	addIf(env.Postgres, "--ledger postgres")
	addIf((live || docker) && r.ServiceBin != "", "--service-bin", ShellWord(r.ServiceBin))
	addIf(env.PreviousBin != "", "--previous-bin", ShellWord(env.PreviousBin))
	addIf((live || env.Postgres) && r.DatabaseURL != "", `--database-url "$DATABASE_URL"`)
	addIf(live && r.PgBouncer, "--pgbouncer")
	addIf(docker && r.PostgresImage != "", "--postgres-image", ShellWord(r.PostgresImage))
	words = append(words, r.ReplayFlags...)
	addIf(strings.HasPrefix(job.Argument, "-"), "--")
	return strings.Join(append(words, ShellWord(job.Argument)), " ")
}
