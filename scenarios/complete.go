package scenarios

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"safeledger/internal/yamlfile"
	"safeledger/scenarios/fault"
	"safeledger/service/money"
)

// The limits on a scenario.
const (
	MaxDuration    = 7 * 24 * time.Hour // of the traffic, and of any one span in it
	MaxRate        = 50_000.0           // a second
	MaxMovements   = 3_000_000          // sales, legacy debits and top-ups in one run
	MaxListedSales = 50_000
	MaxFaults      = 1_000
	MaxInstances   = 16
	MaxScopes      = 100
	MaxCurrencies  = 20
	MaxAccounts    = 1_000_000
	MaxAmount      = 999_999_999_999 // the till API's
	MaxP99         = 3 * time.Second // A till waits no longer.
)

const (
	maxNameBytes  = 120
	maxAboutBytes = 4000
)

var (
	defaultAccounts = Accounts{Count: 100, Balance: 1_000_000, Currency: "EUR"}
	defaultAmount   = Range{Min: 100, Max: 5000}
)

// Parse reads a scenario file, fills in its defaults and validates it. name is
// the file's: it appears in messages, and names a scenario that has no name.
func Parse(name string, data []byte) (*Scenario, error) {
	s := &Scenario{
		Name:     strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)),
		Accounts: defaultAccounts,
	}
	if err := yamlfile.Decode(name, data, s); err != nil {
		return nil, err
	}
	return s, nil
}

// Complete does for a scenario built in code what Parse does for a file. A
// balance of 0 stays 0 unless Accounts is wholly unset.
func (s *Scenario) Complete() error {
	root := yamlfile.Root(cmp.Or(s.Name, "scenario"))
	s.Validate(root)
	return root.Err()
}

// Validate fills in defaults, gives names their usual spelling, and attaches
// every problem to its field.
func (s *Scenario) Validate(root yamlfile.Field) {
	s.Name = cmp.Or(s.Name, "scenario")
	if len(s.Name) > maxNameBytes || !utf8.ValidString(s.Name) || strings.ContainsFunc(s.Name, unicode.IsControl) {
		root.Key("name").Errorf("must be one line of at most %d bytes", maxNameBytes)
	}
	if len(s.About) > maxAboutBytes || !utf8.ValidString(s.About) {
		root.Key("about").Errorf("must be text of at most %d bytes", maxAboutBytes)
	}
	defaultAndRange(root.Key("seed"), &s.Seed, 1, 1, math.MaxUint64)
	if s.Duration == 0 {
		root.Key("duration").Errorf("is needed: how long the traffic lasts, such as 60s")
	}
	yamlfile.Between(root.Key("duration"), s.Duration, 1, MaxDuration)
	defaultAndRange(root.Key("instances"), &s.Instances, 1, 1, MaxInstances)
	s.Accounts.Validate(root.Key("accounts"))
	// A bad count must not also be blamed on each sale and fault that names an instance or an account.
	if root.Key("instances").Failed() {
		s.Instances = MaxInstances
	}
	if root.Key("accounts").Key("count").Failed() {
		s.Accounts.Count = MaxAccounts
	}
	s.moveShopsAndCurrencies(root)
	s.completeVariety(root)
	s.Tills.Retry.check(root.Key("tills").Key("retry"))
	s.completeTraffic(root)
	disconnect := root.Key("wallet").Key("disconnect")
	yamlfile.Default(disconnect, &s.Wallet.Disconnect, "complete")
	yamlfile.OneOf(disconnect, &s.Wallet.Disconnect, "abandon", "complete")
	s.With = subset(root.Key("with"), s.With, neighbours)
	s.completeFaults(root.Key("faults"))
	s.completeService(root.Key("service"))
	s.completeSwitches(root)
	s.Expect.complete(root.Key("expect"))
	s.Worlds = subset(root.Key("worlds"), s.Worlds, fault.AllWorlds)
	for _, world := range s.Worlds {
		if why := s.whyNotIn(world); why != "" {
			root.Key("worlds").Errorf("cannot include %s: %s", world, why)
		}
	}
	if n := s.Movements(); n > MaxMovements {
		root.Key("duration").Errorf("at these rates the run has %.0f sales and legacy movements; the limit is %d", n, MaxMovements)
	}
}

