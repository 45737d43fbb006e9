package whatif

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"safeledger/reports/page"
	"safeledger/service/money"
	"safeledger/service/switches"
)

// A ledger must show this much before a figure is taken from it.
const (
	leastSales     = 30
	leastStandIns  = 30  // settled ones, for a loss rate
	leastCustomers = 100 // in outages, for the share that was known then
)

// Source is where a figure came from.
type Source string

// The sources.
const (
	FromLedger Source = "From the ledger"
	FromFile   Source = "From your file"
	Assumed    Source = "Assumed"
)

// Origin says where one field's value came from.
type Origin struct {
	Field  string
	Source Source
	Note   string
}

// Derived is an assumptions file that was made from a ledger.
type Derived struct {
	Text    []byte
	Origins []Origin // in the order of the file
}

// deriving is assumptions in the making.
type deriving struct {
	Assumptions
	origins map[string]Origin
	traffic *traffic
	past    *Past
}

// Derive completes a draft with the ledger's figures. What the ledger shows replaces the draft's
// figure. The rest is the draft's, or else is assumed.
func (o *Observer) Derive(draft *Assumptions) (Derived, error) {
	d := &deriving{Assumptions: *draft, origins: map[string]Origin{}}
	for name, given := range draft.given {
		if given {
			d.origins[name] = Origin{name, FromFile, ""}
		}
	}
	if d.Currency == "" {
		d.Currency = o.busiestCurrency()
		d.note("currency", FromLedger, "it has the most sales")
	}
	if d.traffic = o.byCurrency[d.Currency]; d.traffic == nil || d.traffic.sales < leastSales {
		return Derived{}, fmt.Errorf("the ledger has fewer than %d sales in %s in this period; widen --from and --to, or check the file's currency",
			leastSales, cmp.Or(d.Currency, "any currency"))
	}
	d.past = o.Past(d.Currency)
	d.takeRates()
	d.takeCustomers()
	d.takeOutages()
	d.takeLosses()
	d.suggestLimits(o.limitsInForce(d.Currency))
	for _, name := range []string{"drainers", "drain-sales", "margin", "budget-risk"} {
		d.assume(name, "a ledger cannot show this", func() {})
	}
	return d.file(), nil
}

func (o *Observer) busiestCurrency() (busiest string) {
	most := 0
	for _, code := range slices.Sorted(maps.Keys(o.byCurrency)) {
		if sales := o.byCurrency[code].sales; sales > most && money.InUse(code) {
			busiest, most = code, sales
		}
	}
	return busiest
}

// limitsInForce is the zero Setting unless stand-in is set up for this currency.
func (o *Observer) limitsInForce(currency string) Setting {
	if len(o.switches) == 0 || o.switches[len(o.switches)-1].Switches.Currency != currency {
		return Setting{}
	}
	s := o.switches[len(o.switches)-1].Switches
	return Setting{s.Floor, s.AccountCap, s.AccountCount, s.GlobalCap}
}

func (d *deriving) note(name string, source Source, format string, args ...any) {
	d.origins[name] = Origin{name, source, page.Text(fmt.Sprintf(format, args...))}
}

// assume calls set, unless the field has a value already.
func (d *deriving) assume(name, why string, set func()) {
	if _, has := d.origins[name]; !has {
		set()
		d.note(name, Assumed, "%s", why)
	}
}

func (d *deriving) takeRates() {
	t := d.traffic
	basis := page.Plural(t.sales, "sale") + " in " + page.Span(t.last.Sub(t.first))
	delete(d.origins, "sales-rate")
	delete(d.origins, "sales-by-hour")
	if t.last.Sub(t.first) < time.Hour {
		d.SalesRate, d.SalesByHour = max(t.meanRate(), leastRate), nil
		d.note("sales-rate", FromLedger, "%s, which is too short to tell the hours apart", basis)
		return
	}
	var unseen int
	if d.SalesByHour, unseen = t.ratesByHour(); unseen > 0 {
		basis += fmt.Sprintf("; the mean rate is assumed for the %s of the day that it does not cover", page.Plural(unseen, "hour"))
	}
	d.note("sales-by-hour", FromLedger, "%s", basis)
}

func (d *deriving) takeCustomers() {
	t := d.traffic
	var seen int
	seen, d.Accounts = t.accountCounts()
	d.note("accounts", FromLedger, "%s shopped, and any others are estimated from how many came only once", page.Count(seen))
	d.RepeatCustomers = t.repeatShare(d.Accounts)
	d.note("repeat-customers", FromLedger, "with chance included, the share was %s", page.Percent(float64(t.repeats)/float64(t.sales)))
	d.Baskets = t.basketBands()
	d.note("baskets", FromLedger, "%s", page.Plural(t.sales, "sale"))
	if share, customers := d.past.knownShare(); customers >= leastCustomers {
		d.KnownAccounts = shareOf(share)
		d.note("known-accounts", FromLedger, "the %s in past outages", page.Plural(customers, "customer"))
	} else {
		d.KnownAccounts = shareOf(t.laterKnownShare())
		d.note("known-accounts", FromLedger, "the later sales of the period")
	}
}

