package scenarios

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"safeledger/scenarios/fault"
)

const (
	minimal = "duration: 60s\ntraffic: {rate: 20}\n"
	listed  = "duration: 60s\nsales: [{at: 1s, amount: 5}]\n"
	// everything uses every field, as YAML writes it.
	everything = `name: "<b>all</b>: #1"
about: "Two\nlines, é"
seed: 18446744073709551615
worlds: [sim]
duration: 10m
instances: 2
with: [fraud, sink]
accounts: {count: 3, balance: 0, currency: KWD}
traffic: {amount: {min: 1, max: 2}, reversals: 0.5%}
legacy: {rate: 0.25, top-ups: 1}
wallet: {disconnect: abandon}
service: {audit-after: "5m,1h", settle-window: 20s}
switches: {standin.currency: KWD}
sales:
  - {at: 0s, amount: 5}
  - {at: 1.000000001s, account: 3, amount: 7, instance: 2, reverse: -1.5us, double: true, deadline: 200ms}
faults:
  - {on: {sale: 2, call: debit, nth: 2, when: after}, fault: wallet.late-landing, delay: 25s}
  - {at: 1s, for: 2s, fault: wallet.lose-reply, share: 7%, operation: credit}
  - {at: 0s, fault: wallet.block-account, account: 2}
  - {at: 2s, fault: service.pause, instance: 2}
  - {at: 3s, fault: till.surge, rate: 1.5}
  - {at: 4s, fault: switches.set, set: {standin.enabled: true}}
  - {at: 5s, fault: ledger.failover, stall: 1s}
  - {fault: ledger.clock-offset, delay: -1m}
  - {at: 6s, fault: sink.outage}
expect: {deadline-sli: 99.9%, approved: 95%, p99: 900ms, drift: some, exercises: [one-answer]}
`
)

