package walletsim

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"strconv"
	"time"

	"github.com/bojanz/currency"

	"safeledger/invariants/history"
)

// statementTypes names the operations that change a balance, as a statement does.
var statementTypes = map[string]string{
	history.OpDebit: "debit", history.OpLegacy: "debit", history.OpCapture: "capture", history.OpCredit: "credit", history.OpTopUp: "credit",
}

// StatementHandler serves every movement so far as a CSV statement, with amounts in major units.
func StatementHandler(c Control) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		origin := time.Now()
		books, err := c.Books(r.Context(), origin)
		if err != nil {
			http.Error(rw, err.Error(), http.StatusBadGateway)
			return
		}
		rw.Header().Set("Content-Type", "text/csv; charset=utf-8")
		_, _ = rw.Write(Statement(books, origin)) // Writing fails only if the caller has gone.
	}
}

// Statement is the movements of books whose times count from origin.
func Statement(books history.Wallet, origin time.Time) []byte {
	var text bytes.Buffer
	out := csv.NewWriter(&text)
	_ = out.Write([]string{"time", "account", "type", "reference", "amount", "currency"}) // A buffer takes everything.
	for _, e := range books.Journal {
		if kind, moves := statementTypes[e.Op]; moves && e.Result == history.Applied {
			at := origin.Add(e.At).UTC().Format("2006-01-02T15:04:05.000Z")
			_ = out.Write([]string{at, e.Account, kind, e.Reference, majorUnits(e.Amount, e.Currency), e.Currency})
		}
	}
	out.Flush()
	return text.Bytes()
}

// majorUnits takes a currency that it does not know to have no minor unit.
func majorUnits(minor int64, code string) string {
	amount, err := currency.NewAmountFromInt64(minor, code)
	if err != nil {
		return strconv.FormatInt(minor, 10)
	}
	return amount.Number()
}
