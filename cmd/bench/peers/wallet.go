package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// sale is a till's request, an event's body and a job's arguments.
type sale struct {
	ID       string `json:"paymentId"`
	Account  string `json:"accountNo"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

type wallet struct {
	url    string
	client http.Client
}

func newWallet(url string) *wallet {
	// The default of two idle connections would redial for most calls.
	reuse := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 1000}
	return &wallet{url: url, client: http.Client{Transport: reuse, Timeout: 2 * time.Second}}
}

// post returns the id of the movement that the wallet made.
func (w *wallet) post(path string, body []byte) (string, error) {
	reply, err := w.client.Post(w.url+path, "application/json", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	var moved struct{ DebitID, HoldID string }
	if err != nil || reply.StatusCode >= http.StatusMultipleChoices || json.Unmarshal(text, &moved) != nil {
		return "", fmt.Errorf("POST %s: %s: %s", path, reply.Status, text)
	}
	return moved.DebitID + moved.HoldID, nil
}
