package reconcile

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/operate"
	"safeledger/service/payment"
	"safeledger/service/statement"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func march(day int) time.Time { return time.Date(2026, time.March, day, 0, 0, 0, 0, time.UTC) }

// books is a ledger, and the rows of its honest statement for March by name.
type books struct {
	*ledgertest.Ledger
	t    *testing.T
	ids  map[string]uuid.UUID
	rows map[string]string
}

func row(at time.Time, kind statement.Type, id uuid.UUID) string {
	return fmt.Sprintf("%s,A,%s,%s,25.00,EUR\n", at.Format(time.RFC3339), kind, statement.Reference(id, kind == statement.Credit))
}

// step changes a payment at a moment, and makes it first if it is new. If moved is set, the statement gets that row.
func (b *books) step(key string, mode payment.Mode, at time.Time, moved statement.Type, steps ...ledgertest.Step) {
	b.Freeze(at)
	if b.ids[key] == uuid.Nil {
		b.ids[key] = b.Live(ledgertest.Intent(key, mode)).ID
	}
	for _, step := range steps {
		testkit.Must(b.t, b.Store.Commit(b.t.Context(), step(new(b.Load(key)))))
	}
	if moved != "" {
		b.rows[key+" "+string(moved)] = row(at, moved, b.ids[key])
	}
}

func newBooks(t *testing.T) *books {
	b := &books{ledgertest.New(t), t, map[string]uuid.UUID{}, map[string]string{}}
	const direct, held = payment.DirectDebit, payment.HoldCapture
	approve, reverse := ledgertest.Approve, ledgertest.Reverse
	claim := func(p *payment.Payment) payment.Change { c, _ := p.Claimed(); return c }
	undo := func(credit string) ledgertest.Step {
		return func(p *payment.Payment) payment.Change { return p.Undo(credit) }
	}
	collect := func(p *payment.Payment) payment.Change { c, _ := p.Collect(); return c }
	recovered := func(p *payment.Payment) payment.Change { return p.Recover("d") }

	b.step("february", direct, march(-9), "", approve)
	b.step("old sale", direct, march(-9), "", approve)
	b.step("first second", direct, march(1), "", approve)
	b.step("debited", direct, march(2), statement.Debit, approve)
	b.step("captured", held, march(3), statement.Capture, approve, claim, (*payment.Payment).Capture)
	b.step("released", held, march(3), "", approve, reverse, undo(""))
	b.step("refunded", direct, march(4), statement.Debit, approve)
	b.step("refunded", direct, march(5), statement.Credit, reverse, undo("c"))
	b.step("old sale", direct, march(6), statement.Credit, reverse, undo("c"))
	b.step("declined", direct, march(7), "", func(p *payment.Payment) payment.Change { return p.Decline(payment.InsufficientFunds) })
	b.step("never landed", direct, march(8), "", ledgertest.Abandon, ledgertest.NotFound)
	b.step("unrecovered", direct, march(9), "", ledgertest.StandIn, ledgertest.NotFound)
	b.step("stood in", direct, march(9), statement.Debit, ledgertest.StandIn, recovered)
	b.step("collected", held, march(10), "", approve, (*payment.Payment).FailCapture)
	b.step("collected", held, march(11), statement.Debit, collect, (*payment.Payment).DebitInstead, recovered)
	b.step("refund owed", direct, march(12), statement.Debit, approve, reverse, ledgertest.Die)
	b.step("refunded in april", held, march(13), statement.Capture, approve, claim, (*payment.Payment).Capture)
	b.step("undecided", direct, march(31), statement.Debit)
	b.step("posted in april", direct, march(31), "", ledgertest.StandIn)
	b.step("posted in april", direct, march(33), "", recovered)
	b.step("refunded in april", held, march(34), "", reverse, undo("c"))
	b.step("april", direct, march(35), statement.Debit, approve)
	b.rows["legacy"] = "2026-03-05T00:00:00Z,A,debit,legacy-1,3.00,EUR\n"
	b.rows["foreign id"] = row(march(5), statement.Debit, uuid.MustParse("7d444840-9dc0-41d1-b245-5ffdce74fad2"))
	return b
}

