// Package reconcile compares the wallet's statement with the ledger. It sorts the statement on disk and reads the
// ledger in short read-only transactions, so it needs little memory, holds up no payment, and can use a standby.
package reconcile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger/postgres"
	"safeledger/service/operate"
	"safeledger/service/statement"
)

// pageLength is how many rows, and how many payments, are compared at once.
const pageLength = 10_000

// Request is a statement, and the period that it covers.
type Request struct {
	Statement io.Reader
	Format    statement.Format
	Period    operate.Period
	Skew      time.Duration // how far the wallet's clock may be from the ledger's
	// Found is called for each difference, between reads of the ledger. It must not keep the row.
	Found func(Difference, *statement.Row)
}

// covers reports whether a row may lie in the period.
func (r *Request) covers(row *statement.Row) bool {
	return row.At.Before(r.Period.To) && row.At.Add(row.Precision).After(r.Period.From)
}

// Compare changes nothing. It reads the whole statement before it reports a difference.
func Compare(ctx context.Context, store *postgres.Store, r Request) (Report, error) {
	return compare(ctx, store, r, rowsInMemory, pageLength)
}

func compare(ctx context.Context, store *postgres.Store, r Request, runLength, pageLength int) (Report, error) {
	if r.Period.From.IsZero() || r.Period.To.IsZero() {
		return Report{}, errors.New("give the period that the statement covers, with --from and --to")
	}
	j := judge{Request: r, report: &tally{Report: Report{From: r.Period.From, To: r.Period.To}, totals: map[[2]string]*Total{}}}
	sorted := sorter{runLength: runLength}
	defer sorted.close()
	if err := j.load(ctx, &sorted); err != nil {
		return Report{}, err
	}
	stretch := postgres.Stretch{From: r.Period.From.Add(-r.Skew), To: r.Period.To.Add(r.Skew), Limit: pageLength}
	rows, page := make([]statement.Row, 0, pageLength), make([]postgres.Booked, 0, pageLength)
	for last := false; !last; {
		var err error
		if rows, err = sorted.take(rows); err != nil {
			return Report{}, err
		}
		stretch.Through, stretch.Named = uuid.Max, stretch.Named[:0]
		if last = len(rows) < pageLength; !last {
			stretch.Through = rows[len(rows)-1].ID
		}
		for i := range rows {
			stretch.Named = append(stretch.Named, rows[i].ID)
		}
		if err := j.merge(ctx, store, stretch, rows, page); err != nil {
			return Report{}, err
		}
		stretch.After = stretch.Through
	}
	j.close()
	return j.report.finish(), nil
}

// load sorts the rows that name a payment, and counts the others.
func (j *judge) load(ctx context.Context, sorted *sorter) error {
	var ours, covered int
	var example statement.Row
	err := statement.Read(j.Statement, j.Format, func(row statement.Row) error {
		if j.report.Rows++; row.ID == uuid.Nil {
			j.report.OtherSystems++
			return ctx.Err()
		}
		if ours++; j.covers(&row) {
			covered++
		}
		example = row
		return errors.Join(ctx.Err(), sorted.add(row))
	})
	if err != nil {
		return fmt.Errorf("--statement: %w", err)
	} else if ours > 0 && covered == 0 {
		return fmt.Errorf("--statement: none of our rows is between --from and --to; line %d, for one, is read as %s", example.Line, example.At.Format(time.RFC3339))
	}
	return sorted.finish()
}

// merge gives the judge the payments of a stretch and the rows of the same ids, each payment before its rows.
func (j *judge) merge(ctx context.Context, store *postgres.Store, stretch postgres.Stretch, rows []statement.Row, page []postgres.Booked) error {
	for more := true; more && stretch.After != stretch.Through; more = len(page) == stretch.Limit {
		page = page[:0]
		if err := store.ReadStretch(ctx, stretch, func(p *postgres.Booked) { page = append(page, *p) }); err != nil {
			return err
		}
		for i := range page {
			for stretch.After = page[i].ID; len(rows) > 0 && bytes.Compare(rows[0].ID[:], stretch.After[:]) < 0; rows = rows[1:] {
				j.add(&rows[0])
			}
			j.open(page[i].ID, &page[i])
		}
	}
	for i := range rows {
		j.add(&rows[i])
	}
	return nil
}
