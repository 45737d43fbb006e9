package scenarios

import (
	"slices"
	"strings"

	"safeledger/internal/yamlfile"
	"safeledger/scenarios/fault"
)

// advice says how to write what people tend to look for under other names. It is by the path of a
// mapping, and then by the names, which spaces separate.
var advice = map[string]map[string]string{
	"": {
		"rate ramp load":                  "write traffic: {rate: 20}, or traffic: {rate: 10 to 50} for a ramp",
		"currency":                        "write currencies: [EUR, USD]",
		"description title":               "write about",
		"events timeline incidents steps": "list what happens under faults",
		"replicas":                        "write instances",
		"retry retries":                   retryAdvice,
		"hot-accounts hot-account":        hotAdvice,
		"latency":                         latencyAdvice,
		"objectives slo":                  "write expect: {approved: 99%, p99: 1s}",
	},
	"traffic": {
		"ramp from to start end peak ramp-to over": "write a ramp as rate: 10 to 50, or rate: 10 to 50 over 2m",
		"rps tps":                   "write rate, in sales a second",
		"shops scopes":              "write shops: 3 at the top of the file",
		"currency currencies":       "write currencies: [EUR, USD] at the top of the file",
		"hot hot-account hot-share": hotAdvice,
	},
	"accounts": {"currencies": "write currencies: [EUR, USD] at the top of the file", "hot hot-accounts": hotAdvice},
	"tills": {
		"shops count": "write shops: 3 at the top of the file",
		"retries timeout attempts backoff retry-every": retryAdvice,
	},
	"traffic.rate":         {yamlfile.OwnValue: "a rate is in sales a second, and a ramp is written 10 to 50"},
	"traffic.hot-accounts": {yamlfile.OwnValue: hotAdvice},
	"shops":                {yamlfile.OwnValue: "write how many there are, as in shops: 3"},
	"currencies":           {yamlfile.OwnValue: "write currencies: [EUR, USD]"},
	"faults.delay":         {"median mean average": "write p50", "p999 p99.9": "write max"},
	"faults.delay.from":    {yamlfile.OwnValue: "a percentile ramps as in delay: {p99: 200ms to 900ms}"},
	"tills.retry":          {"interval delay after": "write every", yamlfile.OwnValue: retryAdvice, "max max-attempts times tries count": "write attempts"},
	"wallet":               {"latency delay p50 p90 p95 p99": latencyAdvice},
	"faults": {
		"p50 p90 p95 p99 max latency":      "write it under delay, as in delay: {p50: 40ms, p99: 200ms to 900ms}",
		"from to until start end duration": "a fault starts `at` a time and lasts `for` a time; a value ramps as in delay: 100ms to 900ms",
		"ramp over":                        "a value ramps as in delay: 100ms to 900ms over 2m",
		"type kind":                        "write fault",
		"percent probability":              "write share",
	},
}

const (
	retryAdvice   = "write tills: {retry: {every: 200ms, backoff: 2, attempts: 5, timeout: 1s}}"
	hotAdvice     = "write traffic: {hot-accounts: {count: 2, share: 50%}}"
	latencyAdvice = "list it under faults, as {fault: wallet.latency, delay: {p50: 40ms, p99: 200ms to 900ms}}"
)

// Advise implements yamlfile.Adviser.
func (*Scenario) Advise(mapping, name string) string {
	for names, text := range advice[mapping] {
		if slices.Contains(strings.Fields(names), name) {
			return text
		}
	}
	return ""
}

// kindMeant is the kind of fault that an unknown name describes in other words, or "".
func kindMeant(name fault.Kind) fault.Kind {
	synonyms := strings.NewReplacer(
		"database.", "ledger.", "db.", "ledger.", "postgres.", "ledger.", "instance.", "service.", "traffic.", "till.", "tills.", "till.",
		"redeploy", "restart", "deploy", "restart", "crash", "kill", "slowdown", "latency", "slow", "latency", "down", "outage",
		"spike", "surge", "errors", "unavailable", "timeout", "lose-reply")
	plain := synonyms.Replace(strings.ToLower(string(name)))
	for _, meant := range []fault.Kind{fault.Kind(plain), fault.Kind("service." + plain)} {
		if _, known := meant.Definition(); known && !strings.EqualFold(plain, string(name)) {
			return meant
		}
	}
	return ""
}