// compare gives each difference as its kind, type and amount. It wants the same from tiny pages and runs as from the real ones.
func (b *books) compare(rows map[string]string) (report Report, found []string) {
	text := "time,account,type,reference,amount,currency\n"
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		text += rows[name]
	}
	var results []string
	for _, lengths := range [][2]int{{3, 2}, {rowsInMemory, pageLength}} {
		found = nil
		var err error
		report, err = compare(b.t.Context(), b.Store, Request{
			Statement: strings.NewReader(text), Period: operate.Period{From: march(1), To: march(32)}, Skew: time.Minute,
			Found: func(d Difference, _ *statement.Row) {
				found = append(found, fmt.Sprint(d.Kind, ": ", d.Type, " ", d.Amount))
			},
		}, lengths[0], lengths[1])
		testkit.Must(b.t, err)
		results = append(results, fmt.Sprint(report, found))
	}
	testkit.Equal(b.t, "in small pages", results[0], results[1])
	return report, found
}

func TestEachPlantedDifferenceIsFoundAndNothingElse(t *testing.T) {
	b := newBooks(t)
	report, found := b.compare(b.rows)
	testkit.Equal(t, "the honest statement", fmt.Sprint(report.Agree, found, report.Rows, report.OtherSystems, report.OutsidePeriod, report.Totals),
		"true [] 13 2 1 [{in flight 4 100.00 EUR} {matched 9 225.00 EUR}]")

	lost := payment.NewID(march(20), rand.Uint64)
	extra := func(kind statement.Type, key string) string { return row(march(20), kind, b.ids[key]) }
	changed := func(from, to string) string { return strings.Replace(b.rows["debited debit"], from, to, 1) }
	for _, c := range []struct{ name, row, want string }{
		{"debited debit", "", "no movement: debit 25.00 EUR"},
		{"captured capture", "", "no movement: capture 25.00 EUR"},
		{"refunded debit", "", "no movement: debit 25.00 EUR"},
		{"refunded credit", "", "no movement: credit 25.00 EUR"},
		{"old sale credit", "", "no movement: credit 25.00 EUR"},
		{"stood in debit", "", "no movement: debit 25.00 EUR"},
		{"collected debit", "", "no movement: debit 25.00 EUR"},
		{"refund owed debit", "", "no movement: debit 25.00 EUR"},
		{"refunded in april capture", "", "no movement: capture 25.00 EUR"},
		{"lost debit", row(march(20), statement.Debit, lost), "no payment: debit 25.00 EUR"},
		{"lost and refunded", row(march(20), statement.Capture, lost) + row(march(21), statement.Credit, lost), "no payment: capture 25.00 EUR; no payment: credit 25.00 EUR"},
		{"taken thrice", strings.Repeat(extra(statement.Debit, "debited"), 2), "double: debit 25.00 EUR; double: debit 25.00 EUR"},
		{"captured and debited", extra(statement.Debit, "captured"), "double: debit 25.00 EUR"},
		{"refunded twice", extra(statement.Credit, "refunded"), "double: credit 25.00 EUR"},
		{"taken again a month later", extra(statement.Debit, "february"), "mismatch: debit 25.00 EUR"},
		{"debited debit", changed("25.00", "25.01"), "mismatch: debit 25.01 EUR"},
		{"debited debit", changed("EUR", "USD"), "mismatch: debit 25.00 USD"},
		{"debited debit", changed(",A,", ",B,"), "mismatch: debit 25.00 EUR"},
		{"debited debit", changed("debit", "credit"), "mismatch: credit 25.00 EUR"},
		{"declined but taken", extra(statement.Debit, "declined"), "mismatch: debit 25.00 EUR"},
		{"landed late", extra(statement.Debit, "never landed"), "mismatch: debit 25.00 EUR"},
		{"unrecovered but taken", extra(statement.Debit, "unrecovered"), "mismatch: debit 25.00 EUR"},
		{"released but captured", extra(statement.Capture, "released"), "mismatch: capture 25.00 EUR"},
		{"a lost reversal", extra(statement.Credit, "debited"), "mismatch: credit 25.00 EUR"},
		{"a refund of nothing", extra(statement.Credit, "never landed"), "mismatch: credit 25.00 EUR"},
	} {
		rows := maps.Clone(b.rows)
		rows[c.name] = c.row
		report, found := b.compare(rows)
		testkit.Equal(t, c.name+" "+c.row, fmt.Sprint(report.Agree, " ", strings.Join(found, "; ")), "false "+c.want)
	}
}
