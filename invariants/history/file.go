package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
)

// Extension ends the name of a history file.
const Extension = ".history.jsonl.gz"

const format = "safeledger-history"

// bufferBytes is the size of the buffers through which a file is written and read.
const bufferBytes = 64 << 10

// A history file is gzipped JSON lines: a preamble, the Header, each section as
// a heading followed by one line a record, and a last heading named "end".
type preamble struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type heading struct {
	Section string `json:"section"`
	Count   int    `json:"count"` // for "end", of all records
}

// section is one of a history's lists.
type section struct {
	heading
	write func(*json.Encoder) error
	read  func(r *reader, count int) error
}

// sections lists those that a version of the format has.
func (h *History) sections(version int) []section {
	sections := []section{
		sectionOf("faults", &h.Faults),
		sectionOf("switches", &h.Ledger.Switches),
		sectionOf("exposure", &h.Ledger.Exposure),
		sectionOf("payments", &h.Ledger.Payments),
		sectionOf("events", &h.Ledger.Events),
		sectionOf("reversals", &h.Ledger.Reversals),
		sectionOf("sales", &h.Sales),
		sectionOf("accounts", &h.Wallet.Accounts),
		sectionOf("journal", &h.Wallet.Journal),
		sectionOf("deliveries", &h.Deliveries),
		sectionOf("samples", &h.Samples),
		sectionOf("stalls", &h.Stalls),
	}
	if version == 1 {
		return sections
	}
	return append(sections, sectionOf("starved", &h.Starved),
		sectionOf("hits", &h.Hits), sectionOf("posts", &h.Posts), sectionOf("commands", &h.Commands), sectionOf("flaws", &h.Flaws),
		sectionOf("aliases", &h.Wallet.Aliases), sectionOf("sightings", &h.Wallet.Sightings),
		sectionOf("processes", &h.Processes), sectionOf("readings", &h.Readings), sectionOf("notes", &h.Notes))
}

func sectionOf[T any](name string, records *[]T) section {
	return section{
		heading: heading{name, len(*records)},
		write: func(out *json.Encoder) error {
			for i := range *records {
				if err := out.Encode(&(*records)[i]); err != nil {
					return err
				}
			}
			return nil
		},
		read: func(r *reader, count int) error { return readRecords(r, count, records) },
	}
}

// Save writes the history to path, which should end in Extension. A failure
// leaves what was there before.
func (h *History) Save(path string) error {
	partial := path + ".partial"
	file, err := os.Create(partial)
	if err == nil {
		defer os.Remove(partial)
		err = errors.Join(h.write(file), file.Close())
	}
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		return fmt.Errorf("saving the history %s: %w", path, err)
	}
	return nil
}

func (h *History) write(file io.Writer) error {
	buffered := bufio.NewWriterSize(file, bufferBytes)
	packed, err := gzip.NewWriterLevel(buffered, gzip.BestSpeed)
	if err != nil {
		return err
	}
	out := json.NewEncoder(packed)
	out.SetEscapeHTML(false)
	if err := errors.Join(out.Encode(preamble{format, Version}), out.Encode(h.Header)); err != nil {
		return err
	}
	end := heading{Section: "end"}
	for _, s := range h.sections(Version) {
		if err := errors.Join(out.Encode(s.heading), s.write(out)); err != nil {
			return err
		}
		end.Count += s.Count
	}
	return errors.Join(out.Encode(end), packed.Close(), buffered.Flush())
}