func mustParse(tb testing.TB, text string) *Scenario {
	tb.Helper()
	s, err := Parse("dir/s.yaml", []byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func TestDurationAndRateAloneGetTheDefaults(t *testing.T) {
	want := &Scenario{Name: "s", Seed: 1, Duration: time.Minute, Instances: 1, Tills: Tills{Scopes: 1}, Accounts: Accounts{100, 1_000_000, "EUR"},
		Traffic: Traffic{Rate: 20, Amount: Range{100, 5000}}, Wallet: Wallet{"complete"}}
	if got := mustParse(t, minimal); !reflect.DeepEqual(got, want) {
		t.Errorf("parsed %+v", got)
	}
	built := &Scenario{Name: "s", Duration: time.Minute, Traffic: Traffic{Rate: 20}, Faults: []Fault{}, Service: map[string]string{}}
	if err := built.Complete(); err != nil || !reflect.DeepEqual(built, want) {
		t.Errorf("built %+v, %v", built, err)
	}
	if got := string(want.YAML()); got != "name: s\nduration: 1m\ntraffic: {rate: 20}\n" {
		t.Errorf("wrote %s", got)
	}
}

func TestAnExplicitBalanceOfZeroStays(t *testing.T) {
	if got := mustParse(t, minimal+"accounts: {balance: 0}").Accounts; got != (Accounts{100, 0, "EUR"}) {
		t.Error(got)
	}
	if got := mustParse(t, minimal+"accounts: {count: 5}").Accounts; got != (Accounts{5, 1_000_000, "EUR"}) {
		t.Error(got)
	}
}

func TestYAMLWritesEveryFieldBack(t *testing.T) {
	s := mustParse(t, everything)
	if got := string(s.YAML()); got != everything {
		t.Errorf("wrote\n%s", got)
	}
	if s.ClockOffset() != -time.Minute || !s.Uses("fraud") || s.Uses("notify") {
		t.Errorf("offset %v, with %v", s.ClockOffset(), s.With)
	}
}

func TestLetterCaseDoesNotMatter(t *testing.T) {
	text := minimal + "accounts: {currency: jpy}\nworlds: [live]\nservice: {settle-window: 20s}\nfaults: [{fault: wallet.lose-reply, operation: debit}, {fault: fraud.latency, delay: 1s}]"
	got, want := mustParse(t, strings.Replace(strings.ToUpper(text), "20S", "20s", 1)), mustParse(t, text)
	if !reflect.DeepEqual(got, want) || got.Accounts.Currency != "JPY" || !got.Uses("fraud") || got.Faults[0].Share != 1 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestACloneSharesNothing(t *testing.T) {
	s := mustParse(t, everything)
	c := s.Clone()
	c.Worlds[0], c.With[0], c.Expect.Exercises[0], c.Sales[0].Amount, c.Faults[0].On.Nth = "", "", "", 0, 0
	clear(c.Service)
	clear(c.Switches)
	clear(c.Faults[5].Set)
	if !reflect.DeepEqual(s, mustParse(t, everything)) {
		t.Errorf("changed to %+v", s)
	}
}

func TestEachMistakeGetsOneMessageAtItsLine(t *testing.T) {
	fault := func(fields string) string { return minimal + "faults: [{" + fields + "}]" }
	trigger := func(fields string) string { return listed + "faults: [{" + fields + "}]" }
	for text, want := range map[string]string{
		"traffic: {rate: 1}":                                   "s.yaml: duration: is needed",
		"duration: 1s":                                         "traffic.rate: is needed",
		"duration: 60\ntraffic: {rate: 1}":                     "s.yaml:1: duration: a bare 60 is ambiguous",
		"duration: 100h\ntraffic: {rate: 1000}":                "the limit is 3000000",
		minimal + "instances: 0":                               "s.yaml:3: instances: must be from 1 to 16",
		minimal + "accounts: {currency: EURO}":                 "accounts.currency: must be an ISO 4217",
		minimal + "sales: [{amount: 1}]":                       "cannot be listed beside traffic.rate",
		minimal + "service: {setle-window: 1s}":                "did you mean settle-window?",
		minimal + "service:\n  settle-window: 30":              "s.yaml:4: service.settle-window:",
		minimal + "service: {hold-ttl: 1s}":                    "s.yaml:3: service:",
		minimal + "switches: {standin.flor: 1}":                "did you mean standin.floor?",
		minimal + "switches: {standin.enabled: true}":          "needs standin.currency",
		minimal + "worlds: [dokcer]":                           "worlds[1]: \"dokcer\" is not known; did you mean docker?",
		"duration: 1s\nsales: [{amount: 1, reverse: -1s}]":     "sales[1].reverse: must be from 0s",
		"duration: 1s\nsales: [{amount: 1, account: 101}]":     "sales[1].account: must be from 1 to 100",
		fault("fault: wallet.latncy"):                          "s.yaml:3: faults[1].fault: \"wallet.latncy\" is not known; did you mean wallet.latency?",
		fault("fault: wallet.latency"):                         "faults[1].delay: is needed by wallet.latency",
		fault("fault: wallet.outage, share: 5%"):               "use wallet.unavailable",
		fault("fault: wallet.lose-reply, share: 0%"):           "would never strike",
		fault("fault: wallet.expire-holds, for: 1s"):           "for: means nothing to wallet.expire-holds",
		fault("fault: wallet.outage, at: 2m"):                  "within the scenario's duration of 1m",
		fault("fault: service.kill, instance: 2"):              "instance: must be from 0 to 1",
		fault("fault: switches.set, set: {standin.floor: -1}"): "faults[1].set.standin.floor:",
		fault("fault: ledger.failover") + "\nworlds: [live]":   "s.yaml:4: worlds: cannot include live",

		fault("fault: wallet.block-account, account: 1, share: 5%"):           "cannot stand beside account",
		fault("fault: wallet.lose-reply, on: {sale: 1, call: debit}"):         "needs a scenario that lists its sales",
		trigger("fault: wallet.lose-reply, on: {sale: 2, call: debit}"):       "on.sale: must be from 1 to 1",
		trigger("fault: wallet.lose-reply, on: {sale: 1, call: commit}"):      "cannot strike on commit",
		trigger("fault: service.kill, on: {sale: 1, call: commit}"):           "for: is needed",
		trigger("fault: ledger.outage, at: 1s, on: {sale: 1, call: commit}"):  "cannot stand beside at",
		trigger("fault: wallet.outage, on: {sale: 1, call: debit}"):           "on: means nothing to wallet.outage",
		fault("fault: ledger.clock-offset, delay: 1s, at: 1s"):                "at: means nothing",
		fault("fault: wallet.late-landing, delay: -1s, operation: debit"):     "delay: must be from 0s",
		fault("fault: wallet.late-landing, delay: 1s, operation: withdrawal"): "choose from debit,",
	} {
		_, err := Parse("s.yaml", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngot %v\nwant only %q", text, err, want)
		}
	}
}

func TestLongAndLargeRunsAreAllowed(t *testing.T) {
	mustParse(t, "duration: 1h\ntraffic: {rate: 10}")
	mustParse(t, "duration: 1000s\ntraffic: {rate: 1000}\nlegacy: {rate: 500}\naccounts: {count: 100000}")
}

func TestRunsInSaysWhatRulesAWorldOut(t *testing.T) {
	for text, want := range map[string]string{
		minimal + "worlds: [sim]":                                                    "its worlds are sim",
		minimal + "faults: [{fault: ledger.failover}]":                               "fault 1, ledger.failover, works only in sim and docker",
		minimal + "faults: [{fault: ledger.lose-ack, share: 50%}]":                   "share below 100%",
		listed + "faults: [{fault: wallet.lose-reply, on: {sale: 1, call: lookup}}]": "only sim",
	} {
		s := mustParse(t, text)
		if err := s.RunsIn(fault.Live); err == nil || !strings.Contains(err.Error(), want) || s.RunsIn(fault.Sim) != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestLoadTakesANameOrAFile(t *testing.T) {
	s, err := Load("Late-Landing")
	if err != nil {
		t.Fatal(err)
	}
	for _, world := range fault.AllWorlds {
		if err := s.RunsIn(world); err != nil {
			t.Error(err)
		}
	}
	if _, err := Load("late-landng"); err == nil || !strings.Contains(err.Error(), "did you mean late-landing?") {
		t.Error(err)
	}
	path := filepath.Join(t.TempDir(), "mine.yml")
	if err := os.WriteFile(path, []byte(minimal), 0o600); err != nil {
		t.Fatal(err)
	}
	if s, err := Load(path); err != nil || s.Name != "mine" {
		t.Error(s, err)
	}
}

// Every later release must read this file, so it is never edited.
func TestAVersion1ScenarioStillReads(t *testing.T) {
	s, err := Load("testdata/v1.yaml")
	if err != nil || s.Faults[0].Share != 0.5 || s.Service["settle-window"] != "5s" || s.Legacy.TopUps != 0.2 {
		t.Error(s, err)
	}
}

func shipped(tb testing.TB) []*Scenario {
	tb.Helper()
	catalogue, err := Catalogue()
	if err != nil {
		tb.Fatal(err)
	}
	regressions, err := Regressions()
	if err != nil {
		tb.Fatal(err)
	}
	return append(catalogue, regressions...)
}

func TestShippedScenariosHaveDistinctNames(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range shipped(t) {
		if seen[s.Name] {
			t.Errorf("%s is there twice", s.Name)
		}
		seen[s.Name] = true
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{minimal, listed, everything, "\ufeffa: &a [*a]\r\n", "name: \"null\"\n" + minimal} {
		f.Add([]byte(text))
	}
	for _, s := range shipped(f) {
		f.Add(s.YAML())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse("s.yaml", data)
		if err != nil {
			return
		}
		if again := s.Clone(); again.Complete() != nil || !reflect.DeepEqual(again, s) {
			t.Errorf("completing again gave %+v, %v", again, again.Complete())
		}
		if again, err := Parse("other.yaml", s.YAML()); err != nil || !reflect.DeepEqual(again, s) {
			t.Errorf("%s\nread back as %+v, %v", s.YAML(), again, err)
		}
	})
}

func BenchmarkScenario(b *testing.B) {
	s := mustParse(b, everything)
	b.Run("yaml", func(b *testing.B) {
		for b.Loop() {
			s.YAML()
		}
	})
	b.Run("complete", func(b *testing.B) {
		for b.Loop() {
			_ = s.Complete()
		}
	})
}
