package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/singleflight"
)

// A serving store is a witness: it remembers what it has seen committed, and makes
// no transaction on a server until it has found all of that there. It then holds
// a ticket for that server. Every transaction starts by showing the ticket, in the
// same round trip, so a reconnect or a pooler cannot lead it anywhere unchecked.

const (
	// othersWait is how long a witness waits for the others to look for their own writes.
	othersWait = 2 * time.Second
	// witnessAge is how long before the ledger's last sign of life an instance must have been seen to count as running then.
	// Every instance reports more often than this.
	witnessAge = 5 * time.Second
	// recheckAfter is how long the refusal of a ticket stands.
	recheckAfter = 50 * time.Millisecond
	// signOffLimit bounds a stopping instance's last write.
	signOffLimit = 500 * time.Millisecond
)

var (
	errAwaitingOthers = errors.New("the ledger's server has restarted or changed, and other instances have yet to find their last writes there")
	errTicketVoid     = errors.New("the ledger's server changed while a transaction was under way")
)

type witness struct {
	checking singleflight.Group
	// Only the check in progress uses these.
	waitingAt    string // the lineage and place that others have yet to check
	waitingSince time.Time

	mu        sync.Mutex
	name      string
	ticket    string    // empty while the server has to be checked
	served    bool      // It has had a ticket, so its marks say something about the ledger's past.
	resumedAt time.Time // the fence's, when it last got a ticket
	marks     marks
	refusal   error // why the latest check gave no ticket
	refusedAt time.Time
	fenced    error // what the latest check that reached the ledger said of the fence
}

// Fenced is the fence as a serving store last saw it, and nil if there was none.
func (s *Store) Fenced() error {
	s.witness.mu.Lock()
	defer s.witness.mu.Unlock()
	return s.witness.fenced
}

// showTicket fails a transaction unless the server and the fence are as they were when the ticket was given.
func showTicket(ticket string) *pgx.QueuedQuery {
	return statement(`SELECT refuse_transaction() WHERE NOT EXISTS (SELECT FROM fence f WHERE only_row AND `+ticketSQL+` = $1)`, ticket)
}

// withTicket runs use under a ticket. If that is refused, nothing has happened yet, so it gets a new one and tries once more.
func (s *Store) withTicket(ctx context.Context, use func(*session) error) error {
	for range 2 {
		ticket, err := s.currentTicket(ctx)
		if err != nil {
			return err
		}
		err = s.withEvenIfUnfit(ctx, func(c *session) error {
			c.ticket = ticket
			if err := use(c); err != nil {
				return err
			}
			return s.witness.remember(c)
		})
		if sqlState(err) != transactionRefused {
			return err
		}
		// After a move, some connections may still lead to the old server.
		if s.witness.void(ticket) && !s.pooled.Load() {
			s.pool.Reset()
		}
	}
	return errTicketVoid
}

// remember adds what a committed transaction has seen to the marks. If its ticket has
// become void, the new server is being checked without them, so nobody may act on the result.
func (w *witness) remember(c *session) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.ticket != w.ticket {
		return errTicketVoid
	}
	if c.note != nil {
		c.note(&w.marks)
	}
	return nil
}

func (w *witness) void(ticket string) (wasCurrent bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if wasCurrent = w.ticket == ticket; wasCurrent {
		w.ticket = ""
	}
	return wasCurrent
}

func (w *witness) setName(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.name = name
}

// standing is the ticket, or a refusal that still stands, or neither.
func (w *witness) standing() (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ticket == "" && time.Since(w.refusedAt) < recheckAfter {
		return "", w.refusal
	}
	return w.ticket, nil
}

