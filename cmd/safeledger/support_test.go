package main

import (
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
	"safeledger/service/operate"
	"safeledger/service/payment"
	"safeledger/service/tillkey"
)

// sellAt stores a payment of the scope "shop" at a moment.
func (o operator) sellAt(moment, key string, sale payment.Sale, steps ...ledgertest.Step) payment.Payment {
	at, err := time.Parse(time.RFC3339, moment)
	testkit.Must(o.t, err)
	o.Freeze(at)
	in := ledgertest.Intent(key, payment.DirectDebit)
	in.Sale = sale
	return o.Live(in, steps...)
}

func (o operator) sellThroughMarch() {
	euros := func(account string, amount int64) payment.Sale {
		return payment.Sale{Account: account, Amount: amount, Currency: "EUR"}
	}
	o.sellAt("2026-02-28T23:30:00Z", "february", euros("A", 100), ledgertest.Approve)
	o.sellAt("2026-03-01T00:00:00Z", `=HYPERLINK("x"),;+1`, euros("A", 250), ledgertest.Approve)
	o.sellAt("2026-03-01T09:00:00Z", "reversed", euros("A", 400), ledgertest.Approve, ledgertest.Reverse)
	o.sellAt("2026-03-01T10:00:00Z", "timed-out", euros("B", 800), ledgertest.Abandon, ledgertest.NotFound)
	o.sellAt("2026-03-01T11:00:00Z", "unpaid", euros("B", 1600), ledgertest.StandIn, ledgertest.NotFound)
	o.sellAt("2026-03-31T23:59:59Z", "yen", payment.Sale{Account: "C", Amount: 500, Currency: "JPY"}, ledgertest.Approve)
	o.sellAt("2026-04-01T00:00:00Z", "undecided", euros("A", 3200))
}

func TestPaymentsAreListedByAccountScopeStatusAndPeriod(t *testing.T) {
	o := newOperator(t)
	testkit.Equal(t, "an empty ledger", view[operate.Sales](o, "payments", "list", "--account", "A").Count, 0)
	o.sellThroughMarch()
	for flags, want := range map[string]string{
		"--account A": "undecided reversed = february",
		"--account A --from 2026-03-01 --to 2026-03-31":          "reversed =",
		"--account A --to 2026-03-01T09:00:00Z":                  "= february",
		"--account A --to 2026-02-28 --time-zone Europe/Berlin":  "",
		"--from 2026-03-31":                                      "undecided yen",
		"--status approved --currency eur":                       "unpaid = february",
		"--status Reversal-Pending,reversed --status pending":    "undecided timed-out reversed",
		"--status STANDIN_UNRECOVERED --scope shop --days 10000": "unpaid",
		"--scope other":  "",
		"--account A'--": "",
	} {
		var keys []string
		for _, sale := range view[operate.Sales](o, append([]string{"payments", "list"}, strings.Fields(flags)...)...).Items {
			key, _, _ := strings.Cut(sale.Key, "HYPERLINK")
			keys = append(keys, key)
		}
		testkit.Equal(t, flags, strings.Join(keys, " "), want)
	}
	wantLines(t, o.run("payments", "list", "--limit", "1"), "count 7 shown 1", "APPROVED 3 19.50 EUR", "PENDING 1 32.00 EUR", "APPROVED 1 500 JPY")
	for cause, flags := range map[string]string{
		"--status": "--status paid", "--from must be a date": "--from 01/03/2026", "before --to": "--from 2026-03-02 --to 2026-03-01",
		"--time-zone": "--time-zone Mars", "not both": "--csv --json", "--days": "--days=-1", "--limit": "--limit 0",
	} {
		o.refused(cause, append([]string{"payments", "list"}, strings.Fields(flags)...)...)
	}

	sheet, err := csv.NewReader(strings.NewReader(o.run("payments", "list", "--account", "A", "--to", "2026-03-01T00:00:01Z", "--csv"))).ReadAll()
	testkit.Must(t, err)
	testkit.Equal(t, "rows", len(sheet), 3)
	testkit.Equal(t, "the header", strings.Join(sheet[0], " "), "id createdAt scope key account amount currency status state mode declineReason")
	testkit.Equal(t, "a row", strings.Join(sheet[1][1:], " "), `2026-03-01T00:00:00.000Z shop '=HYPERLINK("x"),;'+1 A 2.50 EUR APPROVED DEBITED DIRECT_DEBIT `)
}

func TestTotalsAreByDayScopeAndCurrency(t *testing.T) {
	o := newOperator(t)
	o.sellThroughMarch()
	testkit.Equal(t, "March", o.run("totals", "--from", "2026-03-01", "--to", "2026-03-31", "--csv"),
		`day,scope,currency,approved,approvedAmount,reversed,reversedAmount,net,uncollected,declined
2026-03-01,shop,EUR,3,22.50,1,4.00,18.50,16.00,1
2026-03-31,shop,JPY,1,500,0,0,500,0,0
`)
	wantLines(t, o.run("totals", "--time-zone", "Europe/Berlin"), "2026-03-01 shop EUR 4 23.50 EUR", "2026-04-01 shop JPY 1 500 JPY")
	testkit.Equal(t, "none", o.run("totals", "--scope", "other", "--json"), "[]\n")
}

