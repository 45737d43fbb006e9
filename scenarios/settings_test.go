package scenarios

import (
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"safeledger/service/settings"
	"safeledger/service/switches"
)

func TestSettingsTakeTheSpellingsOfFields(t *testing.T) {
	s := mustParse(t, minimal+`service: {max-in-flight: 150_000, claim-batch: 010, breaker-window: 0x100, breaker-slow-percent: 40%,
  settle-window: 90 S, fraud-call: 1_500ms, audit-after: "10s, 1M", log-level: WARN}`)
	want := map[string]string{"max-in-flight": "150000", "claim-batch": "10", "breaker-window": "0x100", "breaker-slow-percent": "40",
		"settle-window": "90s", "fraud-call": "1500ms", "audit-after": "10s,1m", "log-level": "warn"}
	if !maps.Equal(s.Service, want) {
		t.Errorf("got %v", s.Service)
	}
	if got, err := settings.Parse(s.Service); err != nil || got.MaxInFlight != 150_000 || got.SettleWindow != 90*time.Second {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSwitchesTakeTheSpellingsOfFields(t *testing.T) {
	for _, number := range []string{"150_000", "+150000", "0150000", `" 150000 "`} {
		for _, word := range []string{"true", "tRUE", "yes", "On", "Y", "false", "NO", "off", "n"} {
			changes := "{standin.floor: " + number + ", rollout.kill-switch: " + word + "}"
			s := mustParse(t, "duration: 9s\nsales: [{amount: "+number+", double: "+word+"}]\nswitches: "+changes+
				"\nfaults: [{fault: switches.set, set: "+changes+"}]")
			want := switches.Switches{Floor: 150_000, KillSwitch: s.Sales[0].Double}
			for _, written := range []map[string]string{s.Switches, s.Faults[0].Set} {
				if got, err := (switches.Switches{}).With(written); err != nil || got != want || s.Sales[0].Amount != 150_000 {
					t.Errorf("%s: got %+v, %v", changes, got, err)
				}
			}
		}
	}
}

func TestAMergedFaultReadsLikeOneWrittenOut(t *testing.T) {
	got := mustParse(t, minimal+"faults:\n- &lost {fault: wallet.lose-reply, share: 5%, at: 1s}\n- {<<: *lost, at: 9s}\n---\n")
	want := mustParse(t, minimal+"faults:\n- {fault: wallet.lose-reply, share: 5%, at: 1s}\n- {fault: wallet.lose-reply, share: 5%, at: 9s}")
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got.Faults)
	}
}

func TestABadValueIsNotAlsoBlamedOnOtherFields(t *testing.T) {
	const faults = "\nfaults: [{fault: service.kill, instance: 1}, {fault: switches.set, set: {standin.enabled: yes}}]"
	for text, want := range map[string]string{
		"switches: {standin.enabled: true, standin.currency: EURO}" + faults:        "s.yaml:3: switches.standin.currency:",
		"switches: {standin.curency: EUR}" + faults:                                 "did you mean standin.currency?",
		"switches: {standin.enabled: true}" + faults:                                "s.yaml:3: switches: standin.enabled needs",
		"switches: EUR" + faults:                                                    "s.yaml:3: switches: must be a mapping",
		"switches: {standin.floor: 2,500}":                                          `switches.standin.floor: standin.floor must be a whole number, and "2,500" is ambiguous`,
		"service: {max-in-flight: 2,500}":                                           "service.max-in-flight: 2,500 is ambiguous; write 2500",
		"service: {breaker-windw: 500, breaker-min-calls: 200}":                     "did you mean breaker-window?",
		"service: {log-level: loud}":                                                "--log-level must be one of",
		"instances: two\nfaults: [{fault: service.kill, instance: 2}]":              "s.yaml:3: instances:",
		"accounts: {count: 0}\nfaults: [{fault: wallet.block-account, account: 7}]": "s.yaml:3: accounts.count:",
	} {
		_, err := Parse("s.yaml", []byte(minimal+text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngot %v\nwant only %q", text, err, want)
		}
	}
}
