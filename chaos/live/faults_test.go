package live_test

import (
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"strings"
	"testing"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/live"
	"safeledger/internal/container"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

const approved = `"APPROVED"`

// Each of these leaves the world healed, so that they can share one.
var faultStories = map[string]func(*fixture){
	"an instance that is struck falls silent, and the other serves": func(b *fixture) {
		for _, kind := range []fault.Kind{fault.ServiceKill, fault.ServicePause, fault.ServicePartition} {
			heal := b.inject(scenarios.Fault{Kind: kind, Instance: 1})
			b.eventually(string(kind), func() string { return b.pay(1, 300*time.Millisecond) }, "no answer")
			b.answers(2, approved)
			b.silent(1)
			heal()
			testkit.Must(b.t, process.Answers(b.OpsURL(1)+"/healthz")(b.t.Context()))
			b.answers(1, approved)
		}
	},
	"a wallet outage opens breakers": func(b *fixture) {
		heal := b.inject(scenarios.Fault{Kind: fault.WalletOutage})
		b.answers(1, "WALLET_UNAVAILABLE")
		open := func() string { b.pay(1, time.Second); return fmt.Sprint(b.OpenBreakers(b.t.Context())) }
		b.eventually("open breakers", open, "1")
		heal()
		b.eventually("open breakers", open, "0")
	},
	"a ledger fault stops the service's writes": func(b *fixture) {
		for _, f := range []scenarios.Fault{{Kind: fault.LedgerOutage}, {Kind: fault.LedgerReadOnly}, {Kind: fault.LedgerLatency, Delay: time.Minute}, {Kind: fault.LedgerRestart}} {
			heal := b.inject(f)
			b.answers(1, "503")
			err := b.Ledger().SetSwitches(b.t.Context(), map[string]string{"rollout.kill-switch": "false"}, "test", "test")
			if (err != nil) != (f.Kind == fault.LedgerRestart) {
				b.t.Errorf("the harness's own write during %s: %v", f.Kind, err)
			}
			heal()
			b.answers(1, approved)
		}
	},
	"a lost ack leaves a row that nobody was told of": func(b *fixture) {
		heal := b.inject(scenarios.Fault{Kind: fault.LedgerLoseAck, Instance: 2})
		b.eventually("a row behind a 503", func() string {
			before := b.ask("SELECT count(*) FROM payment")
			return fmt.Sprint(strings.HasPrefix(b.pay(2, 5*time.Second), "503") && b.ask("SELECT count(*) FROM payment") != before)
		}, "true")
		heal()
		b.answers(2, approved)
	},
	"overlapping faults heal in any order": func(b *fixture) {
		pause, restart := b.inject(scenarios.Fault{Kind: fault.ServicePause, Instance: 1}), b.inject(scenarios.Fault{Kind: fault.ServiceRestart})
		crash, readOnly := b.inject(scenarios.Fault{Kind: fault.LedgerRestart}), b.inject(scenarios.Fault{Kind: fault.LedgerReadOnly})
		kill := b.inject(scenarios.Fault{Kind: fault.ServiceKill, Instance: 2})
		restart()
		b.silent(1)
		pause()
		crash()
		b.silent(2)
		kill()
		b.answers(2, "503")
		readOnly()
		b.answers(1, approved)
		b.answers(2, approved)
	},
}

func TestEachFaultBitesAndHeals(t *testing.T) {
	t.Parallel()
	for world, builder := range map[string]func(*testing.T) chaos.Builder{
		fault.Live:   func(t *testing.T) chaos.Builder { return processes(t, live.Options{}) },
		fault.Docker: containers,
	} {
		t.Run(world, func(t *testing.T) {
			t.Parallel()
			b := newFixture(t, builder(t), scenarios.Fault{Kind: fault.LedgerClockOffset, Delay: -time.Hour})
			b.eventually("the ledger's clock", func() string { return b.ask("ledger_now() - statement_timestamp()") }, "-01:00:00")
			for story, play := range faultStories {
				if !t.Run(story, func(t *testing.T) { play(&fixture{b.World, t, b.key}) }) {
					return
				}
			}
		})
	}
}

func TestAFailoverLosesOnlyWhatTheStalledStandbyNeverAcknowledged(t *testing.T) {
	t.Parallel()
	b := newFixture(t, containers(t))
	exec := func(sql string) { testkit.Must(t, scratchdb.Exec(t.Context(), b.DatabaseURL(), sql)) }
	exec("CREATE TABLE note AS SELECT 'acknowledged' AS text")
	first := b.ask("inet_server_addr()")

	heal := b.inject(scenarios.Fault{Kind: fault.LedgerFailover, Stall: 5 * time.Second})
	exec("SET synchronous_commit = local; INSERT INTO note VALUES ('unreplicated')")
	during := b.ask("inet_server_addr()")
	heal()
	if got := b.ask("SELECT string_agg(text, ' ') FROM note"); got != "acknowledged" && during == first {
		t.Errorf("the new primary holds %q", got)
	}
	if second := b.ask("inet_server_addr()"); second == first {
		t.Errorf("the primary is still %s", first)
	}
	b.answers(1, approved)

	b.inject(scenarios.Fault{Kind: fault.LedgerFailover})()
	if got := b.ask("SELECT inet_server_addr() || ' ' || sync_state FROM pg_stat_replication"); got != first+" sync" {
		t.Errorf("after failing back, the primary and its standby are %q", got)
	}
	b.answers(2, approved)
}

func TestAFaultThatCannotBeDoneIsAnError(t *testing.T) {
	t.Parallel()
	build := processes(t, live.Options{DatabaseURL: testkit.DurableDatabase(t)})
	if _, err := build(t.Context(), setup("", scenarios.Fault{Kind: fault.LedgerRestart})); !errors.Is(err, scratchdb.ErrNotOurs) {
		t.Errorf("building for a restart of someone else's server: %v", err)
	}
	b := newFixture(t, build)
	for _, f := range []scenarios.Fault{{Kind: fault.LedgerRestart}, {Kind: fault.LedgerFailover}, {Kind: fault.TillSurge}, {Kind: fault.ServiceKill, Instance: 3}} {
		if _, err := b.Inject(t.Context(), 0, f); err == nil {
			t.Errorf("%+v was accepted", f)
		}
	}
}

func TestAServiceThatWillNotStartSaysWhy(t *testing.T) {
	t.Parallel()
	broken := setup("")
	broken.Scenario.Service["hold-ttl"] = "1s"
	_, err := processes(t, live.Options{DatabaseURL: testkit.DurableDatabase(t)})(t.Context(), broken)
	if err == nil || !strings.Contains(err.Error(), "--hold-ttl 1s must exceed") {
		t.Errorf("build = %v", err)
	}
}

func TestClosingAWorldInMidFaultRemovesItsContainers(t *testing.T) {
	t.Parallel()
	docker := testkit.Need(t, "docker")
	b := newFixture(t, containers(t))
	list := func(args ...string) string {
		out, err := exec.CommandContext(t.Context(), docker, args...).Output()
		testkit.Must(t, err)
		return string(out)
	}
	// Other tests have worlds too. Ours is the one whose network holds our instance.
	ops, err := netip.ParseAddrPort(strings.TrimPrefix(b.OpsURL(1), "http://"))
	testkit.Must(t, err)
	var name string
	for network := range strings.FieldsSeq(list("network", "ls", "--filter=label="+container.Label, "--format={{.Name}}")) {
		// Another test's network may be gone by now.
		if out, _ := exec.CommandContext(t.Context(), docker, "network", "inspect", network).Output(); strings.Contains(string(out), `"`+ops.Addr().String()+"/") {
			name = network
		}
	}
	remains := func() string {
		label := "--filter=label=" + container.Label + "=" + name
		return list("ps", "--all", "--quiet", label) + list("network", "ls", "--quiet", label) + list("images", "--quiet", name)
	}
	if name == "" || remains() == "" {
		t.Fatal("the world's containers are not labelled")
	}
	b.inject(scenarios.Fault{Kind: fault.ServicePause, Instance: 1})
	b.inject(scenarios.Fault{Kind: fault.LedgerFailover, Stall: time.Hour})
	testkit.Must(t, b.Close())
	if left := remains(); left != "" {
		t.Errorf("left behind: %s", left)
	}
}
