package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// These lines take minutes, or need a checkout, a database or a wallet of the reader's.
	slowLine = regexp.MustCompile(`(?m)^(make |.*(--database-url|--what-if|--world|--for |--wallet-url)).*$`)
)

// installed builds ledgerlab, and runs shell scripts with it on PATH in an empty folder.
func installed(t *testing.T, buildFlags ...string) func(script string) (output string, exit int) {
	t.Helper()
	bin, home := t.TempDir(), t.TempDir()
	build := exec.CommandContext(t.Context(), "go", slices.Concat([]string{"build", "-ldflags=-s -w", "-o", bin}, buildFlags, []string{"."})...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return func(script string) (string, int) {
		shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
		shell.Dir, shell.Env = home, append(os.Environ(), "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
		output, err := shell.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
			t.Fatal(err)
		}
		return string(output), shell.ProcessState.ExitCode()
	}
}

func TestTheManualsQuickCommandsRunAsWritten(t *testing.T) {
	sh := installed(t)
	for _, name := range []string{"README.md", "docs/engineers.md", "docs/failures.md", "docs/risk-owners.md"} {
		page, err := os.ReadFile("../../" + name)
		if err != nil {
			t.Fatal(err)
		}
		ran := false
		for _, block := range shellBlock.FindAllStringSubmatch(string(page), -1) {
			script := slowLine.ReplaceAllString(block[1], "")
			if output, exit := sh(script); exit != 0 {
				t.Errorf("%s: exit %d from\n%s\n%s", name, exit, script, output)
			}
			ran = ran || strings.Contains(script, "ledgerlab ")
		}
		if !ran {
			t.Errorf("%s has no quick command", name)
		}
	}
}

func TestExitCodesAndMessagesSayWhatHappened(t *testing.T) {
	sh := installed(t)
	const base = `printf 'duration: 2s\ntraffic: {rate: 5}\n`
	for _, c := range []struct {
		script, says string
		exit         int
	}{
		{`ledgerlab run baseline && ledgerlab check out/histories/baseline.sim.history.jsonl.gz`, "Pass", 0},
		{base + `expect: {drift: some}' > s.yaml; ledgerlab run s.yaml`, "Replay: ledgerlab run --seed 1 s.yaml", 1},
		{base + `expect: {exercises: [holds-end]}' > s.yaml; ledgerlab run s.yaml`, "nothing to examine", 3},
		{base + `expect: {exercises: [holds]}' > s.yaml; ledgerlab run s.yaml`, `no invariant "holds"`, 2},
		{base + `name: ../../up' > s.yaml; ledgerlab run s.yaml; ls out/histories`, "up.sim.history", 0},
		{`ledgerlab run ledger-failover --world live`, "ledger.failover", 2},
		{`ledgerlab run baselin`, "baseline", 2},
		{`head -c 900 out/histories/baseline.sim.history.jsonl.gz > cut; ledgerlab check cut`, "cut", 2},
		{`ledgerlab search --shard 0/2`, "--shard", 2},
		{`ledgerlab search --runs 5`, "never reached", 3},
		{`ledgerlab search --runs 5`, "reach by lines was not measured", 3},
		{`for i in 1 2; do ledgerlab search --runs 6 --sample --shard $i/2 --out s$i; done; ledgerlab merge s1 s2`, "each shard was given once", 0},
		{`ledgerlab merge s1`, "shard 2 of 2 is missing", 3},
		{`ledgerlab merge s1 s2 s3`, "did not finish", 3},
		{base + `expect: {drift: some}' | ledgerlab run /dev/stdin --out r || ledgerlab merge s1 s2 r`, "FAIL r: stdin", 1},
		{`echo 'live: [{scenario: baseline, deadline-sli: 30}]' > p.yaml; ledgerlab gate --policy p.yaml`, "p.yaml:1", 2},
		{`ledgerlab init && ledgerlab run scenario.yaml --seeds 2`, "scenario under 2 seeds", 0},
		{`ledgerlab run baseline --world external`, "neither has a default", 2},
		{`ledgerlab run baseline --till-url http://127.0.0.1:1`, "needs --world external", 2},
		{`LEDGERLAB_TILL_KEY=k ledgerlab run kill-switch --world external --till-url x --wallet-listen x`, "cannot run in external", 2},
		{`ledgerlab run wallet-outage >/dev/null && cat out/logs/wallet-outage.sim.log`, "service/resilience/breaker.go:", 0},
		{`ledgerlab init`, "there already", 2},
		{base + `expect: {drift: some}' > s.yaml; ledgerlab run s.yaml --seeds 3`, "drift-honest-shrunk.yaml", 1},
		{`ledgerlab list`, "wallet.late-landing", 0},
		{`for c in $(ledgerlab --help | sed -n '/^Commands:/,$s/^  \([a-z]\{1,\}\).*/\1/p'); do ledgerlab $c --help | grep -q "ledgerlab $c" && ledgerlab $c --help | grep -q Example || exit 9; echo $c; done`, "search", 0},
	} {
		if output, exit := sh(c.script); exit != c.exit || !strings.Contains(output, c.says) || strings.Contains(output, "\x1b") {
			t.Errorf("%s\nwant exit %d and plain text with %q, got %d:\n%s", c.script, c.exit, c.says, exit, output)
		}
	}
}
