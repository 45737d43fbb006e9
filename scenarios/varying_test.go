package scenarios

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"safeledger/scenarios/fault"
)

func TestEverySpellingOfARampMeansTheSameAndIsWrittenBack(t *testing.T) {
	for _, ramp := range []string{"10 to 50 over 30s", "from 10 TO 50 over 30 s", "10 -> 50 over 30s", "10..50 over 30s", "{from: 10, to: 50, over: 30s}"} {
		s, err := Parse("s.yaml", []byte("duration: 1m\ntraffic: {rate: "+ramp+"}"))
		if err != nil || s.Traffic.RateRamp != (RateRamp{From: 10, To: 50, Over: 30 * time.Second}) || s.Movements() != 2400 {
			t.Fatalf("%s: %+v, %v", ramp, s, err)
		}
	}
	s, err := Parse("s.yaml", []byte(strings.NewReplacer("share: 5%", "share: 0% to 100%", "{every: 200ms}", "{every: 1s, backoff: 1.5, attempts: 2, timeout: 1s}").Replace(Starter)))
	if err != nil {
		t.Fatal(err)
	}
	if again, err := Parse("s.yaml", s.YAML()); err != nil || !reflect.DeepEqual(again, s) {
		t.Errorf("%s\nreads back as %+v, %v", s.YAML(), again, err)
	}
}

func TestAMisspeltIncidentGetsOneMessageThatSaysWhatToWrite(t *testing.T) {
	const base = "duration: 1m\ntraffic: {rate: 5}\n"
	for text, says := range map[string]string{
		"duration: 1m\ntraffic: {ramp: 5x}":                                             "rate: 10 to 50",
		"duration: 1m\ntraffic: {rate: [5, 9]}":                                         "10 to 50",
		"duration: 1m\ntraffic: {rate: {from: 5}}":                                      "both from and to",
		"duration: 1m\ntraffic: {rate: 5 to 9 to 5}":                                    "two levels",
		"duration: 1m\ntraffic: {rate: 5 to 9 over 2m}":                                 "at most the 1m",
		"duration: 1m\ntraffic: {rate: 5, hot-accounts: {count: 100, share: 5%}}":       "below the number of accounts",
		base + "wallet: {latency: 5ms}":                                                 "fault: wallet.latency",
		base + "shops: 2\ntills: {scopes: 3}":                                           "keep one",
		base + "faults: [{fault: wallet.latency, p99: 1s}]":                             "delay: {p50",
		base + "faults: [{fault: wallet.latency, delay: {p50: 1s, p99: 2s to 900ms}}]":  "never be below p50",
		base + "faults: [{fault: wallet.latency, delay: 100 to 900ms}]":                 "give a unit",
		base + "faults: [{fault: wallet.short-holds, delay: 1s to 2s}]":                 "one time",
		base + "faults: [{fault: service.redeploy}]":                                    "service.restart",
		base + "worlds: [live]\nfaults: [{fault: ledger.latency, delay: 1ms to 100ms}]": "only sim",
	} {
		if _, err := Parse("s.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\nwant one message with %q, got %v", text, says, err)
		}
	}
}

func TestDrawnLatenciesHaveTheGivenPercentiles(t *testing.T) {
	const calls = 100_000
	latency := fault.Latency{P50: 40 * time.Millisecond, P99: 900 * time.Millisecond}
	for limit, want := range map[time.Duration]int{latency.P50: calls / 2, latency.P99: calls * 99 / 100, latency.Longest(): calls} {
		within := 0
		for hash := range uint64(calls) {
			if latency.Draw(hash) <= limit {
				within++
			}
		}
		if tolerance := (calls - want) / 10; within < want-tolerance || within > want+tolerance {
			t.Errorf("%d calls took at most %s, want about %d", within, limit, want)
		}
	}
}
