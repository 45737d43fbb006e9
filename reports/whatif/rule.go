package whatif

import (
	"strconv"
	"time"

	"safeledger/service/payment"
	"safeledger/service/switches"
)

// knownFor is the service's default --standin-known-for.
const knownFor = 30 * 24 * time.Hour

// Setting is one candidate, in minor units. The zero Setting is stand-in switched off.
type Setting struct{ Floor, AccountCap, AccountCount, GlobalCap int64 }

// noLimits turns a sale away only because of its account.
var noLimits = Setting{switches.MaxCap, switches.MaxCap, switches.MaxCap, switches.MaxCap}

// Switches are the switches that put the setting in force.
func (s Setting) Switches(currency string) map[string]string {
	text := func(n int64) string { return strconv.FormatInt(n, 10) }
	return map[string]string{
		"standin.enabled": "true", "standin.currency": currency, "standin.floor": text(s.Floor),
		"standin.account-cap": text(s.AccountCap), "standin.account-count": text(s.AccountCount), "standin.global-cap": text(s.GlobalCap),
	}
}

// rule puts questions to the service's stand-in rule. Its Standing holds what is owed now.
type rule struct {
	payment.Standing
	sale payment.Sale
}

func newRule(s Setting) *rule {
	now := time.Unix(1e9, 0) // Any moment will do: an account was approved either just now or never.
	// All sales are in the switches' currency, so neither needs to name it.
	return &rule{Standing: payment.Standing{Now: now, ApprovedAt: now, Switches: switches.Switches{
		StandIn: true, Floor: s.Floor, AccountCap: s.AccountCap, AccountCount: s.AccountCount, GlobalCap: s.GlobalCap,
	}}}
}

// setKnown says whether the wallet has lately approved the accounts that are asked about next.
func (r *rule) setKnown(known bool) {
	if r.ApprovedAt = r.Now; !known {
		r.ApprovedAt = time.Time{}
	}
}

// missed is the limit that a sale misses on an account that owes so much in so many sales.
func (r *rule) missed(amount, owed, count int64) payment.Limit {
	r.sale.Amount, r.AccountAmount, r.AccountCount = amount, owed, count
	return r.Missed(&r.sale, knownFor)
}
