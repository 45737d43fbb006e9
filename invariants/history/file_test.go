package history

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
)

// leaves calls visit on every scalar of v, after giving each empty list one element.
func leaves(path string, v reflect.Value, visit func(string, reflect.Value)) {
	switch {
	case v.Kind() == reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		leaves(path, v.Index(0), visit)
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for field, value := range v.Fields() {
			leaves(path+"."+field.Name, value, visit)
		}
	default:
		visit(path, v)
	}
}

func change(path string, v reflect.Value) {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(v.String() + "<" + path + ">\n€")
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.CanInt():
		v.SetInt(v.Int() - 1<<55 - int64(len(path)))
	case v.CanUint():
		v.SetUint(v.Uint() + 1<<63)
	case v.CanFloat():
		v.SetFloat(v.Float() + 0.1)
	default:
		v.Set(reflect.ValueOf(v.Interface().(time.Time).AddDate(2026, 0, 0).Add(1)))
	}
}

func everyField() *History {
	h := new(History)
	leaves("", reflect.ValueOf(h).Elem(), change)
	return h
}

func ordinary(payments int) *History {
	h := &History{Header: Header{Scenario: "ordinary", World: "sim", Seed: 1, Start: time.Unix(946684800, 0)}}
	for i := range payments {
		at, key, account := Time(i)*1234567, fmt.Sprint("sale-", i), fmt.Sprint("A", i%997)
		id, amount := fmt.Sprintf("%016x-%019d", uint64(i)*0x9e3779b97f4a7c15, i), int64(100+i%4900)
		h.Sales = append(h.Sales, Sale{Key: key, Account: account, Amount: amount, Currency: "EUR", PlannedAt: at, Exchanges: []Exchange{
			{Kind: Pay, Instance: 1, SentAt: at, DoneAt: at + 9e6, Code: 201, Body: `{"paymentId":"` + id + `","status":"APPROVED"}`, ID: id, Status: "APPROVED"}}})
		h.Wallet.Journal = append(h.Wallet.Journal, Entry{ReceivedAt: at, At: at + 4e6, Op: OpDebit, Result: Applied, Account: account, Reference: id, Amount: amount, Currency: "EUR", ID: key})
		h.Ledger.Payments = append(h.Ledger.Payments, Payment{ID: id, Key: key, Account: account, Amount: amount, Currency: "EUR", Mode: "DIRECT_DEBIT", State: "DEBITED", WalletID: key, CreatedAt: at, DecidedAt: at + 8e6, ChangedAt: at + 8e6})
		h.Ledger.Events = append(h.Ledger.Events, Event{PaymentID: id, Seq: 1, At: at + 8e6, Type: "PaymentApproved", From: "PENDING", To: "DEBITED"})
	}
	return h
}

func saved(tb testing.TB, h *History) (path string, packed []byte, plain string) {
	tb.Helper()
	path = filepath.Join(tb.TempDir(), "run"+Extension)
	if err := h.Save(path); err != nil {
		tb.Fatal(err)
	}
	packed, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		tb.Fatal(err)
	}
	text, err := io.ReadAll(unpacked)
	if err != nil {
		tb.Fatal(err)
	}
	return path, packed, string(text)
}

func pack(plain string) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(w, plain)
	_ = w.Close()
	return packed.Bytes()
}

func unpack(packed []byte) (*History, error) {
	return read(bytes.NewReader(packed), int64(len(packed)))
}

