package wallet

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/go-faster/jx"
)

// FuzzReply holds every certain outcome to what the standard decoder reads in the same bytes.
func FuzzReply(f *testing.F) {
	operations := []*operation{&debit, &credit, &hold, &capture, &release, &findDebit, &findHold, &getHold}
	for _, r := range replies {
		if len(r.body) < 1000 {
			f.Add(uint16(r.status), []byte(r.body))
		}
	}
	f.Fuzz(func(t *testing.T, status uint16, body []byte) {
		for _, op := range operations {
			r := request{op: op, payment: &direct, reference: ref}
			out := r.classify(int(status), body)
			if out.Kind == Ambiguous {
				continue
			}
			fields := object(t, body)
			code := text(fields["code"])
			var ok bool
			switch {
			case out.Kind == Unavailable:
				ok = status == 503 && code == "UNAVAILABLE"
			case out.Kind == Rejected:
				ok = status/100 == 4 && code == out.Code && (code == InvalidRequest || slices.Contains(op.refusals, code))
			case status == 409:
				ok = code == "DUPLICATE_REFERENCE" && out.ID != "" && text(fields[op.id]) == out.ID
			case op.list:
				var items []json.RawMessage
				ok = status == 200 && json.Unmarshal(fields["items"], &items) == nil && items != nil &&
					(len(items) == 0 && !out.Found() || len(items) == 1 && isOurs(object(t, items[0]), op, out))
			default:
				ok = int(status) == op.success && isOurs(fields, op, out)
			}
			if !ok {
				t.Fatalf("%s took %d %q for %+v", op.name, status, body, out)
			}
		}
	})
}

func isOurs(fields map[string]json.RawMessage, op *operation, out Outcome) bool {
	return out.ID != "" && !strings.ContainsRune(out.ID, 0) && text(fields[op.id]) == out.ID && text(fields["reference"]) == ref &&
		string(fields["amount"]) == "2500" && strings.EqualFold(text(fields["currency"]), "EUR")
}

func object(t *testing.T, body []byte) (fields map[string]json.RawMessage) {
	if err := json.Unmarshal(body, &fields); err != nil {
		t.Fatalf("a certain outcome came from %q: %v", body, err)
	}
	names := 0
	_ = jx.DecodeBytes(body).Obj(func(d *jx.Decoder, _ string) error { names++; return d.Skip() })
	if names != len(fields) {
		t.Skip("JSON leaves the meaning of a repeated name open")
	}
	return fields
}

// text is empty for anything but a string.
func text(value json.RawMessage) (s string) {
	_ = json.Unmarshal(value, &s)
	return s
}