func (s *Scenario) moveShopsAndCurrencies(root yamlfile.Field) {
	if shops := root.Key("shops"); s.Shops != 0 || shops.Written() {
		if root.Key("tills").Key("scopes").Written() {
			shops.Errorf("says the same as tills.scopes; keep one")
		} else if yamlfile.Between(shops, s.Shops, 1, MaxScopes) {
			s.Tills.Scopes = s.Shops
		}
	}
	if currencies := root.Key("currencies"); len(s.Currencies) > 0 {
		for i := range s.Currencies {
			Currency(currencies.Item(i), &s.Currencies[i])
		}
		if root.Key("accounts").Key("currency").Written() || len(s.OtherCurrencies) > 0 {
			currencies.Errorf("takes the place of accounts.currency and other-currencies; remove those")
		} else if !currencies.Failed() {
			s.Accounts.Currency, s.OtherCurrencies = s.Currencies[0], s.Currencies[1:]
		}
	}
	s.Shops, s.Currencies = 0, nil
}

func (r Retry) check(f yamlfile.Field) {
	const shortest, mostAttempts, steepest = 10 * time.Millisecond, 300, 10
	if r.Every != 0 || f.Key("every").Written() {
		yamlfile.Between(f.Key("every"), r.Every, shortest, MaxP99)
	}
	if r.Timeout != 0 || f.Key("timeout").Written() {
		yamlfile.Between(f.Key("timeout"), r.Timeout, shortest, MaxP99)
	}
	if r.Attempts != 0 || f.Key("attempts").Written() {
		yamlfile.Between(f.Key("attempts"), r.Attempts, 1, mostAttempts)
	}
	if r.Backoff != 0 || f.Key("backoff").Written() {
		yamlfile.Between(f.Key("backoff"), r.Backoff, 1, steepest)
	}
}

func (s *Scenario) completeHotAccounts(f yamlfile.Field) {
	hot := &s.Traffic.Hot
	if *hot == (HotAccounts{}) && !f.Written() {
		return
	}
	if hot.Share == 0 {
		f.Key("share").Errorf("is needed: the share of the sales that go to the hot accounts, above 0%%")
	}
	yamlfile.Between(f.Key("share"), hot.Share, 0, 1)
	if defaultAndRange(f.Key("count"), &hot.Count, 1, 1, MaxAccounts); hot.Count >= s.Accounts.Count {
		f.Key("count").Errorf("must be below the number of accounts, which is %d", s.Accounts.Count)
	}
}

func (s *Scenario) completeVariety(root yamlfile.Field) {
	scopes, currencies := root.Key("tills").Key("scopes"), root.Key("other-currencies")
	if defaultAndRange(scopes, &s.Tills.Scopes, 1, 1, MaxScopes); scopes.Failed() {
		s.Tills.Scopes = MaxScopes
	}
	for i := range s.OtherCurrencies {
		Currency(currencies.Item(i), &s.OtherCurrencies[i])
	}
	if n := len(s.OtherCurrencies); n > MaxCurrencies {
		currencies.Errorf("lists %d currencies; the limit is %d", n, MaxCurrencies)
	} else if n == 0 {
		s.OtherCurrencies = nil
	}
}

// Validate fills in the accounts' defaults and attaches their problems to f.
func (a *Accounts) Validate(f yamlfile.Field) {
	yamlfile.Default(f, a, defaultAccounts)
	defaultAndRange(f.Key("count"), &a.Count, defaultAccounts.Count, 1, MaxAccounts)
	yamlfile.Between(f.Key("balance"), a.Balance, 0, MaxAmount)
	a.Currency = cmp.Or(a.Currency, defaultAccounts.Currency)
	Currency(f.Key("currency"), &a.Currency)
}

// Currency requires *code to be an ISO 4217 code, and puts it in upper case.
func Currency(f yamlfile.Field, code *string) {
	if *code = strings.ToUpper(*code); !money.InUse(*code) {
		f.Errorf("must be an ISO 4217 code such as EUR, not %.20q", *code)
	}
}

// Validate fills in the range's defaults and attaches its problems to f.
func (r *Range) Validate(f yamlfile.Field) {
	defaultAndRange(f.Key("min"), &r.Min, defaultAmount.Min, 1, MaxAmount)
	defaultAndRange(f.Key("max"), &r.Max, defaultAmount.Max, 1, MaxAmount)
	if r.Min > r.Max {
		f.Errorf("min (%d) is above max (%d)", r.Min, r.Max)
	}
}

