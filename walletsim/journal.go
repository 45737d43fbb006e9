package walletsim

import (
	"net/http"
	"slices"
	"time"

	"safeledger/invariants/history"
)

// op is an operation of the journal. Those before opExpire are the API's.
type op uint8

const (
	opDebit op = iota
	opLookup
	opCredit
	opHold
	opCapture
	opRelease
	opExpire
	opLegacy
	opTopUp
)

var opNames = []string{
	history.OpDebit, history.OpLookup, history.OpCredit, history.OpHold, history.OpCapture, history.OpRelease,
	history.OpExpire, history.OpLegacy, history.OpTopUp,
}

// apiOpNames are the operations that a request can ask for.
var apiOpNames = opNames[:opExpire]

// result is how a call ended.
type result uint8

const (
	undecided result = iota // no check has refused the call, and it has not ended yet
	applied
	replayed
	found
	notFound
	dropped
	duplicate
	insufficientFunds
	holdNotActive
	referenceReused
	currencyMismatch
	accountNotFound
	holdNotFound
	accountBlocked
	unavailable
	invalidRequest
	rateLimited
)

// results gives each result's name in the journal and, for a refusal, its status and code.
var results = [...]struct {
	name   string
	status int
	code   string
}{
	applied:           {name: history.Applied},
	replayed:          {name: history.Repeated},
	found:             {name: history.Found},
	notFound:          {name: history.NotFound},
	dropped:           {name: history.Dropped},
	duplicate:         {history.Repeated, http.StatusConflict, "DUPLICATE_REFERENCE"},
	insufficientFunds: {"", http.StatusConflict, "INSUFFICIENT_FUNDS"},
	holdNotActive:     {"", http.StatusConflict, "HOLD_NOT_ACTIVE"},
	referenceReused:   {"", http.StatusUnprocessableEntity, "REFERENCE_REUSED"},
	currencyMismatch:  {"", http.StatusUnprocessableEntity, "CURRENCY_MISMATCH"},
	accountNotFound:   {"", http.StatusNotFound, "ACCOUNT_NOT_FOUND"},
	holdNotFound:      {"", http.StatusNotFound, "HOLD_NOT_FOUND"},
	accountBlocked:    {"", http.StatusLocked, "ACCOUNT_BLOCKED"},
	unavailable:       {"", http.StatusServiceUnavailable, "UNAVAILABLE"},
	invalidRequest:    {"", http.StatusBadRequest, "INVALID_REQUEST"},
	rateLimited:       {"", http.StatusTooManyRequests, "RATE_LIMITED"},
}

func (r result) String() string {
	if name := results[r].name; name != "" {
		return name
	}
	return results[r].code
}

// movement is what a call, a hold and a journal line have in common.
type movement struct {
	account   *account
	reference string
	amount    int64
	currency  string
	id        string
}

// journalLine is a compact history.Entry. It takes two thirds of the memory, and a run keeps
// one for every request.
type journalLine struct {
	movement
	receivedAt, at time.Duration
	faults         *[]int // IDs; a pointer, which is smaller than a slice, since most lines have none
	op             op
	result         result
	unclear        bool // see history.Entry.Unclear
}

// journal grows by fixed-size pages, so that no line is ever copied or moved, and a pointer to
// a line stays valid.
type journal struct{ pages [][]journalLine }

const linesPerPage = 256

func (j *journal) add(l journalLine) *journalLine {
	if len(j.pages) == 0 || len(j.pages[len(j.pages)-1]) == linesPerPage {
		j.pages = append(j.pages, make([]journalLine, 0, linesPerPage))
	}
	page := &j.pages[len(j.pages)-1]
	*page = append(*page, l)
	return &(*page)[len(*page)-1]
}

// entries returns the whole journal, with shift added to every time.
func (j *journal) entries(shift time.Duration) []history.Entry {
	entries := make([]history.Entry, 0, len(j.pages)*linesPerPage)
	for _, page := range j.pages {
		for _, l := range page {
			e := history.Entry{
				ReceivedAt: l.receivedAt + shift, At: l.at + shift, Op: opNames[l.op], Result: l.result.String(),
				Reference: l.reference, Amount: l.amount, Currency: l.currency, ID: l.id, Unclear: l.unclear,
			}
			if l.account != nil {
				e.Account = l.account.No
			}
			if l.faults != nil {
				e.Faults = slices.Clone(*l.faults)
			}
			entries = append(entries, e)
		}
	}
	return entries
}

// journalOwnMovement records a movement that no request asked for, such as an expiry or a
// legacy debit.
func (w *Wallet) journalOwnMovement(o op, r result, m movement) {
	w.journal.add(journalLine{movement: m, receivedAt: w.now, at: w.now, op: o, result: r})
}
