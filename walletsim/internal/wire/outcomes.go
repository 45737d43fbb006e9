package wire

import (
	"net/http"

	"safeledger/invariants/history"
)

// Op is an operation of the journal. Its number is hashed into ids and into the drawing of
// faults, so a new order changes what every seed does.
type Op uint8

// The operations. Those before OpExpire are the API's.
const (
	OpDebit Op = iota
	OpLookup
	OpCredit
	OpHold
	OpCapture
	OpRelease
	OpExpire
	OpLegacy
	OpTopUp
)

var opNames = []string{
	history.OpDebit, history.OpLookup, history.OpCredit, history.OpHold, history.OpCapture, history.OpRelease,
	history.OpExpire, history.OpLegacy, history.OpTopUp,
}

func (o Op) String() string { return opNames[o] }

// APIOpNames names the operations that a request can ask for.
var APIOpNames = opNames[:OpExpire]

// Result is how a call ended.
type Result uint8

// The results.
const (
	Undecided Result = iota // no check has refused the call, and it has not ended yet
	Applied
	Replayed
	Found
	NotFound
	Dropped
	Duplicate
	InsufficientFunds
	HoldNotActive
	ReferenceReused
	CurrencyMismatch
	AccountNotFound
	HoldNotFound
	AccountBlocked
	Unavailable
	InvalidRequest
	RateLimited
	Unknown // the wallet's reply is none that the API lists
)

// results gives each result's name in the journal and, for a refusal, its status and code.
var results = [...]struct {
	name   string
	status int
	code   string
}{
	Applied:           {name: history.Applied},
	Replayed:          {name: history.Repeated},
	Found:             {name: history.Found},
	NotFound:          {name: history.NotFound},
	Dropped:           {name: history.Dropped},
	Unknown:           {name: "UNKNOWN"},
	Duplicate:         {history.Repeated, http.StatusConflict, "DUPLICATE_REFERENCE"},
	InsufficientFunds: {"", http.StatusConflict, "INSUFFICIENT_FUNDS"},
	HoldNotActive:     {"", http.StatusConflict, "HOLD_NOT_ACTIVE"},
	ReferenceReused:   {"", http.StatusUnprocessableEntity, "REFERENCE_REUSED"},
	CurrencyMismatch:  {"", http.StatusUnprocessableEntity, "CURRENCY_MISMATCH"},
	AccountNotFound:   {"", http.StatusNotFound, "ACCOUNT_NOT_FOUND"},
	HoldNotFound:      {"", http.StatusNotFound, "HOLD_NOT_FOUND"},
	AccountBlocked:    {"", http.StatusLocked, "ACCOUNT_BLOCKED"},
	Unavailable:       {"", http.StatusServiceUnavailable, "UNAVAILABLE"},
	InvalidRequest:    {"", http.StatusBadRequest, "INVALID_REQUEST"},
	RateLimited:       {"", http.StatusTooManyRequests, "RATE_LIMITED"},
}

func (r Result) String() string {
	if name := results[r].name; name != "" {
		return name
	}
	return results[r].code
}
