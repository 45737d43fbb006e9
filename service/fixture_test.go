package service_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/payment"
)

// Once a schema is released, its dump is never written again: a later one gets files of its own.
var writeFixture = flag.String("write-fixture", "", "write a dump of today's schema and its answers, under a name such as v4")

func dumpFile(version string) string    { return "testdata/ledger-" + version + ".sql" }
func answersFile(version string) string { return "testdata/ledger-" + version + ".answers" }

// addedToLookups is the fields that a lookup has gained since version 1.
var addedToLookups = regexp.MustCompile(`(,"amount":\d+,"currency":"EUR")?,"createdAt":"[^"]+"`)

// replayAll repeats every key in the ledger, and lists what the till hears.
func replayAll(s *shop) string {
	in := s.build("")
	var heard strings.Builder
	for key := range strings.FieldsSeq(s.Text(`SELECT string_agg(idem_key, ' ' ORDER BY idem_key) FROM payment`)) {
		replay, status := in.pay(key, 2500), in.get("/v1/payments?idempotencyKey="+key)
		fmt.Fprintln(&heard, key, "replay", replay.http, replay.body)
		fmt.Fprintln(&heard, key, "status", status.http, addedToLookups.ReplaceAllString(status.body, ""))
	}
	for key := range strings.FieldsSeq(s.Text(`SELECT string_agg(idem_key, ' ' ORDER BY idem_key) FROM reversal`)) {
		replay := in.reverse(key, key)
		fmt.Fprintln(&heard, key, "reversal", replay.http, replay.body, in.get("/v1/reversals/"+replay.ReversalID).body)
	}
	return heard.String()
}

func TestEachReleasedLedgerMigratesOpensAndReplaysItsAnswers(t *testing.T) {
	t.Parallel()
	if *writeFixture != "" {
		recordFixture(t, *writeFixture)
	}
	for _, version := range []string{"v1", "v2"} {
		t.Run(version, func(t *testing.T) { openFixture(t, version) })
	}
}

func openFixture(t *testing.T, version string) {
	dump, err := os.ReadFile(dumpFile(version))
	testkit.Must(t, err)
	answers, err := os.ReadFile(answersFile(version))
	testkit.Must(t, err)
	url := testkit.Database(t)
	testkit.Must(t, scratchdb.Exec(t.Context(), url, string(dump)))
	s := shopOn(t, ledgertest.At(t, url))
	states := map[payment.State]bool{}
	for _, edge := range payment.Machine {
		states[edge.From], states[edge.To] = true, true
	}
	testkit.Equal(t, "states", s.Text(`SELECT '[' || string_agg(DISTINCT state, ' ' ORDER BY state) || ']' FROM payment`), fmt.Sprint(slices.Sorted(maps.Keys(states))))
	testkit.Equal(t, "answers", replayAll(s), string(answers))
	testkit.Equal(t, "wallet calls", len(s.wallet.requests()), 0)

	// A schema that was edited in place, and not by a new migration, would never reach this ledger.
	const shape = `SELECT string_agg(line, E'\n' ORDER BY line) FROM (
		SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable) FROM information_schema.columns WHERE table_schema = 'public'
		UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public') shape(line)`
	if s.Text(shape) != ledgertest.New(t).Text(shape) {
		t.Error("the migrated dump and a new ledger differ in columns or indexes: add a migration")
	}
}

func TestMigratingEndsTheStandingOfAnAccountLastSeenShortOfFunds(t *testing.T) {
	t.Parallel()
	dump, err := os.ReadFile(dumpFile("v1"))
	testkit.Must(t, err)
	for lackedFunds, want := range map[string]string{"2999-01-01": "false", "1999-01-01": "true"} {
		url := testkit.Database(t)
		testkit.Must(t, scratchdb.Exec(t.Context(), url, string(dump)))
		testkit.Must(t, scratchdb.Exec(t.Context(), url, `UPDATE standing SET approved_at = now(), refused_at = NULL;
			UPDATE payment SET changed_at = '`+lackedFunds+`' WHERE 'INSUFFICIENT_FUNDS' IN (reason, last_error)`))
		testkit.Equal(t, "in good standing, with funds lacking on "+lackedFunds, ledgertest.At(t, url).Text(`SELECT (refused_at IS NULL)::text FROM standing`), want)
	}
}

func recordFixture(t *testing.T, version string) {
	s := shopOn(t, ledgertest.New(t))
	s.switches(standInOn)
	s.Seed()
	in := s.build("")
	for _, key := range []string{"dead-refund", "refunded", "tombstone"} {
		in.reverse(key, key)
	}
	dump, err := exec.CommandContext(t.Context(), testkit.Need(t, "pg_dump"), "--inserts", "--no-owner", "--no-privileges", s.URL).Output()
	testkit.Must(t, err)
	dump = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|)\n`).ReplaceAll(dump, nil) // comments, psql's commands and one release's settings
	testkit.Must(t, os.WriteFile(dumpFile(version), dump, 0o644))
	testkit.Must(t, os.WriteFile(answersFile(version), []byte(replayAll(s)), 0o644))
}