func TestAnOperatorsReversalAndCollectionAreAuditedAndSafeToRepeat(t *testing.T) {
	o := newOperator(t)
	seeded := o.Seed()
	id := func(key string) string { return seeded[key].ID.String() }
	for range 2 {
		for _, c := range [][3]string{{"reverse", "debited", "REVERSE"}, {"collect", "unrecovered", "COLLECT"}, {"collect", "capture-failed", "COLLECT"}} {
			h := view[operate.History](o, "payments", c[0], id(c[1]), "--reason", "asked")
			testkit.Equal(t, c[1], [3]any{h.Payment.Work, len(h.Actions), h.Actions[0].Action}, [3]any{c[2], 1, c[0]})
		}
	}
	o.refused("took no money", "payments", "reverse", id("declined"), "--reason", "x")
	o.run("work", "close", id("dead-refund"), "--reason", "bank transfer")
	o.refused("closed the refund", "payments", "reverse", id("dead-refund"), "--reason", "x")
	o.refused("only an unrecovered stand-in or a failed capture", "payments", "collect", id("captured"), "--reason", "x")
	o.Exec(`INSERT INTO instance (name, applied, seen_at) VALUES ('old', 0, now() + interval '1 hour')`)
	o.refused("earlier release", "payments", "collect", id("unrecovered"), "--reason", "x")
}

func TestWriteOffsTakeFiltersAndCanBeTriedDry(t *testing.T) {
	o := newOperator(t)
	unpaid := func(moment, account string, amount int64) string {
		return o.sellAt(moment, moment, payment.Sale{Account: account, Amount: amount, Currency: "EUR"}, ledgertest.StandIn, ledgertest.NotFound).ID.String()
	}
	unpaid("2026-03-01T00:00:00Z", "A", 100)
	unpaid("2026-03-02T00:00:00Z", "B", 200)
	april := unpaid("2026-04-01T00:00:00Z", "A", 400)
	open := o.sellAt("2026-03-03T00:00:00Z", "open", payment.Sale{Account: "A", Amount: 800, Currency: "EUR"}, ledgertest.StandIn).ID.String()
	const exposure = `SELECT amount FROM exposure WHERE account = ''`

	wantLines(t, o.run("exposure", "write-off", "--dry-run"), "dryRun true matched 3", "3 7.00 EUR")
	o.refused("--all", "exposure", "write-off", "--reason", "everything")
	o.refused("--reason", "exposure", "write-off", "--account", "A")
	o.refused(open+" is not an unrecovered stand-in", "exposure", "write-off", april, open, "--reason", "x")
	testkit.Equal(t, "exposure", o.Int(exposure), 1500)
	wantLines(t, o.run("exposure", "write-off", "--account", "A", "--to", "2026-03-31", "--reason", "old"), "matched 1", "1 1.00 EUR")
	wantLines(t, o.run("exposure", "write-off", "--all", "--limit", "1", "--reason", "lost"), "matched 2", "1 2.00 EUR")
	testkit.Equal(t, "exposure", o.Int(exposure), 1200)
	testkit.Equal(t, "the trail", o.Text(`SELECT string_agg(why, ' ' ORDER BY id) FROM operator_action WHERE action = 'write-off'`), "old lost")
}

func TestAKeyHasALabelAndTheTimeOfItsLastUse(t *testing.T) {
	o := newOperator(t)
	old := strings.TrimSpace(o.run("keys", "create", "--scope", "shop"))
	o.run("keys", "create", "--scope", "shop", "--label", "Kasse 3, new")
	o.run("keys", "label", "1", "Kasse 3, old")
	o.refused("must not hold a till key", "keys", "label", "1", "was "+old)
	o.refused("one line", "keys", "create", "--scope", "shop", "--label", "a\nb")
	for _, hour := range []int{9, 10} {
		used := time.Date(2030, 1, 1, hour, 0, 0, 0, time.UTC)
		o.Freeze(used)
		_, err := o.Store.Scope(t.Context(), tillkey.Hash(old))
		testkit.Must(t, err)
		for range 2 { // The second has no use to record.
			_, err = o.Store.Sync(t.Context(), "one", 0)
			testkit.Must(t, err)
			o.Advance(time.Minute)
		}
		keys := view[[]postgres.Key](o, "keys", "list")
		testkit.Equal(t, "the keys", [4]any{keys[0].Label, keys[0].LastUsedAt.Equal(used), keys[1].Label, keys[1].LastUsedAt == nil},
			[4]any{"Kasse 3, old", true, "Kasse 3, new", true})
	}
	wantLines(t, o.run("audit"), "label-key 1")
}
