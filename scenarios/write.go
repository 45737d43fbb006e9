package scenarios

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"safeledger/internal/yamlfile"
	"safeledger/scenarios/fault"
)

// YAML is the scenario as a small file for people to edit: one line for each
// sale and fault, and no defaults. Parse reads it back exactly.
func (s *Scenario) YAML() []byte {
	top := mapping{separator: "\n"}
	top.put("name", text(s.Name))
	top.put("about", text(s.About))
	if s.Seed > 1 {
		top.put("seed", strconv.FormatUint(s.Seed, 10))
	}
	top.put("worlds", list(s.Worlds))
	top.put("duration", duration(s.Duration))
	top.put("instances", integer(s.Instances, 1))
	top.put("with", list(s.With))
	top.put("accounts", s.Accounts.yaml())
	top.put("other-currencies", list(s.OtherCurrencies))
	top.put("tills", flow("scopes", integer(s.Tills.Scopes, 1), "quirks", boolean(s.Tills.Quirks), "retry", s.Tills.Retry.yaml()))
	top.put("traffic", s.Traffic.yaml())
	top.put("legacy", flow("rate", decimal(s.Legacy.Rate), "top-ups", decimal(s.Legacy.TopUps)))
	top.put("wallet", flow("disconnect", text(zeroIfDefault(s.Wallet.Disconnect, "complete"))))
	top.put("service", pairs(s.Service))
	top.put("switches", pairs(s.Switches))
	top.put("sales", lines(s.Sales, Sale.yaml))
	top.put("faults", lines(s.Faults, Fault.yaml))
	top.put("expect", flow("deadline-sli", percent(s.Expect.DeadlineSLI), "approved", percent(s.Expect.Approved), "p99", duration(s.Expect.P99),
		"drift", text(s.Expect.Drift), "exercises", list(s.Expect.Exercises)))
	return append(top.written, '\n')
}

func (a Accounts) yaml() string {
	balance := ""
	if a.Balance != defaultAccounts.Balance && a != (Accounts{}) {
		balance = strconv.FormatInt(a.Balance, 10)
	}
	return flow("count", integer(a.Count, defaultAccounts.Count), "balance", balance,
		"currency", text(zeroIfDefault(a.Currency, defaultAccounts.Currency)))
}

func (t Traffic) yaml() string {
	amount := zeroIfDefault(t.Amount, defaultAmount)
	return flow("rate", orRamp(decimal(t.Rate), t.RateRamp, decimal), "amount", flow("min", integer(amount.Min, 0), "max", integer(amount.Max, 0)),
		"reversals", percent(t.Reversals), "hot-accounts", flow("count", integer(t.Hot.Count, 0), "share", percent(t.Hot.Share)))
}

func (r Retry) yaml() string {
	return flow("every", duration(r.Every), "backoff", decimal(r.Backoff), "attempts", integer(r.Attempts, 0), "timeout", duration(r.Timeout))
}

func (s Sale) yaml() string {
	return flow("at", yamlfile.Duration(s.At), "account", integer(s.Account, 1), "amount", integer(s.Amount, 0),
		"instance", integer(s.Instance, 1), "reverse", duration(s.Reverse),
		"double", boolean(s.Double), "deadline", duration(s.Deadline),
		"scope", integer(s.Scope, 1), "currency", text(s.Currency), "unknown-account", boolean(s.UnknownAccount))
}

func (f Fault) yaml() string {
	at, on := "", ""
	if t := f.On; t != nil {
		on = flow("sale", integer(t.Sale, 0), "call", text(t.Call), "nth", integer(t.Nth, 1), "when", text(zeroIfDefault(t.When, "before")))
	} else if f.Kind != fault.LedgerClockOffset {
		at = yamlfile.Duration(f.At)
	}
	return flow("at", at, "on", on, "for", duration(f.For), "forever", boolean(f.Forever), "fault", text(string(f.Kind)),
		"share", orRamp(percent(zeroIfDefault(f.Share, 1)), f.ShareRamp, Share.String),
		"operation", text(f.Operation), "delay", f.Delays.yaml(f.Delay), "instance", integer(f.Instance, 0),
		"account", integer(f.Account, 0), "rate", orRamp(decimal(f.Rate), f.RateRamp, decimal), "set", pairs(f.Set), "stall", duration(f.Stall))
}

// mapping leaves out an entry whose value is "", which is what each of the
// functions below gives for a zero.
type mapping struct {
	separator string
	written   []byte
}

func (m *mapping) put(name, value string) {
	if value == "" {
		return
	}
	if len(m.written) > 0 {
		m.written = append(m.written, m.separator...)
	}
	m.written = append(append(m.written, name...), ':')
	if value[0] != '\n' {
		m.written = append(m.written, ' ')
	}
	m.written = append(m.written, value...)
}

// flow writes a mapping on one line, as {name: value, name: value}.
func flow(namesAndValues ...string) string {
	m := mapping{separator: ", ", written: make([]byte, 0, 128)}
	for i := 0; i < len(namesAndValues); i += 2 {
		m.put(namesAndValues[i], namesAndValues[i+1])
	}
	return zeroIfDefault("{"+string(m.written)+"}", "{}")
}

func pairs(values map[string]string) string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, scalar(name), scalar(values[name]))
	}
	return flow(entries...)
}

func lines[T any](items []T, line func(T) string) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString("\n  - ")
		b.WriteString(line(item))
	}
	return b.String()
}

func list(names []string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = scalar(name)
	}
	return zeroIfDefault("["+strings.Join(items, ", ")+"]", "[]")
}

var needsNoQuotes = regexp.MustCompile(`^\w([\w. -]*[\w.])?$`)

func scalar(s string) string {
	if needsNoQuotes.MatchString(s) && !strings.EqualFold(s, "null") {
		return s
	}
	return strconv.Quote(s)
}

// zeroIfDefault turns a default value into the zero value, which is then left out of the file.
func zeroIfDefault[T comparable](value, fallback T) (zero T) {
	if value == fallback {
		return zero
	}
	return value
}

func text(s string) string            { return zeroIfDefault(scalar(s), `""`) }
func duration(d time.Duration) string { return zeroIfDefault(yamlfile.Duration(d), "0s") }
func boolean(b bool) string           { return zeroIfDefault(strconv.FormatBool(b), "false") }
func percent(s Share) string          { return zeroIfDefault(s.String(), "0%") }
func decimal(n float64) string        { return zeroIfDefault(strconv.FormatFloat(n, 'f', -1, 64), "0") }

func integer[T int | int64](n, fallback T) string {
	return zeroIfDefault(strconv.FormatInt(int64(zeroIfDefault(n, fallback)), 10), "0")
}
