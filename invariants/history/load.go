package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"
)

// The limits on a history file, after decompression.
const (
	MaxRecords   = 50_000_000
	MaxLineBytes = 32 << 20
	MaxBytes     = 16 << 30
)

var (
	errTruncated  = errors.New("it is cut short; copy it again, or rerun the scenario")
	errNotHistory = errors.New("it is not a history; ledgerlab writes those as *" + Extension)
)

// Load reads a history that Save wrote, in this release or an earlier one.
func Load(path string) (*History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the history: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, fmt.Errorf("reading the history: %w", err)
	}
	h, err := read(file, info.Size())
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errTruncated
	}
	if err != nil {
		return nil, fmt.Errorf("reading the history %s: %w", path, err)
	}
	return h, nil
}

type reader struct {
	lines           *bufio.Scanner
	line            int
	bytes           int64
	compressedBytes int64
}

func read(file io.Reader, size int64) (*History, error) {
	unpacked, err := gzip.NewReader(file)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return nil, errNotHistory
	} else if err != nil {
		return nil, err
	}
	r := &reader{lines: bufio.NewScanner(unpacked), compressedBytes: size}
	r.lines.Buffer(make([]byte, bufferBytes), MaxLineBytes)
	var first preamble
	if err := r.decode(&first); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if first.Format != format || first.Version < 1 {
		return nil, errNotHistory
	}
	if first.Version > Version {
		return nil, fmt.Errorf("it has format version %d, and this release reads up to %d; use a newer ledgerlab", first.Version, Version)
	}
	h := new(History)
	if err := r.decode(&h.Header); err != nil {
		return nil, err
	}
	if err := r.readSections(h.sections(first.Version)); err != nil {
		return nil, err
	}
	// Reading to the very end is what checks gzip's checksum.
	if r.lines.Scan() {
		return nil, fmt.Errorf("it is damaged: line %d follows its end", r.line+1)
	}
	return h, r.lines.Err()
}

func (r *reader) readSections(sections []section) error {
	total := 0
	for _, s := range sections {
		count, err := r.heading(s.Section)
		if err != nil {
			return err
		}
		if count < 0 || count > MaxRecords-total {
			return fmt.Errorf("it is over the limit of %d records", MaxRecords)
		}
		total += count
		if err := s.read(r, count); err != nil {
			return err
		}
	}
	count, err := r.heading("end")
	if err == nil && count != total {
		return fmt.Errorf("it is damaged: it holds %d records of %d", total, count)
	}
	return err
}

func (r *reader) heading(name string) (count int, err error) {
	var found heading
	if err := r.decode(&found); err != nil {
		return 0, err
	}
	if found.Section != name {
		return 0, fmt.Errorf("it is damaged: line %d should start the section %q", r.line, name)
	}
	return found.Count, nil
}

// next returns the next line. The bytes are valid only until the next call.
func (r *reader) next() ([]byte, error) {
	more := r.lines.Scan()
	r.line++
	r.bytes += int64(len(r.lines.Bytes()))
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong) || r.bytes > MaxBytes:
		return nil, fmt.Errorf("it is over the limit of %d MiB a line or %d GiB in all", MaxLineBytes>>20, MaxBytes>>30)
	case err != nil:
		return nil, err
	case !more:
		return nil, errTruncated
	}
	return r.lines.Bytes(), nil
}

func (r *reader) decode(into any) error {
	text, err := r.next()
	if err != nil {
		return err
	}
	return decodeLine(r.line, text, into)
}

func decodeLine(line int, text []byte, into any) error {
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("it is damaged at line %d: %w", line, err)
	}
	return nil
}

// readRecords appends count records to into. It decodes batches of lines on
// every core, because decoding takes most of the time of loading.
func readRecords[T any](r *reader, count int, into *[]T) error {
	const (
		batchBytes               = 256 << 10
		usualLineBytes           = 1 << 10 // only for sizing a batch's buffer
		minCompressedRecordBytes = 4
	)
	// A damaged file may claim any count, so reserve no more records than a file of this size is likely to hold.
	*into = slices.Grow(*into, min(count, int(r.compressedBytes/minCompressedRecordBytes)))
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	for len(*into) < count {
		firstLine, start := r.line+1, len(*into)
		text := make([]byte, 0, min(batchBytes+usualLineBytes, count*usualLineBytes))
		ends := []int{0} // Line i of the batch is text[ends[i]:ends[i+1]].
		for len(text) < batchBytes && len(ends) <= min(count-start, batchBytes) {
			line, err := r.next()
			if err != nil {
				_ = decoders.Wait() // A decoder's error would only be a consequence of err.
				return err
			}
			text = append(text, line...)
			ends = append(ends, len(text))
		}
		if start+len(ends)-1 > cap(*into) {
			// Growing moves the records, so nobody may be writing to them.
			if err := decoders.Wait(); err != nil {
				return err
			}
		}
		*into = append(*into, make([]T, len(ends)-1)...)
		batch := (*into)[start:]
		decoders.Go(func() error {
			for i := range batch {
				if err := decodeLine(firstLine+i, text[ends[i]:ends[i+1]], &batch[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return decoders.Wait()
}
