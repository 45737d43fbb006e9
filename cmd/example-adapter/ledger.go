package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/bojanz/currency"
)

const (
	ledgerTimeout = 5 * time.Second
	maxBodyBytes  = 64 << 10
)

// transfer is the ledger's debit or credit. Its value is in major units, such as "12.50".
type transfer struct {
	ID         string `json:"id,omitzero"`
	Account    string `json:"account"`
	ExternalID string `json:"externalId"`
	Direction  string `json:"direction"` // OUT or IN
	Value      string `json:"value,omitzero"`
	Currency   string `json:"currency,omitzero"`
}

// answer is the body of each of the ledger's replies, which all have status 200.
type answer struct {
	Result   string   `json:"result"`
	Transfer transfer `json:"transfer"`
	Balance  string   `json:"balance"`
	Currency string   `json:"currency"`
}

// ledger is the base URL of the system that holds the money.
type ledger string

// call sends one request, once. It uses no http.Client, which would follow a redirect.
func (l ledger) call(ctx context.Context, path string, t transfer) (a answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, ledgerTimeout)
	defer cancel()
	body, _ := json.Marshal(t) // Strings always encode.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(l)+path, bytes.NewReader(body))
	if err != nil {
		return a, err
	}
	request.GetBody = nil // Otherwise net/http may send it again by itself.
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return a, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return a, fmt.Errorf("the ledger answered %s", reply.Status)
	}
	err = json.NewDecoder(io.LimitReader(reply.Body, maxBodyBytes)).Decode(&a)
	return a, err
}

// minorUnits converts exactly, or fails. A float would lose a cent from some amounts.
func minorUnits(value, code string) (int64, error) {
	amount, err := currency.NewAmount(value, code)
	if err != nil {
		return 0, err
	}
	if !amount.Equal(amount.Round()) {
		return 0, fmt.Errorf("%s is not a whole number of minor units", amount)
	}
	return amount.Int64()
}
