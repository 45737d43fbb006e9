package whatif

import (
	"math"
	"time"

	"safeledger/internal/yamlfile"
	"safeledger/reports/page"
	"safeledger/scenarios"
	"safeledger/service/switches"
)

// The limits on a sweep.
const (
	MaxSettings = 1000
	MaxOutages  = 1000
	MaxOutage   = 24 * time.Hour
	MaxRate     = 10_000.0        // sales a second
	MaxSales    = 2_000_000       // in one outage; drainers may try as many again
	MaxOutcomes = 1_000_000       // settings times seeds
	MaxWork     = 300_000_000_000 // settings times seeds times sales
)

const (
	maxBands        = 100
	maxLegacyDebits = 20_000_000 // in one outage, on the accounts that shop
	hoursPerDay     = 24
)

// Validate attaches every problem to its field. What only the risk owner can know has no
// default, because our guess would be mistaken for their own figure.
func (a *Assumptions) Validate(root yamlfile.Field) {
	a.given = map[string]bool{}
	for _, f := range fields {
		a.given[f.name] = root.Key(f.name).Written()
	}
	a.requireFields(root)
	if a.given["currency"] {
		scenarios.Currency(root.Key("currency"), &a.Currency)
	}
	for _, f := range fields {
		if a.given[f.name] && f.validate != nil {
			f.validate(a, root.Key(f.name))
		}
	}
	if !a.draft && !root.Failed() {
		a.validateSize(root)
	}
}

func (a *Assumptions) requireFields(root yamlfile.Field) {
	for _, f := range fields {
		switch {
		case a.given[f.name] && a.given[f.alternative]:
			root.Key(f.alternative).Errorf("cannot be given beside %s; keep one", f.name)
		case f.needed && !a.given[f.name] && !a.given[f.alternative] && (!a.draft || a.KeepFigures):
			root.Key(f.name).Errorf("is needed; `ledgerlab exposure --example` prints a whole file")
		}
	}
}

func (a *Assumptions) validateSize(root yamlfile.Field) {
	var allSales float64
	for i, outage := range a.Outages {
		sales := math.Floor(a.peakRate() * outage.Seconds())
		tries := min(sales, float64(a.Accounts)) * float64(a.Drainers) * float64(a.DrainSales)
		legacyDebits := a.Legacy.Rate * min(sales/float64(a.Accounts), 1) * outage.Seconds()
		switch {
		case sales > MaxSales:
			root.Key("outages").Item(i).Errorf("at this sales rate it has %.0f sales; the limit is %d", sales, MaxSales)
		case tries > MaxSales:
			root.Key("drainers").Errorf("would try %.0f sales in one outage; the limit is %d", tries, MaxSales)
		case legacyDebits > maxLegacyDebits:
			root.Key("legacy").Key("rate").Errorf("makes over %d debits on the accounts that shop in one outage", maxLegacyDebits)
		}
		allSales += sales + tries
	}
	settings := float64(len(a.Floors)) * float64(len(a.GlobalCaps)) * float64(len(a.AccountCaps)) * float64(len(a.AccountCounts))
	outcomes := settings * float64(a.SeedsUsed())
	_, largest := a.Baskets.span()
	const mostMoney = math.MaxInt64 / 100 // which leaves room for the sales that follow each outage
	switch {
	case root.Failed():
	case settings > MaxSettings:
		root.Errorf("this makes %.0f settings; the limit is %d", settings, MaxSettings)
	case outcomes > MaxOutcomes:
		root.Errorf("%.0f settings times %d seeds is over the limit of %d", settings, a.SeedsUsed(), MaxOutcomes)
	case outcomes*allSales > MaxWork:
		root.Errorf("%.0f settings times %d seeds times %.0f sales is over the limit of %d; try fewer candidates or seeds", settings, a.SeedsUsed(), allSales, int64(MaxWork))
	case allSales*float64(largest) > mostMoney:
		root.Key("baskets").Errorf("could add up to more money than can be counted; lower the largest basket")
	}
}

func validateLength(f yamlfile.Field, length, most int) {
	if length == 0 || length > most {
		f.Errorf("must list from 1 to %d values", most)
	}
}

func validateList[T ~int64](f yamlfile.Field, values []T, mostValues int, least, most T) {
	validateLength(f, len(values), mostValues)
	for i, value := range values {
		yamlfile.Between(f.Item(i), value, least, most)
	}
}

func (a *Assumptions) validateLimits(f yamlfile.Field, candidates []Amount) {
	validateLength(f, len(candidates), MaxSettings)
	if refuseSplitAmounts(f, candidates); f.Failed() {
		return
	}
	for i, candidate := range candidates {
		candidate.validate(f.Item(i), a.Currency, 1, switches.MaxCap)
	}
}

func (a *Assumptions) validateHours(f yamlfile.Field) {
	if len(a.SalesByHour) != hoursPerDay {
		f.Errorf("must list %d rates, one for each hour from midnight, not %d", hoursPerDay, len(a.SalesByHour))
	} else if a.peakRate() == 0 {
		f.Errorf("has no sales in any hour")
	}
	for i, rate := range a.SalesByHour {
		yamlfile.Between(f.Item(i), rate, 0, MaxRate)
	}
}

func (a *Assumptions) validateLegacy(f yamlfile.Field) {
	if a.Legacy.Rate != 0 {
		yamlfile.Between(f.Key("rate"), a.Legacy.Rate, 0.0001, scenarios.MaxRate)
	}
	a.validateRange(f.Key("amount"), a.Legacy.Amount, 1, scenarios.MaxAmount)
}

func (a *Assumptions) validateRange(f yamlfile.Field, r Range, least, most int64) {
	if r.Min.validate(f.Key("min"), a.Currency, least, most); !f.Failed() {
		r.Max.validate(f.Key("max"), a.Currency, r.Min.Minor, most)
	}
}

func (a *Assumptions) validateBands(f yamlfile.Field, bands Bands, least int64) {
	if len(bands) == 0 || len(bands) > maxBands {
		f.Errorf("must list from 1 to %d bands, such as {share: 100%%, min: EUR 1.00, max: EUR 50.00}", maxBands)
		return
	}
	if len(bands) == 1 {
		yamlfile.Default(f.Item(0).Key("share"), &bands[0].Share, 1)
	}
	total := 0.0
	for i, band := range bands {
		total += float64(band.Share)
		if !f.Item(i).Key("max").Written() {
			f.Item(i).Key("max").Errorf("is needed")
		}
		a.validateRange(f.Item(i), band.Range, least, largestBalance)
	}
	if math.Abs(total-1) > 1e-6 {
		f.Errorf("the shares add up to %s, not 100%%", page.Percent(total))
	}
}
