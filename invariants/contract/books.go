package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

// Funds are what an account holds, in minor units.
type Funds struct {
	Balance, Available int64
	Currency           string
}

func (f Funds) String() string {
	return fmt.Sprintf("balance %d, available %d", f.Balance, f.Available)
}

func (f Funds) held() int64 { return f.Balance - f.Available }

// event is the kind of a line in the restore file.
type event string

const (
	started     event = "start"     // The first line names the wallet.
	opened      event = "open"      // The account must end with these funds.
	sending     event = "send"      // A request that moves money is about to leave.
	refusedCopy event = "refused"   // The wallet has refused one copy of the request.
	shown       event = "shown"     // The wallet has shown the request's effect.
	seenFunds   event = "funds"     // The account had this balance.
	blocked     event = "blocked"   // The run is about to block the account.
	unblocked   event = "unblocked" // The run has unblocked it.
)

// entry is one line of the restore file.
type entry struct {
	Event        event         `json:"event"`
	At           time.Time     `json:"at,omitzero"`
	URL          string        `json:"url,omitzero"`
	SettleWindow time.Duration `json:"settleWindowNanos,omitzero"`
	Account      string        `json:"account,omitzero"`
	Op           op            `json:"op,omitzero"`
	Reference    string        `json:"reference,omitzero"`
	HoldID       string        `json:"holdId,omitzero"`
	Status       string        `json:"status,omitzero"`
	Amount       int64         `json:"amount,omitzero"`
	Balance      int64         `json:"balance,omitzero"`
	Available    int64         `json:"available,omitzero"`
	Currency     string        `json:"currency,omitzero"`
}

// books are all that restoring needs to know. Each change is written to the restore file
// before it counts, so reading the file back gives the same books.
type books struct {
	mu       sync.Mutex
	file     *os.File // nil if the caller wants none
	start    entry
	accounts map[string]*accountBook
	holds    map[string]*holdRecord // by id
}

type accountBook struct {
	target   Funds // what restoring aims at
	lastSeen int64 // the balance when it was last read
	sent     int64 // the sum of the amounts sent since then
	blocked  bool
	doubts   map[subject]doubt
	holds    map[string]*holdRecord // by reference; it includes holds that were refused
}

// doubt is a debit, credit or hold that has been sent, and neither refused nor shown.
type doubt struct {
	copies int
	sent   time.Time
	amount int64
}

type holdRecord struct {
	account, reference, id string
	amount                 int64
	ended                  bool // by the wallet's word
}

func newBooks() *books {
	return &books{accounts: map[string]*accountBook{}, holds: map[string]*holdRecord{}}
}

// loadBooks reads a restore file, and keeps it open for further entries.
func loadBooks(path string) (*books, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	b := newBooks()
	lines := bytes.Split(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("\n"))
	whole := len(text)
	for i, line := range lines {
		var e entry
		switch err := json.Unmarshal(line, &e); {
		case len(bytes.TrimSpace(line)) == 0:
		case err != nil && i == len(lines)-1 && b.start.URL != "": // The run died while writing, before it sent that request.
			whole -= len(line)
		case err != nil || !b.apply(e):
			return nil, fmt.Errorf("line %d of %s is not an entry of a restore file", i+1, path)
		}
	}
	if len(b.accounts) == 0 {
		return nil, fmt.Errorf("%s names no account, so it is not a restore file", path)
	}
	if err := os.Truncate(path, int64(whole)); err != nil {
		return nil, err
	}
	if b.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return nil, err
	}
	_, err = b.file.WriteString("\n")
	return b, err
}

// note applies an entry. If the file cannot take it, the caller must not start new business.
func (b *books) note(e entry) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.apply(e)
	if b.file == nil {
		return nil
	}
	if err := json.NewEncoder(b.file).Encode(e); err != nil {
		return fmt.Errorf("writing the restore file: %w", err)
	}
	return nil
}

