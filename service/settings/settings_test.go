package settings_test

import (
	"strings"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/service/settings"
)

func refusal(flags string) string {
	values := map[string]string{}
	for pair := range strings.FieldsSeq(flags) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	s, err := settings.Parse(values)
	if err == nil {
		err = s.Validate()
	}
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestSettingsAtTheirLimitsAreAccepted(t *testing.T) {
	for _, flags := range []string{"", "hold-ttl=1471s", "hold-ttl=63s max-attempts=2", "drain-grace=0s", "breaker-min-calls=100", "max-attempts=1000000 hold-ttl=87600h"} {
		testkit.Equal(t, flags, refusal(flags), "")
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for flags, want := range map[string]string{
		"hold-ttl=1470s":                "--hold-ttl 24m30s must exceed the longest capture retry window, 23m30s",
		"max-attempts=1000":             "--hold-ttl",
		"reap-every=40m":                "--hold-ttl",
		"hold-ttl=3600500ms":            "whole seconds",
		"retry-after=1500ms":            "--retry-after",
		"server-total=100ms":            "--deadline-reserve",
		"claim-lease=2s":                "--claim-lease",
		"breaker-min-calls=101":         "--breaker-window",
		"breaker-slow-percent=101":      "1 to 100",
		"breaker-open=61s":              "--breaker-open-max",
		"switches-every=5s":             "--switches-every",
		"audit-after=1h,5m":             "--audit-after",
		"audit-after=0s":                "--audit-after",
		"settle-window=30":              "--settle-window",
		"log-level=loud":                "--log-level",
		"setle-window=30s":              "--settle-window",
		"fraud-call=0s async-permits=0": "--async-permits 0 must be from 1 to 1000000\n--fraud-call",
		"max-attempts=1000000 backoff-max=87600h backoff-base=87600h": "--hold-ttl",
	} {
		if got := refusal(flags); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want it to say %q", flags, got, want)
		}
	}
}

func TestNoSettingMayBeNegative(t *testing.T) {
	for _, name := range settings.Names() {
		for _, value := range []string{"-1", "-1s"} {
			if got := refusal(name + "=" + value); !strings.Contains(got, "--"+name) {
				t.Errorf("%s=%s: got %q", name, value, got)
			}
		}
	}
}
