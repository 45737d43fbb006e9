package switches

import (
	"strings"
	"testing"
)

func TestValuesAreReadAsPeopleTypeThem(t *testing.T) {
	for pair, want := range map[string]Switches{
		"standin.global-cap=150_000":       {GlobalCap: 150_000},
		"standin.floor= 2500 ":             {Floor: 2500},
		"standin.currency= eur ":           {Currency: "EUR"},
		"rollout.hold-capture-percent=50%": {HoldPercent: 50},
	} {
		name, text, _ := strings.Cut(pair, "=")
		var got Switches
		if err := got.Set(name, text); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", pair, got, err)
		}
	}
	for want, words := range map[bool][]string{true: {"true", "T", "1", "Yes", " on "}, false: {"FALSE", "f", "0", "no", "Off"}} {
		for _, word := range words {
			got := Switches{KillSwitch: !want}
			if err := got.Set("rollout.kill-switch", word); err != nil || got.KillSwitch != want {
				t.Errorf("%q: got %v, %v", word, got.KillSwitch, err)
			}
		}
	}
	if got := Pairs(map[string]string{"standin.floor": " 2500 ", "standin.enabled": "yes"}); got != "standin.enabled=yes standin.floor=2500" {
		t.Error(got)
	}
}

func TestAnUnclearValueIsRefused(t *testing.T) {
	for pair, want := range map[string]string{
		"standin.floor=2,500":               `"2,500" is ambiguous`,
		"standin.floor=25.00":               `"25.00" is ambiguous`,
		"standin.floor=50%":                 "must be a whole number from 0",
		"standin.floor=_":                   "must be a whole number from 0",
		"rollout.hold-capture-percent=101%": "from 0 to 100",
		"standin.enabled=":                  "must be true or false",
	} {
		name, text, _ := strings.Cut(pair, "=")
		if err := new(Switches).Set(name, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pair, err, want)
		}
	}
}