// apply reports whether the entry makes sense after those before it.
func (b *books) apply(e entry) bool {
	a, what := b.accounts[e.Account], subject{e.Op, e.Reference}
	switch {
	case e.Event == started:
		b.start = e
		return e.URL != ""
	case e.Event == opened && a == nil && b.start.URL != "" && accountNo.MatchString(e.Account):
		a = &accountBook{lastSeen: e.Balance, doubts: map[subject]doubt{}, holds: map[string]*holdRecord{}}
		b.accounts[e.Account] = a
	case a == nil:
		return false
	}
	switch e.Event {
	case opened:
		a.target = Funds{e.Balance, e.Available, e.Currency}
	case sending:
		a.sent += e.Amount
		if e.Op.creates() {
			a.doubts[what] = doubt{a.doubts[what].copies + 1, e.At, e.Amount}
		}
		if e.Op == hold && a.holds[e.Reference] == nil {
			a.holds[e.Reference] = &holdRecord{account: e.Account, reference: e.Reference, amount: e.Amount}
		}
	case refusedCopy:
		d := a.doubts[what]
		d.copies--
		if a.doubts[what] = d; d.copies <= 0 {
			delete(a.doubts, what)
		}
	case shown:
		delete(a.doubts, what)
		b.showHold(a, e)
	case seenFunds:
		a.lastSeen, a.sent = e.Balance, 0
	case blocked, unblocked:
		a.blocked = e.Event == blocked
	default:
		return false
	}
	return true
}

func (b *books) showHold(a *accountBook, e entry) {
	placed := a.holds[e.Reference]
	if e.HoldID == "" || placed == nil {
		return
	}
	if b.holds[e.HoldID] == nil {
		if placed.id != "" { // A faulty wallet has made a second hold under the reference.
			placed = new(*placed)
		}
		placed.id, placed.ended = e.HoldID, false
		b.holds[e.HoldID] = placed
	}
	if e.Status != held {
		b.holds[e.HoldID].ended = true
	}
}

// noteRequest records a request before it leaves.
func (b *books) noteRequest(q request) error {
	if !q.op.moves() || !b.has(q.account) {
		return nil
	}
	return b.note(entry{Event: sending, At: time.Now(), Account: q.account, Op: q.op, Reference: q.reference, Amount: abs(q.amount)})
}

// noteReply records what a reply shows. A failure to write loses only detail: the request stays
// in doubt in the file, and the next request is stopped by the same failure.
func (b *books) noteReply(x exchange) {
	e := entry{Event: shown, Account: x.account, Op: x.op.creator(), Reference: x.reference}
	switch {
	case x.op == readFunds && !x.unclear():
		e = entry{Event: seenFunds, Account: x.account, Balance: x.got.balance}
	case x.got.id != "" && (x.got.reference == x.reference || x.op.creates()):
		if e.Op == hold {
			e.HoldID, e.Status = x.got.id, x.got.state
		}
	case x.op.creates() && x.got.status/100 != 2 && !x.mayHaveMoved():
		e.Event = refusedCopy
	default:
		return
	}
	if b.has(x.account) {
		_ = b.note(e)
	}
}

func (b *books) has(account string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.accounts[account] != nil
}

// account returns a copy of an account's book, without its maps.
func (b *books) account(no string) accountBook {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := *b.accounts[no]
	a.doubts, a.holds = nil, nil
	return a
}

func (b *books) holdByID(id string) (holdRecord, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if h := b.holds[id]; h != nil {
		return *h, true
	}
	return holdRecord{}, false
}

// holdsThat lists an account's holds that pass a test.
func (b *books) holdsThat(account string, test func(h holdRecord, inDoubt bool) bool) (found []holdRecord) {
	b.mu.Lock()
	defer b.mu.Unlock()
	a, listed := b.accounts[account], map[*holdRecord]bool{}
	for _, h := range slices.Concat(slices.Collect(maps.Values(a.holds)), slices.Collect(maps.Values(b.holds))) {
		_, inDoubt := a.doubts[subject{hold, h.reference}]
		if h.account == account && !listed[h] && test(*h, inDoubt) {
			listed[h] = true
			found = append(found, *h)
		}
	}
	return found
}

// quietAt is when the last request that is in doubt can no longer take effect.
func (b *books) quietAt() (quiet time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, a := range b.accounts {
		for _, d := range a.doubts {
			if end := d.sent.Add(b.start.SettleWindow); end.After(quiet) {
				quiet = end
			}
		}
	}
	return quiet
}

// atStake is the most by which the run's own requests can have changed the balance since it was last read.
func (b *books) atStake(account string) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := b.accounts[account]
	sum := a.sent
	for _, d := range a.doubts {
		sum += d.amount
	}
	for _, h := range a.holds {
		if h.id != "" && !h.ended {
			sum += h.amount
		}
	}
	return sum
}

// close closes the restore file. If nothing is left to restore, it removes the file.
func (b *books) close(restored bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file == nil {
		return nil
	}
	err := b.file.Close()
	if restored {
		err = errors.Join(err, os.Remove(b.file.Name()))
	}
	b.file = nil
	return err
}
