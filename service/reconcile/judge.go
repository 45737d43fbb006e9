package reconcile

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger/postgres"
	"safeledger/service/operate"
	"safeledger/service/payment"
	"safeledger/service/statement"
)

// judge compares one payment at a time with its rows. It is given both in the order of their ids.
type judge struct {
	Request
	report *tally

	id           uuid.UUID
	known        bool // The ledger has a payment with that id.
	payment      payment.Payment
	take, refund leg
}

// leg is what a payment takes, or what it returns.
type leg struct {
	expected
	isRefund bool
	seen     bool
	first    statement.Row
}

// open starts on an id. p is nil if the ledger has no such payment.
func (j *judge) open(id uuid.UUID, p *postgres.Booked) {
	j.close()
	j.id, j.known, j.payment, j.take, j.refund = id, p != nil, payment.Payment{}, leg{}, leg{isRefund: true}
	if j.known {
		j.payment = p.Payment
		j.take.expected, j.refund.expected = expect(p)
	}
}

func (j *judge) add(row *statement.Row) {
	if row.ID != j.id {
		j.open(row.ID, nil)
	}
	l := &j.take
	if row.Refund {
		l = &j.refund
	}
	switch {
	case !j.known && !statement.CouldBeOurs(row.ID):
		j.report.OtherSystems++
	case !l.seen:
		l.seen, l.first = true, *row
	case j.covers(row):
		j.differ(Double, row, fmt.Sprintf("line %d has the same reference", l.first.Line))
	default:
		j.report.OutsidePeriod++
	}
}

func (j *judge) close() {
	if j.take.certainty == bothOrNeither {
		j.take.certainty, j.refund.certainty = j.judgePair()
	}
	for _, l := range [...]*leg{&j.take, &j.refund} {
		switch {
		case !l.seen:
			j.judgeAbsence(l)
		case !j.covers(&l.first):
			j.report.OutsidePeriod++
		case j.known:
			j.judgeRow(l)
		case j.take.seen && j.refund.seen:
			j.differ(NoPayment, &l.first, "the statement has both its debit and its refund; `safeledger reconcile refund` books them, and pays nothing more")
		case l.isRefund:
			j.differ(NoPayment, &l.first, "a refund whose debit is not on this statement")
		default:
			j.differ(NoPayment, &l.first, "`safeledger reconcile refund` returns it")
		}
	}
}

// judgePair decides what a payment has moved when the ledger knows only that it has kept nothing.
// One half alone is in order only if the other may be on a neighbouring statement.
func (j *judge) judgePair() (take, refund certainty) {
	switch {
	case j.take.seen && j.refund.seen:
		return made, made
	case j.take.seen && j.endsAfterPeriod(&j.refund):
		return underWay, notMade
	case j.refund.seen && j.startsBeforePeriod(&j.take) && !j.endsBeforePeriod(&j.refund):
		return notMade, underWay
	}
	return notMade, notMade
}

// judgeRow compares a row of the period with its payment.
func (j *judge) judgeRow(l *leg) {
	row, p := &l.first, &j.payment
	var wrong []string
	if row.Amount != p.Amount || row.Currency != p.Currency {
		wrong = append(wrong, "the payment is for "+moneyOf(p.Sale).String())
	}
	if !sameAccount(row.Account, p.Account) {
		wrong = append(wrong, "the payment's account is "+p.Account)
	}
	if row.Type != l.kind {
		wrong = append(wrong, "the reference is that of a "+string(l.kind))
	}
	switch {
	case l.certainty == notMade && l.isRefund && len(wrong) == 0 && (p.State == payment.Debited || p.State == payment.Captured):
		wrong = append(wrong, "the payment is not reversed; `safeledger payments reverse` books this refund, and pays nothing more")
	case l.certainty == notMade && l.isRefund:
		wrong = append(wrong, "the ledger has no such refund")
	case l.certainty == notMade:
		wrong = append(wrong, "the ledger has it that no money moved")
	case l.certainty == made && j.endsBeforePeriod(l):
		wrong = append(wrong, "the ledger has it as made by "+l.latest.UTC().Format(time.RFC3339)+", so an earlier statement may have it too")
	}
	switch {
	case len(wrong) > 0:
		j.differ(Mismatch, row, strings.Join(wrong, "; "))
	case l.certainty == underWay:
		j.report.count(InFlight, row.Sale)
	default:
		j.report.count(Matched, row.Sale)
	}
}

// judgeAbsence finds a movement missing only if the ledger is sure that it was made within the period.
func (j *judge) judgeAbsence(l *leg) {
	switch {
	case l.certainty == notMade:
	case l.certainty == underWay:
		if j.payment.Queue != payment.NoQueue && l.earliest.Before(j.Period.To) {
			j.report.count(InFlight, j.payment.Sale)
		}
	case j.endsBeforePeriod(l) || !l.earliest.Add(-j.Skew).Before(j.Period.To):
	case j.startsBeforePeriod(l) || j.endsAfterPeriod(l):
		j.report.count(InFlight, j.payment.Sale)
	default:
		j.differ(NoMovement, &statement.Row{ID: j.id, Refund: l.isRefund, Type: l.kind, Sale: j.payment.Sale, At: l.latest}, "the statement lacks it")
	}
}

func (j *judge) startsBeforePeriod(l *leg) bool { return l.earliest.Add(-j.Skew).Before(j.Period.From) }
func (j *judge) endsBeforePeriod(l *leg) bool   { return l.latest.Add(j.Skew).Before(j.Period.From) }
func (j *judge) endsAfterPeriod(l *leg) bool    { return !l.latest.Add(j.Skew).Before(j.Period.To) }

func (j *judge) differ(kind Kind, row *statement.Row, detail string) {
	j.report.count(kind, row.Sale)
	j.report.Differences++
	j.Found(Difference{
		Kind: kind, Reference: row.Reference(), Type: row.Type, Account: row.Account, Amount: moneyOf(row.Sale),
		Time: row.At, Line: row.Line, State: j.payment.State, Detail: detail,
	}, row)
}

func moneyOf(s payment.Sale) operate.Money {
	return operate.Money{Minor: s.Amount, Currency: s.Currency}
}

// sameAccount allows for what a spreadsheet does to an account: another letter case, and no leading zeros.
func sameAccount(onStatement, inLedger string) bool {
	return strings.EqualFold(onStatement, inLedger) || onStatement == strings.TrimLeft(inLedger, "0")
}
