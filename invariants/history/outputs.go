package history

// Delivery is one event as the sink received it.
type Delivery struct {
	At        Time   `json:"at"`
	PaymentID string `json:"paymentId"`
	Seq       int    `json:"seq"`
	Type      string `json:"type"`

	Body EventBody `json:"body,omitzero" since:"2"`
}

// EventBody is the rest of what an event said.
type EventBody struct {
	Money
	Time   Time   `json:"time"`
	Scope  string `json:"scope"`
	Key    string `json:"key"`
	Mode   string `json:"mode"`
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason,omitempty"`

	WalletID string `json:"walletId,omitempty" since:"2"`
	CreditID string `json:"creditId,omitempty" since:"2"`
}

// Money is an amount on an account.
type Money struct {
	Account  string `json:"account"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// Post is one request to the fraud service or the notifier.
type Post struct {
	Money
	At        Time   `json:"at"`
	Call      string `json:"call"` // CallFraud or CallNotify
	PaymentID string `json:"paymentId"`
}

// Flaw is something that the service sent or wrote, and that its receiver could tell by itself
// to be wrong: an event with a bad signature, say, or an account number in the log.
type Flaw struct {
	At   Time   `json:"at"`
	What string `json:"what"`
}

// Reading is the value of one series of an instance's metrics.
type Reading struct {
	Instance int      `json:"instance"`
	Name     string   `json:"name"`             // without the prefix safeledger_
	Labels   []string `json:"labels,omitempty"` // as NAME=VALUE
	Value    float64  `json:"value"`
}
