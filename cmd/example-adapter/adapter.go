package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/bojanz/currency"
)

// object is the body of a reply of the wallet API.
type object = map[string]any

// refusals are the ledger's results that certainly moved nothing. No other becomes a refusal.
var refusals = map[string]struct {
	status int
	code   string
}{
	"NO_FUNDS":       {http.StatusConflict, "INSUFFICIENT_FUNDS"},
	"ID_CONFLICT":    {http.StatusUnprocessableEntity, "REFERENCE_REUSED"},
	"WRONG_CURRENCY": {http.StatusUnprocessableEntity, "CURRENCY_MISMATCH"},
	"NO_ACCOUNT":     {http.StatusNotFound, "ACCOUNT_NOT_FOUND"},
	"FROZEN":         {http.StatusLocked, "ACCOUNT_BLOCKED"},
}

// newAdapter keeps no state. The ledger alone knows which references have posted.
func newAdapter(ledgerURL string) http.Handler {
	l, mux := ledger(ledgerURL), http.NewServeMux()
	mux.Handle("POST /v1/accounts/{no}/debits", l.post("OUT", "debitId"))
	mux.Handle("POST /v1/accounts/{no}/credits", l.post("IN", "creditId"))
	mux.Handle("GET /v1/accounts/{no}/debits", handler(l.findDebit))
	mux.Handle("GET /v1/accounts/{no}", handler(l.readAccount))
	return http.MaxBytesHandler(mux, maxBodyBytes)
}

type handler func(*http.Request) (status int, body object, err error)

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body, err := h(r)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		// No connection was made, so nothing was sent. This is the only safe UNAVAILABLE.
		status, body = http.StatusServiceUnavailable, object{"code": "UNAVAILABLE"}
	} else if err != nil {
		// The ledger may have acted. A 502 without a code makes the service find out.
		log.Println(r.Pattern, err)
		status, body = http.StatusBadGateway, object{}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A caller that has left will look the reference up.
}

func (l ledger) post(direction, idField string) handler {
	return func(r *http.Request) (int, object, error) {
		var m struct {
			Reference, Currency string
			Amount              int64
		}
		err := json.NewDecoder(r.Body).Decode(&m)
		amount, badCurrency := currency.NewAmountFromInt64(m.Amount, m.Currency)
		if err != nil || badCurrency != nil || m.Amount < 1 || m.Reference == "" {
			return http.StatusBadRequest, object{"code": "INVALID_REQUEST"}, nil
		}
		a, err := l.call(r.Context(), "/transfer",
			transfer{Account: r.PathValue("no"), ExternalID: m.Reference, Direction: direction, Value: amount.Number(), Currency: m.Currency})
		switch {
		case err != nil:
			return 0, nil, err
		case a.Result == "OK":
			body, err := movement(a.Transfer, idField)
			return http.StatusCreated, body, err
		case a.Result == "SEEN_BEFORE":
			return http.StatusConflict, object{"code": "DUPLICATE_REFERENCE", idField: a.Transfer.ID}, nil
		}
		return refusal(a)
	}
}

func (l ledger) findDebit(r *http.Request) (int, object, error) {
	a, err := l.call(r.Context(), "/find", transfer{Account: r.PathValue("no"), ExternalID: r.URL.Query().Get("reference"), Direction: "OUT"})
	switch {
	case err != nil:
		return 0, nil, err
	case a.Result == "NO_TRANSFER" || a.Result == "NO_ACCOUNT": // Only the ledger's own word is "not found".
		return http.StatusOK, object{"items": []object{}}, nil
	case a.Result != "OK":
		return 0, nil, fmt.Errorf("a lookup got the result %q", a.Result)
	}
	debit, err := movement(a.Transfer, "debitId")
	return http.StatusOK, object{"items": []object{debit}}, err
}

func (l ledger) readAccount(r *http.Request) (int, object, error) {
	a, err := l.call(r.Context(), "/balance", transfer{Account: r.PathValue("no")})
	if err != nil {
		return 0, nil, err
	} else if a.Result != "OK" {
		return refusal(a)
	}
	balance, err := minorUnits(a.Balance, a.Currency)
	return http.StatusOK, object{"balance": balance, "available": balance, "currency": a.Currency}, err
}

// movement describes what the ledger has booked, and never merely echoes what was asked.
func movement(t transfer, idField string) (object, error) {
	amount, err := minorUnits(t.Value, t.Currency)
	return object{idField: t.ID, "reference": t.ExternalID, "amount": amount, "currency": t.Currency}, err
}

func refusal(a answer) (int, object, error) {
	if r, known := refusals[a.Result]; known {
		return r.status, object{"code": r.code}, nil
	}
	return 0, nil, fmt.Errorf("the ledger's result %q is unknown", a.Result)
}