func (d *deriving) takeOutages() {
	if len(d.past.Outages) == 0 {
		d.assume("outages", "the ledger shows no outage", func() { d.Outages = []time.Duration{10 * time.Minute, 10 * time.Minute, time.Hour} })
		return
	}
	d.Outages = nil
	for _, w := range d.past.Outages {
		d.Outages = append(d.Outages, max((w.To-w.From).Round(time.Second), time.Second))
	}
	d.note("outages", FromLedger, "those in %s, so the budget is for a period as long", page.Span(d.past.To.Sub(d.past.From)))
}

func (d *deriving) takeLosses() {
	if d.past.settled < leastStandIns {
		if !d.given["balances"] {
			d.assume("loss-rate", fmt.Sprintf("the ledger has fewer than %d settled stand-ins", leastStandIns), func() { d.LossRate = 0.03 })
		}
		return
	}
	// The past loss already holds whatever low balances and other systems' debits did.
	delete(d.origins, "balances")
	delete(d.origins, "legacy")
	actual := d.past.Actual
	d.LossRate = shareOf(d.past.lossRate())
	unpaid := chance(d.past.unpaid, d.past.settled)
	d.note("loss-rate", FromLedger, "%s was lost of the %s in %s, so from %s to %s of such sales go unpaid; larger sales than were approved then are assumed to fare no worse",
		page.Money(actual.Lost, d.Currency), page.Money(actual.Lost+actual.Paid, d.Currency), page.Plural(d.past.settled, "settled stand-in"), page.Percent(unpaid.Low), page.Percent(unpaid.High))
}

// suggestLimits spreads candidates over the sizes of the sales and of the longest outage. The limits in force are among them.
func (d *deriving) suggestLimits(inForce Setting) {
	const why = "a range to start from"
	amounts := func(minors ...int64) (all []Amount) {
		for _, minor := range distinct(minors) {
			if minor > 0 {
				all = append(all, Amount{Minor: minor})
			}
		}
		return all
	}
	t := d.traffic
	perSecond := t.meanRate() * d.Baskets.mean()
	part := func(share float64, of time.Duration) int64 {
		return int64(min(max(significant(share*perSecond*of.Seconds(), 2), 1), switches.MaxCap))
	}
	longest, total := slices.Max(d.Outages), time.Duration(0)
	for _, outage := range d.Outages {
		total += outage
	}
	d.assume("floors", why, func() {
		d.Floors = amounts(t.basketEdge(0.25), t.basketEdge(0.5), t.basketEdge(0.75), t.basketEdge(0.95), inForce.Floor)
	})
	d.assume("global-caps", why, func() {
		d.GlobalCaps = amounts(part(0.1, longest), part(0.25, longest), part(0.5, longest), part(1, longest), inForce.GlobalCap)
	})
	d.assume("account-caps", why, func() { d.AccountCaps = amounts(t.basketEdge(0.95), cmp.Or(inForce.AccountCap, 2*t.basketEdge(0.95))) })
	d.assume("account-counts", why, func() { d.AccountCounts = []int64{cmp.Or(inForce.AccountCount, 3)} })
	d.assume("loss-budget", "2% of the sales in these outages; only you can set it", func() { d.LossBudget = Amount{Minor: part(0.02, total)} })
}

func (d *deriving) file() (derived Derived) {
	var text strings.Builder
	fmt.Fprintf(&text, `# Assumptions for a what-if, from the ledger's sales between %s and %s.
# Check each figure that is marked "Assumed", and then run:
#   ledgerlab exposure --what-if THIS-FILE

# With this, a ledger is used only to replay its outages, and your edits stand. Remove it to take fresh figures.
keep-figures: true
`, page.Moment(d.past.From), page.Moment(d.past.To))
	for _, f := range fields {
		origin, has := d.origins[f.name]
		if !has {
			continue
		}
		derived.Origins = append(derived.Origins, origin)
		fmt.Fprintf(&text, "\n# %s\n# %s\n%s\n", f.meaning, origin, strings.Replace(f.name+": "+f.text(&d.Assumptions), " \n", "\n", 1))
	}
	derived.Text = []byte(text.String())
	return derived
}

// String is the origin as a sentence.
func (o Origin) String() string {
	if o.Note == "" {
		return string(o.Source) + "."
	}
	return string(o.Source) + ": " + o.Note + "."
}
