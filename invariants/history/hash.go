package history

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"math"
	"reflect"
	"time"
	"unicode/utf8"
)

// Hash identifies what happened in a run: everything but the Notes and Header.Source,
// whose layout may change while its meaning does not. It survives Save and Load.
func (h *History) Hash() string {
	run := *h
	run.Source, run.Notes = "", nil
	d := digest{sum: sha256.New(), pending: make([]byte, 0, 2*digestBatchBytes), added: map[reflect.Type][]bool{}}
	d.walk(reflect.ValueOf(&run).Elem())
	d.sum.Write(d.pending)
	return hex.EncodeToString(d.sum.Sum(nil))
}

const digestBatchBytes = 4 << 10

// digest hashes a value field by field. It uses reflection so that a new field cannot be
// forgotten. Lengths go before contents, so no two histories give the same bytes.
type digest struct {
	sum     hash.Hash
	pending []byte                  // bytes not yet written to sum, which is faster with large writes
	added   map[reflect.Type][]bool // for each field of a struct, whether it came after version 1
}

func (d *digest) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		text := v.String()
		if !utf8.ValidString(text) {
			text = string([]rune(text)) // as JSON stores it
		}
		d.pending = append(binary.AppendUvarint(d.pending, uint64(len(text))), text...)
	case reflect.Int, reflect.Int64:
		d.pending = binary.AppendVarint(d.pending, v.Int())
	case reflect.Uint64:
		d.pending = binary.AppendUvarint(d.pending, v.Uint())
	case reflect.Float64:
		d.pending = binary.AppendUvarint(d.pending, math.Float64bits(v.Float()))
	case reflect.Bool:
		var bit byte
		if v.Bool() {
			bit = 1
		}
		d.pending = append(d.pending, bit)
	case reflect.Slice:
		d.pending = binary.AppendUvarint(d.pending, uint64(v.Len()))
		for i := range v.Len() {
			d.walk(v.Index(i))
			if len(d.pending) >= digestBatchBytes {
				d.sum.Write(d.pending)
				d.pending = d.pending[:0]
			}
		}
	default:
		if t, ok := v.Addr().Interface().(*time.Time); ok {
			d.pending = binary.AppendVarint(binary.AppendVarint(d.pending, t.Unix()), int64(t.Nanosecond()))
			return
		}
		d.walkFields(v)
	}
}

// walkFields leaves out a later version's field while it is empty, so a history of version 1 keeps its hash.
func (d *digest) walkFields(v reflect.Value) {
	added, known := d.added[v.Type()]
	if !known {
		for field := range v.Type().Fields() {
			added = append(added, field.Tag.Get("since") != "")
		}
		d.added[v.Type()] = added
	}
	for i := range added {
		field := v.Field(i)
		if added[i] {
			if field.IsZero() || field.Kind() == reflect.Slice && field.Len() == 0 {
				continue
			}
			d.pending = append(d.pending, addedFieldMark, byte(i))
		}
		d.walk(field)
	}
}

const addedFieldMark = 0xff
