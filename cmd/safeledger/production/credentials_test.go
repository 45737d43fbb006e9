package production

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/service/settings"
)

// login is a token endpoint, and the wallet's check of its tokens.
type login struct {
	mu     sync.Mutex
	secret string
	hangs  bool
	issued int            // Only the latest token is valid.
	debits map[string]int // how often each account's debit reached the wallet
}

func (l *login) locked(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

func (l *login) token(w http.ResponseWriter, r *http.Request) {
	form := r.PostFormValue("grant_type") + " " + r.PostFormValue("scope") + " " + r.PostFormValue("audience") + " " + r.URL.RawQuery
	var hangs bool
	if l.locked(func() { hangs = l.hangs }); hangs {
		<-r.Context().Done()
		return
	}
	l.locked(func() {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); id != "shop" || secret != l.secret || form != "client_credentials debit credit wallet tenant=1" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, secret+r.PostFormValue("client_secret"))
			return
		}
		l.issued++
		fmt.Fprintf(w, `{"access_token":"HUSH-%d","token_type":"Bearer","expires_in":3600}`, l.issued)
	})
}

func (l *login) admits(r *http.Request) (valid bool) {
	l.locked(func() {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/debits") {
			l.debits[r.URL.Path]++
		}
		valid = r.Header.Get("Authorization") == fmt.Sprint("Bearer HUSH-", l.issued)
	})
	return valid
}

func TestAWalletThatWantsOAuth2AndAClientCertificate(t *testing.T) {
	s := newSite(t)
	ca, l := testkit.NewAuthority(t), &login{secret: "HUSH-right", debits: map[string]int{}}
	cert, key := ca.Issue("shop")
	secretFile := testkit.Saved(t, "HUSH-wrong\n")
	flags := map[string]string{
		"wallet-url": ca.Serve(func(w http.ResponseWriter, r *http.Request) {
			if l.admits(r) {
				s.wallet.ServeHTTP(w, r)
			} else {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}),
		"wallet-ca": ca.File, "wallet-cert": testkit.Saved(t, cert), "wallet-key": testkit.Saved(t, key),
		"wallet-token-url": ca.Serve(l.token) + "?tenant=1", "wallet-client-id": "shop", "wallet-scope": "debit credit", "wallet-token-param": "audience=wallet",
	}
	in := s.serve(launch{flags: flags, env: []string{"SAFELEDGER_WALLET_CLIENT_SECRET_FILE=" + secretFile}})
	sell := func() string { return in.decided(s.newSale()) }

	in.awaitLog("invalid_client")
	wantIn(t, sell(), "WALLET_UNAVAILABLE")
	testkit.Equal(t, "the state of a sale that had no token", ask[string](t, s.database, `SELECT state FROM payment`), "DECLINED")
	testkit.Save(t, secretFile, "\uFEFFHUSH-right\r\n")
	in.awaitLog("fetched for the wallet again")
	in.sellAll(1)

	// This command's token revokes the service's.
	wantIn(t, s.run(append([]string{"payments", "show", "--key", "SALE-1", "--wallet-client-secret-file", secretFile}, settings.Args(flags)...)...), "shows debit")
	wantIn(t, sell(), "WALLET_TIMEOUT")
	testkit.Await(t, "an approval under the next token", func() bool { return isApproved(sell()) })
	testkit.Await(t, "the sale that got a 401 to close", func() bool {
		return ask[bool](t, s.database, `SELECT bool_and(state IN ('DECLINED', 'DEBITED', 'REVERSED')) FROM payment`)
	})

	l.locked(func() { l.issued, l.hangs = l.issued+1, true })
	testkit.Await(t, "a sale that is certainly declined while the endpoint hangs", func() bool { return strings.Contains(sell(), "WALLET_UNAVAILABLE") })
	l.locked(func() {
		for path, times := range l.debits {
			testkit.Equal(t, "requests for "+path, times, 1)
		}
	})
	if log := in.log(); strings.Contains(log, "HUSH") || strings.Contains(log, "set nothing") {
		t.Error("the log holds a secret, or calls a variable stray")
	}
}