func (s *Scenario) completeTraffic(root yamlfile.Field) {
	traffic, sales := root.Key("traffic"), root.Key("sales")
	if ramp := s.Traffic.RateRamp; ramp != (RateRamp{}) {
		ramp.Check(traffic.Key("rate"), 0, MaxRate, s.Duration)
		s.Traffic.Rate = ramp.Peak()
	}
	s.completeHotAccounts(traffic.Key("hot-accounts"))
	yamlfile.Between(traffic.Key("rate"), s.Traffic.Rate, 0, MaxRate)
	s.Traffic.Amount.Validate(traffic.Key("amount"))
	yamlfile.Between(traffic.Key("reversals"), s.Traffic.Reversals, 0, 1)
	yamlfile.Between(root.Key("legacy").Key("rate"), s.Legacy.Rate, 0, MaxRate)
	yamlfile.Between(root.Key("legacy").Key("top-ups"), s.Legacy.TopUps, 0, MaxRate)
	switch {
	case len(s.Sales) == 0:
		s.Sales = nil
		if s.Traffic.Rate == 0 && !traffic.PartlyUnread() {
			traffic.Key("rate").Errorf("is needed, in sales a second and above 0, unless the scenario lists its sales")
		}
	case s.Traffic.Rate != 0:
		sales.Errorf("cannot be listed beside traffic.rate; keep one, or add a till.surge fault")
	case len(s.Sales) > MaxListedSales:
		sales.Errorf("lists %d sales; the limit is %d", len(s.Sales), MaxListedSales)
	}
	for i := range s.Sales {
		sale, f := &s.Sales[i], sales.Item(i)
		s.checkDuringTraffic(f.Key("at"), sale.At)
		defaultAndRange(f.Key("account"), &sale.Account, 1, 1, max(s.Accounts.Count, 1))
		yamlfile.Between(f.Key("amount"), sale.Amount, 1, MaxAmount)
		defaultAndRange(f.Key("instance"), &sale.Instance, 1, 1, max(s.Instances, 1))
		yamlfile.Between(f.Key("reverse"), sale.Reverse, -max(sale.At, 0), MaxDuration)
		yamlfile.Between(f.Key("deadline"), sale.Deadline, 0, time.Hour)
		defaultAndRange(f.Key("scope"), &sale.Scope, 1, 1, s.Tills.Scopes)
		if sale.Currency != "" {
			Currency(f.Key("currency"), &sale.Currency)
		}
	}
}

func (s *Scenario) checkDuringTraffic(f yamlfile.Field, at time.Duration) {
	if s.Duration > 0 && (at < 0 || at > s.Duration) {
		f.Errorf("must be within the scenario's duration of %s, not %s", yamlfile.Duration(s.Duration), yamlfile.Duration(at))
	}
}

// Movements is about how many sales, legacy debits and top-ups a run makes.
func (s *Scenario) Movements() float64 {
	n := float64(len(s.Sales)) + SalesIn(s.Duration, s.Traffic.Rate, s.Traffic.RateRamp) + (s.Legacy.Rate+s.Legacy.TopUps)*s.Duration.Seconds()
	for _, f := range s.Faults {
		if f.Kind == fault.TillSurge || f.Kind == fault.LegacyBurst {
			n += SalesIn(s.Span(&f), f.Rate, f.RateRamp)
		}
	}
	return n
}

func (e *Expect) complete(f yamlfile.Field) {
	yamlfile.Between(f.Key("deadline-sli"), e.DeadlineSLI, 0, 1)
	yamlfile.Between(f.Key("approved"), e.Approved, 0, 1)
	yamlfile.Between(f.Key("p99"), e.P99, 0, MaxP99)
	if e.Drift != "" {
		yamlfile.OneOf(f.Key("drift"), &e.Drift, "none", "some")
	}
	var names []string
	for _, name := range e.Exercises {
		names = append(names, strings.ToLower(name))
	}
	e.Exercises = names
}

// defaultAndRange sets *value to fallback if it was left out, and requires it to be from least to
// most.
func defaultAndRange[T cmp.Ordered](f yamlfile.Field, value *T, fallback, least, most T) {
	yamlfile.Default(f, value, fallback)
	yamlfile.Between(f, *value, least, most)
}

// subset is names in the order and spelling of valid, once each.
func subset(f yamlfile.Field, names, valid []string) []string {
	for i := range names {
		yamlfile.OneOf(f.Item(i), &names[i], valid...)
	}
	var chosen []string
	for _, name := range valid {
		if slices.Contains(names, name) {
			chosen = append(chosen, name)
		}
	}
	return chosen
}

// respell gives the keys of values the spelling of valid, and each value the spelling that read returns.
func respell(f yamlfile.Field, values map[string]string, valid []string, read func(name, text string) (string, error)) map[string]string {
	if len(values) == 0 {
		return nil
	}
	known := make(map[string]string, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		entry, text := f.Key(name), values[name]
		if !yamlfile.OneOf(entry, &name, valid...) {
			continue
		}
		if _, twice := known[name]; twice {
			entry.Errorf("is given twice")
		} else if value, err := read(name, text); err != nil {
			entry.Errorf("%.300s", err)
		} else {
			known[name] = value
		}
	}
	return known
}
