package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// sale is one payment. The same JSON serves as a till's request, an event's body and a River
// job's arguments.
type sale struct {
	ID       string `json:"paymentId"`
	Account  string `json:"accountNo"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

const (
	walletTimeout = 2 * time.Second
	// With the default of two idle connections, most calls would have to open a new one.
	walletIdleConnections = 1000
)

// walletClient calls the wallet's API.
type walletClient struct {
	url    string
	client http.Client
}

func newWalletClient(url string) *walletClient {
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: walletIdleConnections}
	return &walletClient{url: url, client: http.Client{Transport: transport, Timeout: walletTimeout}}
}

// post sends a debit or a capture, and returns the id of the debit or the hold.
func (w *walletClient) post(path string, body []byte) (string, error) {
	reply, err := w.client.Post(w.url+path, "application/json", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	var ids struct{ DebitID, HoldID string } // A reply has only one of the two.
	if err != nil || reply.StatusCode >= http.StatusMultipleChoices || json.Unmarshal(text, &ids) != nil {
		return "", fmt.Errorf("POST %s: %s: %s", path, reply.Status, text)
	}
	return ids.DebitID + ids.HoldID, nil
}
