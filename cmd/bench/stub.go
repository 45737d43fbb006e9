package main

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"
)

// amountJSON is the amount and currency of every sale in every trial.
const amountJSON = `"amount":1250,"currency":"EUR"`

// The prefix of a URL chooses how the stub behaves.
const (
	fastWallet = "/prompt"
	slowWallet = "/slow"
	farWallet  = "/far"
	downWallet = "/down"
	sink       = "/sink"

	slowWalletLatency = 50 * time.Millisecond
	farWalletLatency  = 20 * time.Millisecond
)

// serveStub is a wallet that keeps no books and agrees to everything, and a sink
// that keeps nothing, so that the cores go to what is being measured.
func serveStub(addr string) error {
	debit := func(reference string) string {
		return `{"debitId":"D` + reference + `","reference":"` + reference + `",` + amountJSON + `}`
	}
	hold := func(reference, status string) string {
		return `{"holdId":"H` + reference + `","reference":"` + reference + `",` + amountJSON + `,"status":"` + status + `","expiresAt":"2100-01-01T00:00:00Z"}`
	}
	mux := http.NewServeMux()
	answer := func(pattern string, status int, body func(*http.Request) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			text := body(r)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, text)
		})
	}
	answer("POST "+fastWallet+"/v1/accounts/{no}/debits", http.StatusCreated, func(r *http.Request) string { return debit(reference(r)) })
	answer("GET "+fastWallet+"/v1/accounts/{no}/debits", http.StatusOK, func(r *http.Request) string {
		return `{"items":[` + debit(r.FormValue("reference")) + `]}`
	})
	answer("POST "+fastWallet+"/v1/accounts/{no}/credits", http.StatusCreated, func(r *http.Request) string {
		return strings.Replace(debit(reference(r)), "debitId", "creditId", 1)
	})
	answer("POST "+fastWallet+"/v2/accounts/{no}/holds", http.StatusCreated, func(r *http.Request) string { return hold(reference(r), "HELD") })
	answer("POST "+fastWallet+"/v2/holds/{id}/capture", http.StatusOK, func(r *http.Request) string { return hold(r.PathValue("id")[1:], "CAPTURED") })
	for wallet, latency := range map[string]time.Duration{slowWallet: slowWalletLatency, farWallet: farWalletLatency} {
		answer("POST "+wallet+"/v1/accounts/{no}/debits", http.StatusCreated, func(r *http.Request) string {
			time.Sleep(latency)
			return debit(reference(r))
		})
	}
	answer(downWallet+"/", http.StatusServiceUnavailable, func(*http.Request) string { return `{"code":"UNAVAILABLE"}` })
	answer(sink, http.StatusOK, func(*http.Request) string { return "" })
	return http.ListenAndServe(addr, mux)
}

// reference is empty for a bad request, whose sender then refuses the reply.
func reference(r *http.Request) string {
	var movement struct{ Reference string }
	_ = json.NewDecoder(r.Body).Decode(&movement)
	return movement.Reference
}
