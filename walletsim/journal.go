package walletsim

import (
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/walletsim/internal/wire"
)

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
	op             wire.Op
	result         wire.Result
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
				ReceivedAt: l.receivedAt + shift, At: l.at + shift, Op: l.op.String(), Result: l.result.String(),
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
func (w *Wallet) journalOwnMovement(o wire.Op, r wire.Result, m movement) {
	w.journal.add(journalLine{movement: m, receivedAt: w.now, at: w.now, op: o, result: r})
}
