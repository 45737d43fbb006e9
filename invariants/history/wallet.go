package history

// Wallet is the wallet's own record of a run.
type Wallet struct {
	Accounts []Account // in order of No
	Journal  []Entry   // in order of effect

	// Only a run against a team's own wallet has these.
	Aliases   []Alias    `since:"2"`
	Sightings []Sighting `since:"2"`
}

// Account is one account's books at the start and the end.
type Account struct {
	No       string `json:"no"`
	Currency string `json:"currency"`
	Opening  int64  `json:"opening"`
	Closing  int64  `json:"closing"`
	Held     int64  `json:"held"` // under live holds at the end
}

// The operations of an Entry. The first six are calls to the wallet's API.
const (
	OpDebit   = "debit"
	OpLookup  = "lookup" // of debits or of holds, by reference or by id
	OpCredit  = "credit"
	OpHold    = "hold"
	OpCapture = "capture"
	OpRelease = "release"
	OpExpire  = "expire"
	OpLegacy  = "legacy-debit"
	OpTopUp   = "top-up"
)

// The results of an Entry, besides the API's refusal codes.
const (
	Applied  = "APPLIED"   // it changed the books: the only result that does
	Repeated = "REPEATED"  // a duplicate reference, a replayed key, or a release of an ended hold
	Found    = "FOUND"     // a lookup
	NotFound = "NOT_FOUND" // a lookup
	Dropped  = "DROPPED"   // lost, abandoned, or turned away by a gateway before the books saw it
)

// Entry is one request that reached the wallet, or one movement that the wallet made by
// itself: an expiry, a legacy debit or a top-up. Calls that name a hold by id carry the hold's
// account, reference, amount and currency.
type Entry struct {
	ReceivedAt Time   `json:"receivedAt"`
	At         Time   `json:"at"` // of the effect or refusal; for an expiry, the moment the hold ran out
	Op         string `json:"op"`
	Result     string `json:"result"`
	Account    string `json:"account"`
	Reference  string `json:"reference,omitempty"`
	Amount     int64  `json:"amount,omitempty"`
	Currency   string `json:"currency,omitempty"`
	ID         string `json:"id,omitempty"`     // of the debit, credit or hold
	Faults     []int  `json:"faults,omitempty"` // indexes into History.Faults of those that struck it
	// Unclear is set when the caller cannot have learnt the result from this
	// call: the reply was lost, garbled or a bare 5xx, or the caller had left.
	Unclear bool `json:"unclear,omitempty"`
}
