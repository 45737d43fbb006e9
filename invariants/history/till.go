package history

import (
	"net/http"
	"strings"
	"time"
)

// Patience is how long a till waits for a decision.
const Patience = 3 * time.Second

// Sale is one purchase as its till saw it.
type Sale struct {
	Key       string        `json:"key"`
	Account   string        `json:"account"`
	Amount    int64         `json:"amount"`
	Currency  string        `json:"currency"`
	PlannedAt Time          `json:"plannedAt"`
	Deadline  time.Duration `json:"deadline,omitempty"` // set if the till waits less than Patience
	Exchanges []Exchange    `json:"exchanges"`          // in order of SentAt

	Number int    `json:"number,omitempty" since:"2"` // from 1
	Scope  string `json:"scope,omitempty" since:"2"`
}

// The kinds of Exchange.
const (
	Pay           = "pay"
	PayChanged    = "pay-changed" // the sale's key with another amount, account or currency
	Reverse       = "reverse"
	PaymentStatus = "payment-status"
	ReverseStatus = "reversal-status"
	// Improper is a request that must be refused and change nothing. Its Form says what is wrong with it.
	Improper = "improper"
)

// Exchange is one request from a till, and the reply if there was one.
type Exchange struct {
	Kind     string `json:"kind"`
	Instance int    `json:"instance"`
	SentAt   Time   `json:"sentAt"`
	DoneAt   Time   `json:"doneAt"`
	Code     int    `json:"code"` // HTTP status; 0 for no reply
	Body     string `json:"body,omitempty"`
	Replayed bool   `json:"replayed,omitempty"`

	// Read from Body.
	ID      string `json:"id,omitempty"`     // paymentId or reversalId
	Status  string `json:"status,omitempty"` // status, or a problem's code
	Reason  string `json:"reason,omitempty"`
	StandIn bool   `json:"standIn,omitempty"`

	// Form says how the request differed from the plainest one of its kind.
	Form string `json:"form,omitempty" since:"2"`
	// ReversalKey is set if a reversal, or the one whose status was read, had another key than its sale's.
	ReversalKey string `json:"reversalKey,omitempty" since:"2"`
	// Headers has a line for each header of the reply that the API defines, but for a Content-Type of application/json.
	Headers string `json:"headers,omitempty" since:"2"`
}

// Header is the value of one of the reply's Headers, or "".
func (e *Exchange) Header(name string) string {
	for line := range strings.Lines(e.Headers) {
		if value, found := strings.CutPrefix(line, name+": "); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Decision is the first answer to the sale that reached the till, or nil.
func (s *Sale) Decision() *Exchange {
	var first *Exchange
	for i := range s.Exchanges {
		if e := &s.Exchanges[i]; e.Kind == Pay && e.Code == http.StatusCreated && (first == nil || e.DoneAt < first.DoneAt) {
			first = e
		}
	}
	return first
}

// Fraudulent reports whether the harness's fraud service rejects a sale of this amount.
func Fraudulent(amount int64) bool { return amount%100 == 13 }