func (s *Store) currentTicket(ctx context.Context) (string, error) {
	w := &s.witness
	if ticket, err := w.standing(); ticket != "" || err != nil {
		return ticket, err
	}
	select {
	case checked := <-w.checking.DoChan("", func() (any, error) {
		if ticket, err := w.standing(); ticket != "" || err != nil { // Another check has just ended.
			return ticket, err
		}
		ticket, err := s.checkServer()
		s.noteCheck(err)
		return ticket, err
	}):
		return checked.Val.(string), checked.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// noteCheck keeps a refusal, and logs when the fence goes up or down.
func (s *Store) noteCheck(err error) {
	w := &s.witness
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		w.refusal, w.refusedAt = err, time.Now()
	}
	switch {
	case errors.Is(err, ErrFenced):
		if w.fenced == nil || w.fenced.Error() != err.Error() {
			s.config.Log.Error("no payment is decided and no money moves until an operator resumes the ledger", "error", err)
		}
		w.fenced = err
	case err == nil && w.fenced != nil:
		s.config.Log.Info("the ledger's fence is lifted")
		w.fenced = nil
	}
}

// checkServer looks for the witness's marks, and takes a ticket if the ledger may be served.
// No mark is added meanwhile, since the witness has no ticket.
func (s *Store) checkServer() (ticket string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), roundTripLimit)
	defer cancel()
	w := &s.witness
	// A round that writes is followed by one that reads what came of it.
	const rounds = 3
	for round := 1; ; round++ {
		var row fenceRow
		var missing string
		w.mu.Lock()
		find, name, served, resumedAt, synchronous := w.marks.findMissing(&missing), w.name, w.served, w.resumedAt, w.marks.newest.synchronous
		w.mu.Unlock()
		if err := s.sendUnguarded(ctx, row.read(), find); err != nil {
			return "", err
		}
		// An operator's recovery has accounted for all that came before it.
		remembers := served && !row.resumedAt.After(resumedAt)
		if row.resumedAt.Before(resumedAt) {
			missing = "an operator's recovery"
		}
		var writes []*pgx.QueuedQuery
		switch {
		case !row.whole:
			return "", errHalfRestored
		case row.cause != "":
			return "", row.fence().Err()
		case row.ticket == "": // The fence's row is gone.
			return "", cmp.Or(s.sendUnguarded(ctx, statement(noticeSQL)), row.fence().Err())
		case remembers && missing != "":
			writes = append(writes, raiseFence(name, fmt.Sprintf("it has lost %s that the instance %s had seen committed", missing, name)))
		case row.place == row.recordedPlace && row.lineage == row.recordedLineage:
			w.admit(&row, remembers)
			return row.ticket, nil
		default:
			writes = append(writes, statement(testifySQL, name, remembers),
				statement(acceptSQL, name, witnessAge, w.hasWaited(&row), synchronous), statement(noticeSQL))
		}
		if round == rounds {
			if f := row.fence(); f.Fenced && (!remembers || w.hasWaited(&row)) {
				return "", f.Err()
			}
			return "", errAwaitingOthers
		}
		// The ticket ties these writes to the server that was read.
		if err := s.sendUnguarded(ctx, append([]*pgx.QueuedQuery{showTicket(row.ticket)}, writes...)...); err != nil && sqlState(err) != transactionRefused {
			return "", err
		}
	}
}

func (w *witness) admit(row *fenceRow, keepMarks bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !keepMarks {
		w.marks = marks{written: make([]mark, len(w.marks.written))}
	}
	w.ticket, w.served, w.resumedAt, w.waitingAt = row.ticket, true, row.resumedAt, ""
}

// hasWaited reports whether the others have had their time to check this server.
func (w *witness) hasWaited(row *fenceRow) bool {
	if at := row.lineage + " " + row.place; at != w.waitingAt {
		w.waitingAt, w.waitingSince = at, time.Now()
	}
	return time.Since(w.waitingSince) > othersWait
}

const here = `ledger_lineage() || ' ' || ledger_place()`

// testifySQL records that instance $1 has checked this server, and in $2 whether it had writes to look for.
const testifySQL = `UPDATE instance SET checked = ` + here + `, vouched = $2 WHERE name = $1 AND checked IS DISTINCT FROM ` + here

// acceptSQL records the server as the ledger's own. The witnesses are the instances that were running
// when the ledger last heard from any. Each gets its chance to miss a write, until $3 says that the wait is over.
//
// A changed lineage also needs instance $1 to be a witness that vouches for it. Every other witness must vouch
// too, unless $4 says that commits were synchronous: otherwise a silent one may have written what only it knew of.
const acceptSQL = `
WITH witness AS MATERIALIZED (
	SELECT name, checked IS NOT DISTINCT FROM ` + here + ` AS has_checked, checked IS NOT DISTINCT FROM ` + here + ` AND vouched AS vouches
	FROM instance WHERE status = 'running' AND seen_at >= (SELECT max(seen_at) FROM instance WHERE status IS NOT NULL) - $2::interval
)
UPDATE fence SET lineage = ledger_lineage(), place = ledger_place(), since = NULL, intact_until = NULL
WHERE cause IS NULL AND (lineage, place) <> (ledger_lineage(), ledger_place())
	AND ($3 OR NOT EXISTS (SELECT FROM witness WHERE NOT has_checked))
	AND (lineage = ledger_lineage()
		OR EXISTS (SELECT FROM witness WHERE name = $1 AND vouches) AND ($4 OR NOT EXISTS (SELECT FROM witness WHERE NOT vouches)))`

// signOff tells the others not to wait for this instance. A ledger that holds this write holds all of its earlier ones.
func (s *Store) signOff() {
	s.witness.mu.Lock()
	name, ticket := s.witness.name, s.witness.ticket
	s.witness.mu.Unlock()
	if name == "" || ticket == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), signOffLimit)
	defer cancel()
	s.recordKeyUse(ctx)
	// If this fails, the instance counts as one that has crashed.
	_ = s.sendUnguarded(ctx, showTicket(ticket), statement(`UPDATE instance SET status = 'stopped' WHERE name = $1`, name))
}
