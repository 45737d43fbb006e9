package reconcile

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"safeledger/service/statement"
)

// rowsInMemory is how many rows are sorted at once, which takes about 30 MiB.
const rowsInMemory = 200_000

// sorter puts any number of rows in order of payment and time. It writes sorted runs to a temporary file, and merges them.
type sorter struct {
	runLength int
	rows      []statement.Row
	file      *os.File
	size      int64
	runs      runs
}

func compareRows(a, b *statement.Row) int {
	if order := bytes.Compare(a.ID[:], b.ID[:]); order != 0 {
		return order
	}
	return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Line, b.Line))
}

func (s *sorter) sortRows() {
	slices.SortFunc(s.rows, func(a, b statement.Row) int { return compareRows(&a, &b) })
}

func (s *sorter) add(row statement.Row) error {
	row.At = row.At.UTC()
	if s.rows = append(s.rows, row); len(s.rows) < s.runLength {
		return nil
	}
	if err := s.spill(); err != nil {
		return fmt.Errorf("sorting the statement in a temporary file, in the folder that TMPDIR names: %w", err)
	}
	return nil
}

func (s *sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "safeledger-statement"); err != nil {
			return err
		}
		// The file holds account numbers. Without a name it is gone however the process ends.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	s.sortRows()
	out := bufio.NewWriter(s.file)
	encoder := gob.NewEncoder(out)
	for block := range slices.Chunk(s.rows, 64) {
		if err := encoder.Encode(block); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	start := s.size
	s.size, err = s.file.Seek(0, io.SeekCurrent)
	s.runs = append(s.runs, &run{rest: gob.NewDecoder(io.NewSectionReader(s.file, start, s.size-start))})
	s.rows = s.rows[:0]
	return err
}

// finish ends the adding, and starts the taking.
func (s *sorter) finish() error {
	for _, r := range s.runs {
		if err := r.refill(); err != nil {
			return err
		}
	}
	if s.sortRows(); len(s.rows) > 0 {
		s.runs = append(s.runs, &run{rows: s.rows})
	}
	heap.Init(&s.runs)
	return nil
}

// take fills into with the next rows, up to its capacity.
func (s *sorter) take(into []statement.Row) ([]statement.Row, error) {
	for into = into[:0]; len(into) < cap(into) && len(s.runs) > 0; {
		first := s.runs[0]
		into, first.rows = append(into, first.rows[0]), first.rows[1:]
		if err := first.refill(); err != nil {
			return nil, err
		} else if len(first.rows) == 0 {
			heap.Pop(&s.runs)
		} else {
			heap.Fix(&s.runs, 0)
		}
	}
	return into, nil
}

func (s *sorter) close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is needed any more.
	}
}

// run is sorted rows: some in memory, and perhaps more in the file.
type run struct {
	rows []statement.Row
	rest *gob.Decoder
}

func (r *run) refill() error {
	if len(r.rows) > 0 || r.rest == nil {
		return nil
	}
	r.rows = nil
	if err := r.rest.Decode(&r.rows); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("reading back the sorted statement: %w", err)
	}
	return nil
}

// runs is a heap, with the run that has the lowest row on top.
type runs []*run

func (h *runs) Len() int           { return len(*h) }
func (h *runs) Less(i, j int) bool { return compareRows(&(*h)[i].rows[0], &(*h)[j].rows[0]) < 0 }
func (h *runs) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *runs) Push(r any)         { *h = append(*h, r.(*run)) }

func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
