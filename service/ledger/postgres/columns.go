package postgres

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"safeledger/service/payment"
)

// written says which statements take a column's value from the caller.
type written int

const (
	byLedger written = 0 // The SQL works the value out.
	byIntent written = 1
	byChange written = 2
)

// paymentField ties a column of the payment table to its field.
type paymentField struct {
	array[payment.Payment]
	written
	target func(*payment.Payment) any
}

func field[V any](name, sqlType string, by written, place func(*payment.Payment) *V) paymentField {
	return paymentField{
		arrayOf(name, sqlType, func(p *payment.Payment) V { return *place(p) }), by,
		func(p *payment.Payment) any { return place(p) },
	}
}

// paymentFields is the one list of them. Every statement that reads or writes a whole payment is built from it.
var paymentFields = func() []paymentField {
	type (
		row      = payment.Payment
		nullable = zeronull.Timestamptz
	)
	return []paymentField{
		field("id", "uuid", byIntent, func(p *row) *[16]byte { return (*[16]byte)(&p.ID) }),
		field("scope", "text", byIntent, func(p *row) *string { return &p.Scope }),
		field("idem_key", "text", byIntent, func(p *row) *string { return &p.Key }),
		field("account", "text", byIntent, func(p *row) *string { return &p.Account }),
		field("amount", "bigint", byIntent, func(p *row) *int64 { return &p.Amount }),
		field("currency", "text", byIntent, func(p *row) *string { return &p.Currency }),
		field("version", "integer", byLedger, func(p *row) *int32 { return &p.Version }),
		field("state", "text", byIntent|byChange, func(p *row) *string { return (*string)(&p.State) }),
		field("mode", "text", byIntent|byChange, func(p *row) *string { return (*string)(&p.Mode) }),
		field("reason", "text", byIntent|byChange, func(p *row) *string { return (*string)(&p.Reason) }),
		field("queue", "text", byIntent|byChange, func(p *row) *string { return (*string)(&p.Queue) }),
		field("missed_limit", "text", byChange, func(p *row) *string { return (*string)(&p.Limit) }),
		field("wallet_id", "text", byChange, func(p *row) *string { return &p.WalletID }),
		field("credit_id", "text", byChange, func(p *row) *string { return &p.CreditID }),
		field("ended_hold_id", "text", byChange, func(p *row) *string { return &p.EndedHoldID }),
		field("exposure", "text", byChange, func(p *row) *string { return (*string)(&p.Exposure) }),
		field("events", "integer", byChange, func(p *row) *int32 { return &p.Events }),
		field("closures", "integer", byChange, func(p *row) *int32 { return &p.Closures }),
		field("absent", "boolean", byChange, func(p *row) *bool { return &p.Absent }),
		field("drifted", "boolean", byChange, func(p *row) *bool { return &p.Drifted }),
		field("audits", "integer", byChange, func(p *row) *int32 { return &p.Audits }),
		field("was_captured", "boolean", byChange, func(p *row) *bool { return &p.WasCaptured }),
		field("collection_asked", "boolean", byChange, func(p *row) *bool { return &p.CollectionAsked }),
		field("attempts", "integer", byChange, func(p *row) *int32 { return &p.Attempts }),
		field("last_error", "text", byChange, func(p *row) *string { return &p.LastError }),
		field("created_at", "timestamptz", byLedger, func(p *row) *nullable { return (*nullable)(&p.CreatedAt) }),
		field("decided_at", "timestamptz", byLedger, func(p *row) *nullable { return (*nullable)(&p.DecidedAt) }),
		field("changed_at", "timestamptz", byLedger, func(p *row) *nullable { return (*nullable)(&p.ChangedAt) }),
		field("due_at", "timestamptz", byLedger, func(p *row) *nullable { return (*nullable)(&p.DueAt) }),
		field("quiet_at", "timestamptz", byLedger, func(p *row) *nullable { return (*nullable)(&p.QuietAt) }),
		field("hold_expires_at", "timestamptz", byLedger, func(p *row) *nullable { return (*nullable)(&p.HoldExpiresAt) }),
		field("released_at", "timestamptz", byLedger, func(p *row) *nullable { return (*nullable)(&p.ReleasedAt) }),
	}
}()

// paymentColumns selects a whole payment from a table called p.
var paymentColumns = listFields("p.NAME", byLedger)

// listFields writes pattern once for each field that is written in that way, with its column's name for NAME.
func listFields(pattern string, by written) string {
	var list []string
	for _, f := range paymentFields {
		if f.written&by == by {
			list = append(list, strings.ReplaceAll(pattern, "NAME", f.name))
		}
	}
	return strings.Join(list, ", ")
}

// paymentTargets is where paymentColumns go, followed by more.
func paymentTargets(p *payment.Payment, more ...any) []any {
	targets := make([]any, 0, len(paymentFields)+len(more))
	for _, f := range paymentFields {
		targets = append(targets, f.target(p))
	}
	return append(targets, more...)
}

// array is one argument of a statement that takes many rows: one value from each.
// Arrays of built-in types mean the same on every server, while the id of a row type does not.
type array[Row any] struct {
	name, sqlType string
	values        func([]*Row) any
}

func arrayOf[Row, V any](name, sqlType string, value func(*Row) V) array[Row] {
	return array[Row]{name, sqlType, func(rows []*Row) any { return mapSlice(rows, value) }}
}

func mapSlice[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}

// paymentArrays has an array for each field that is written in that way, from rows that hold a payment.
func paymentArrays[Row any](by written, paymentOf func(*Row) *payment.Payment, more ...array[Row]) rowArrays[Row] {
	arrays := rowArrays[Row]{paymentOf: paymentOf, own: more}
	for _, f := range paymentFields {
		if f.written&by != 0 {
			arrays.fields = append(arrays.fields, f.array)
		}
	}
	return arrays
}

// rowArrays is all the arguments of a statement that writes many payments.
type rowArrays[Row any] struct {
	paymentOf func(*Row) *payment.Payment
	fields    []array[payment.Payment]
	own       []array[Row]
}

// table is SQL that reads the arguments as a table called c, with each row's number, from 1, in the column n.
func (a rowArrays[Row]) table() string {
	var parameters, names []string
	add := func(name, sqlType string) {
		parameters, names = append(parameters, fmt.Sprintf("$%d::%s[]", len(names)+1, sqlType)), append(names, name)
	}
	for _, f := range a.fields {
		add(f.name, f.sqlType)
	}
	for _, f := range a.own {
		add(f.name, f.sqlType)
	}
	return "unnest(" + strings.Join(parameters, ", ") + ") WITH ORDINALITY AS c(" + strings.Join(names, ", ") + ", n)"
}

func (a rowArrays[Row]) arguments(rows []*Row) []any {
	payments := mapSlice(rows, a.paymentOf)
	arguments := make([]any, 0, len(a.fields)+len(a.own))
	for _, f := range a.fields {
		arguments = append(arguments, f.values(payments))
	}
	for _, f := range a.own {
		arguments = append(arguments, f.values(rows))
	}
	return arguments
}
