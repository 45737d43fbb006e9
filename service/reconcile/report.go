package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"safeledger/service/operate"
	"safeledger/service/payment"
	"safeledger/service/statement"
)

// Kind is what a movement was found to be.
type Kind string

// The kinds. All but the last two are differences.
const (
	NoPayment  Kind = "no payment"  // The statement has a movement of ours, and the ledger no payment for it.
	NoMovement Kind = "no movement" // The ledger has a movement within the period, and the statement does not.
	Double     Kind = "double"      // An earlier row has the same reference.
	Mismatch   Kind = "mismatch"    // The row contradicts its payment.
	InFlight   Kind = "in flight"   // Its work is open, or it may belong to a neighbouring period.
	Matched    Kind = "matched"
)

// Difference is one movement that the statement and the ledger disagree on. Its values are the statement's, if that has it.
type Difference struct {
	Kind      Kind           `json:"kind"`
	Reference string         `json:"reference"`
	Type      statement.Type `json:"type"`
	Account   string         `json:"account"`
	Amount    operate.Money  `json:"amount"`
	Time      time.Time      `json:"time"`
	Line      int            `json:"line"`  // 0 if the statement lacks it
	State     payment.State  `json:"state"` // of its payment
	Detail    string         `json:"detail"`
}

// Total adds up the movements of one kind and currency, whichever way they went.
type Total struct {
	Kind   Kind          `json:"kind"`
	Count  int           `json:"count"`
	Amount operate.Money `json:"amount"`
}

// Report counts every row of the statement, and every movement that it lacks.
type Report struct {
	Agree         bool      `json:"agree"`
	From          time.Time `json:"from"`
	To            time.Time `json:"to"`
	Rows          int       `json:"rows"`
	OtherSystems  int       `json:"otherSystems"`
	OutsidePeriod int       `json:"outsidePeriod"`
	Differences   int       `json:"differences"`
	Totals        []Total   `json:"totals"`
}

// tally is a Report that is still being counted.
type tally struct {
	Report
	totals map[[2]string]*Total // by kind and currency
}

func (t *tally) count(kind Kind, s payment.Sale) {
	key := [2]string{string(kind), s.Currency}
	total := t.totals[key]
	if total == nil {
		total = &Total{Kind: kind, Amount: operate.Money{Currency: s.Currency}}
		t.totals[key] = total
	}
	total.Count++
	total.Amount.Minor += s.Amount
}

func (t *tally) finish() Report {
	t.Agree, t.Totals = t.Differences == 0, []Total{}
	for _, key := range slices.SortedFunc(maps.Keys(t.totals), func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }) {
		t.Totals = append(t.Totals, *t.totals[key])
	}
	return t.Report
}