func TestSaveAndLoadKeepEveryField(t *testing.T) {
	path, _, _ := saved(t, everyField())
	if got, err := Load(path); err != nil || !reflect.DeepEqual(got, everyField()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// Every later release must open this file, so it is never written again. The
// hash is the one that its run printed.
func TestAVersion1HistoryStillOpens(t *testing.T) {
	h, err := Load("testdata/v1" + Extension)
	if err != nil {
		t.Fatal(err)
	}
	if len(h.Sales) != 24 || len(h.Ledger.Payments) != 24 || h.Hash() != "07f15207486bfa92a56819c768f4c3cf21f1a97a53c53d250b25d842358711a2" {
		t.Errorf("%d sales, %d payments, hash %s", len(h.Sales), len(h.Ledger.Payments), h.Hash())
	}
}

func TestTheHashSurvivesSaveAndLoad(t *testing.T) {
	odd := ordinary(1)
	odd.Sales[0].Exchanges[0].Body, odd.Stalls = "\xff\xfe garbled", []Window{}
	odd.Start = odd.Start.In(time.FixedZone("", 3600))
	repetitive := &History{Stalls: make([]Window, 50_000)}
	for _, h := range []*History{{}, odd, ordinary(3000), repetitive} {
		path, _, _ := saved(t, h)
		if got, err := Load(path); err != nil || got.Hash() != h.Hash() {
			t.Errorf("%d sales: the hash changed, or %v", len(h.Sales), err)
		}
	}
}

func TestTheHashCoversEveryFieldButTheSourceAndTheNotes(t *testing.T) {
	h := everyField()
	leaves("", reflect.ValueOf(h).Elem(), func(path string, v reflect.Value) {
		before := h.Hash()
		change(path, v)
		if same := before == h.Hash(); same != (path == ".Header.Source" || strings.HasPrefix(path, ".Notes.")) {
			t.Errorf("after changing %s, same hash: %v", path, same)
		}
	})
}

func TestAHistoryCutAnywhereIsRefused(t *testing.T) {
	_, packed, plain := saved(t, ordinary(3))
	for n := range packed {
		if _, err := unpack(packed[:n]); err == nil {
			t.Fatalf("%d of %d bytes were accepted", n, len(packed))
		}
	}
	cut := ""
	for line := range strings.Lines(plain) {
		if _, err := unpack(pack(cut)); err == nil {
			t.Fatalf("accepted:\n%s", cut)
		}
		cut += line
	}
}

func TestABadHistoryGetsAMessageThatNamesTheCause(t *testing.T) {
	path, packed, plain := saved(t, ordinary(3))
	edit := func(from, to string) []byte { return pack(strings.Replace(plain, from, to, 1)) }
	for want, data := range map[string][]byte{
		"cut short":                  packed[:len(packed)/2],
		"not a history":              []byte("name: a-scenario\n"),
		"use a newer ledgerlab":      edit(`"version":2`, `"version":3`),
		"over the limit of 50000000": edit(`"payments","count":3`, `"payments","count":99999999999`),
		"should start the section":   edit(`"payments","count":3`, `"payments","count":2`),
		"damaged at line 7":          edit(`"amount":100`, `"amount":"x"`),
		"follows its end":            pack(plain + "{}\n"),
		"MiB a line":                 edit(`"sale-1"`, strings.Repeat(" ", MaxLineBytes)),
	} {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, h := range []*History{{}, everyField(), ordinary(2)} {
		_, packed, plain := saved(f, h)
		f.Add(packed)
		f.Add([]byte(plain))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// Packing gets mutations past gzip's checksum, to the lines.
		for _, packed := range [][]byte{data, pack(string(data))} {
			h, err := unpack(packed)
			if err != nil {
				continue
			}
			var again bytes.Buffer
			if h.write(&again) != nil {
				continue // a zone offset that JSON reads but does not write
			}
			if got, err := unpack(again.Bytes()); err != nil || got.Hash() != h.Hash() {
				t.Errorf("it changed when saved again, or %v", err)
			}
		}
	})
}

func BenchmarkHundredThousandPayments(b *testing.B) {
	h := ordinary(100_000)
	path, _, _ := saved(b, h)
	for name, step := range map[string]func() error{
		"hash": func() error { h.Hash(); return nil },
		"save": func() error { return h.Save(path) },
		"load": func() error { _, err := Load(path); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := step(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
