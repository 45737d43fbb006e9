package sim

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"safeledger/chaos"
	"safeledger/service/settings"
)

// fussyWallet is one way to write the wallet's address, and what every request must then carry.
type fussyWallet struct {
	url     string
	headers []string

	base, tenant, authorization, host, userAgent string
}

// fussyWallets are used in scenarios with quirks. Each also needs the header X-Tenant twice.
var fussyWallets = []fussyWallet{
	{
		url: "http://user:password@wallet/base/?tenant=7", headers: []string{"X-Tenant: 1", "X-Tenant: 2"},
		base: "/base", tenant: "7", authorization: "Basic dXNlcjpwYXNzd29yZA==", userAgent: "safeledger",
	},
	{
		url: " https://wallet:8443/a%2Fb\n", headers: []string{"\n x-tenant :1\r\n\r\nX-TENANT: 2 \nauthorization: Bearer a:b\n", "user-agent: shop/1", "Host: books.example"},
		base: "/a/b", authorization: "Bearer a:b", host: "books.example", userAgent: "shop/1",
	},
}

func (w *world) fussyWallet() *fussyWallet {
	return &fussyWallets[w.Scenario.Seed/2%uint64(len(fussyWallets))]
}

// wiring is where an instance finds the wallet and its neighbours.
func (w *world) wiring(instance int) settings.Wiring {
	wiring := settings.Wiring{WalletURL: "http://wallet", Instance: strconv.Itoa(instance), OutboxSecret: chaos.SecretOf(w.Scenario)}
	if w.Scenario.Tills.Quirks {
		wiring.WalletURL, wiring.WalletHeader = w.fussyWallet().url, w.fussyWallet().headers
	}
	for name, url := range map[string]*string{"fraud": &wiring.FraudURL, "notify": &wiring.NotifyURL, "sink": &wiring.OutboxURL} {
		if w.Scenario.Uses(name) {
			*url = "http://neighbours/" + name
		}
	}
	return wiring
}

// admit takes the base off a request's path, as the wallet's gateway would, and says what the request lacks, if anything.
func (f *fussyWallet) admit(r *http.Request) (flaw string) {
	sentPath := r.URL.EscapedPath()
	var underBase bool
	r.URL.Path, underBase = strings.CutPrefix(r.URL.Path, f.base)
	got := fmt.Sprint(r.URL.Query()["tenant"], r.Header["Authorization"], r.Host, r.Header["User-Agent"], r.Header["X-Tenant"])
	want := fmt.Sprint(strings.Fields(f.tenant), []string{f.authorization}, f.host, []string{f.userAgent}, []string{"1", "2"})
	if !underBase || got != want || r.URL.User != nil || strings.Contains(f.url, "%2F") != strings.Contains(sentPath, "%2F") ||
		strings.HasPrefix(r.URL.RawQuery, "&") || strings.HasSuffix(r.URL.RawQuery, "&") {
		return "lacks a part of --wallet-url or --wallet-header"
	}
	return ""
}
