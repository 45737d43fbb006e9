package main

import (
	"strings"
	"testing"
)

func TestNoEarlierPassOutlivesACommandAndNobodyElsesFileIsTouched(t *testing.T) {
	sh := installed(t)
	const (
		pass    = "rm -rf out; ledgerlab run forgotten-debit >/dev/null 2>&1; "
		reports = "; ls out | grep -E 'html|json|xml|md$' || echo no report"
		// The search is stopped once it has removed the result.
		started = "ledgerlab search --for 1m & for i in $(seq 600); do test -e out/result.json || break; sleep 0.1; done; "
	)
	for _, stopsEarly := range []string{
		"ledgerlab run --wrold live", "ledgerlab run --seed x --out=out", "ledgerlab rnu --out out", "ledgerlab run --accounts A",
		"ledgerlab run --previous-bin ''", "ledgerlab run --previous-bin /bin/true --world live", "ledgerlab gate --service-bin none",
		"ledgerlab search --shard 0/2", "ledgerlab check none --out out", "ledgerlab merge --out out", "ledgerlab contract --out out",
		"ledgerlab cutover none --out out", "ledgerlab exposure none --out out", "ledgerlab exposure --what-if none --out out",
		"ledgerlab mutants none --out out", "ledgerlab mutants --generated --floor 200 --out out",
		"rm out/.ledgerlab-files; ledgerlab run none", // as an earlier release left the folder
		started + "kill -TERM $!; wait $!", started + "kill -KILL $!; wait $!",
	} {
		if output, _ := sh(pass + "if " + stopsEarly + "; then exit; fi" + reports); !strings.Contains(output, "no report\n") {
			t.Errorf("%s:\n%s", stopsEarly, output)
		}
	}
	for _, harmless := range []string{"ledgerlab run --help", "ledgerlab exposure --example --out out", "ledgerlab list"} {
		if output, exit := sh(pass + harmless + "; test -e out/result.json"); exit != 0 {
			t.Errorf("%s removed the report:\n%s", harmless, output)
		}
	}
	for file, command := range map[string]string{"index.html": "run baseline", "summary.md": "cutover", "payments.csv": "exposure", "shard.json": "search"} {
		output, _ := sh(pass + "echo mine > out/" + file + "; ledgerlab " + command + " --out out || echo exit $?; cat out/" + file + "; test ! -e out/result.json && echo cleared")
		if !strings.Contains(output, file+" is in the way") || !strings.HasSuffix(output, "exit 2\nmine\ncleared\n") {
			t.Errorf("%s:\n%s", command, output)
		}
	}
}
