package sandbox

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"safeledger/walletsim"
)

// stubs serves the wallet and the fraud check. The account in a request decides how each behaves.
type stubs struct {
	http.ServeMux
	wallet   *walletsim.Wallet
	accounts map[string]Account
	seen     sync.Map // the references of the debits so far, and the accounts that they were on
}

func newStubs() (s *stubs, err error) {
	s = &stubs{accounts: map[string]Account{}}
	config := walletsim.Defaults()
	config.Accounts = nil
	for _, a := range Accounts() {
		s.accounts[a.No] = a
		a.wallet.No = a.No
		if a.wallet.Currency != "" {
			config.Accounts = append(config.Accounts, a.wallet)
		}
	}
	if s.wallet, err = walletsim.New(config); err != nil {
		return nil, err
	}
	s.Handle("/", s.wallet)
	s.HandleFunc("POST /v1/accounts/{account}/debits", s.debit)
	s.Handle("GET /statement", walletsim.StatementHandler(s.wallet))
	s.HandleFunc("POST /fraud", s.checkFraud)
	return s, nil
}

func (s *stubs) debit(w http.ResponseWriter, r *http.Request) {
	if a := s.accounts[r.PathValue("account")]; a.fault != "" {
		var debit struct{ Reference string }
		peek(r, &debit)
		_, repeated := s.seen.LoadOrStore(debit.Reference, true)
		// Stand-in is only for an account that the wallet has approved before.
		_, known := s.seen.LoadOrStore(a.No, true)
		if !repeated && (known || a.No != standInAccount) {
			r = r.WithContext(walletsim.WithFault(r.Context(), walletsim.Fault{Kind: a.fault}))
		}
	}
	s.wallet.ServeHTTP(w, r)
}

func (s *stubs) checkFraud(w http.ResponseWriter, r *http.Request) {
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
