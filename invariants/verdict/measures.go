package verdict

// The outcomes of a sale, besides the reasons for a decline.
const (
	Approved   = "APPROVED"
	StoodIn    = "APPROVED_IN_STAND_IN"
	NoDecision = "NO_DECISION"
)

// Measures is how a run went for its tills and their customers.
type Measures struct {
	Outcomes map[string]int `json:"outcomes"` // how many sales got each
	// Payable counts the sales that the wallet would have paid, and PayableApproved those of them that were approved.
	Payable         int     `json:"payable"`
	PayableApproved int     `json:"payableApproved"`
	Latency         Latency `json:"latencyMs"`
	MoneyLost       []Loss  `json:"moneyLost"` // in order of currency
	// Overloaded is set if the machine was too busy for these figures to be held to an objective.
	Overloaded bool `json:"overloaded,omitempty"`
}

// Latency is from a sale's planned start to its decision, in milliseconds. A percentile is nil if it
// falls on a sale that got no decision.
type Latency struct {
	P50 *float64 `json:"p50"`
	P95 *float64 `json:"p95"`
	P99 *float64 `json:"p99"`
	Max *float64 `json:"max"`
}

// Loss is the money of one currency that was in the wrong hands when a run ended, in minor units.
type Loss struct {
	Currency   string `json:"currency"`
	Unpaid     int64  `json:"unpaid"`     // approved, and not paid by the wallet
	Unrefunded int64  `json:"unrefunded"` // charged for a sale that was declined or reversed, or charged twice
}
