package sandbox

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"safeledger/walletsim"
)

// Account is an account number, and what paying from it in euros gives.
type Account struct {
	No string
	// Outcome is APPROVED or a decline reason.
	Outcome string
	Note    string

	wallet walletsim.Account // without a currency: unknown to the wallet
	fault  string            // that strikes the first debit of each payment
	fraud  int               // the fraud check's answer: 403 to refuse, another status to fail
}

const standIn = "stand-in"

var funded = walletsim.Account{Currency: "EUR", Balance: 100_000_000_000}

// Accounts lists the sandbox's accounts.
func Accounts() []Account {
	return []Account{
		{No: "approved", Outcome: "APPROVED", wallet: funded},
		{No: "lost-reply", Outcome: "APPROVED", Note: "slowly: the wallet's reply is lost", wallet: funded, fault: walletsim.LoseReply},
		{No: standIn, Outcome: "APPROVED", Note: "with standIn, up to an amount of 5000", wallet: funded, fault: walletsim.Unavailable},
		{No: "empty", Outcome: "INSUFFICIENT_FUNDS", wallet: walletsim.Account{Currency: "EUR"}},
		{No: "blocked", Outcome: "ACCOUNT_BLOCKED", wallet: walletsim.Account{Currency: "EUR", Blocked: true}},
		{No: "unknown", Outcome: "ACCOUNT_NOT_FOUND"},
		{No: "dollars", Outcome: "CURRENCY_MISMATCH", Note: "approved in USD", wallet: walletsim.Account{Currency: "USD", Balance: funded.Balance}},
		{No: "fraud", Outcome: "FRAUD_REJECTED", wallet: funded, fraud: http.StatusForbidden},
		{No: "fraud-down", Outcome: "FRAUD_UNAVAILABLE", Note: "retryable", wallet: funded, fraud: http.StatusServiceUnavailable},
		{No: "wallet-down", Outcome: "WALLET_UNAVAILABLE", Note: "retryable", wallet: funded, fault: walletsim.Unavailable},
		{No: "timeout", Outcome: "WALLET_TIMEOUT", Note: "retryable", wallet: funded, fault: walletsim.LoseRequest},
	}
}

// stage plays the wallet and the fraud check, each as the account in a request asks.
type stage struct {
	http.ServeMux
	wallet   *walletsim.Wallet
	accounts map[string]Account
	seen     sync.Map // references of debits, and standIn once it is known
}

func newStage() (s *stage, err error) {
	s = &stage{accounts: map[string]Account{}}
	config := walletsim.Defaults()
	config.Accounts = nil
	for _, a := range Accounts() {
		s.accounts[a.No] = a
		if a.wallet.No = a.No; a.wallet.Currency != "" {
			config.Accounts = append(config.Accounts, a.wallet)
		}
	}
	if s.wallet, err = walletsim.New(config); err != nil {
		return nil, err
	}
	s.Handle("/", s.wallet)
	s.HandleFunc("POST /v1/accounts/{account}/debits", s.debit)
	s.HandleFunc("POST /fraud", s.checkFraud)
	return s, nil
}

func (s *stage) debit(w http.ResponseWriter, r *http.Request) {
	if a := s.accounts[r.PathValue("account")]; a.fault != "" {
		var debit struct{ Reference string }
		peek(r, &debit)
		_, again := s.seen.LoadOrStore(debit.Reference, true)
		// Stand-in is only for an account that the wallet has approved before.
		_, known := s.seen.LoadOrStore(a.No, true)
		if !again && (known || a.No != standIn) {
			r = r.WithContext(walletsim.WithFault(r.Context(), walletsim.Fault{Kind: a.fault}))
		}
	}
	s.wallet.ServeHTTP(w, r)
}

func (s *stage) checkFraud(w http.ResponseWriter, r *http.Request) {
	var payment struct{ AccountNo string }
	peek(r, &payment)
	status := s.accounts[payment.AccountNo].fraud
	if status == http.StatusServiceUnavailable {
		w.WriteHeader(status)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]bool{"allow": status == 0})
}

// peek reads a JSON body and puts it back. A bad one is for the next reader to refuse.
func peek(r *http.Request, into any) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20))
	_ = json.Unmarshal(body, into)
	r.Body = io.NopCloser(bytes.NewReader(body))
}
