package credentials

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/service/resilience"
)

const secret = "hunter2hunter2"

func walletAt(t *testing.T, url, caFile string, headers ...string) Wallet {
	endpoint, err := resilience.ParseEndpoint("--wallet-url", url, headers)
	testkit.Must(t, err)
	return Wallet{Endpoint: endpoint, CAFile: caFile, CAFlag: "--wallet-ca", Permits: 1}
}

// open returns a function that makes one call and returns the reply's body.
func open(t *testing.T, f Flags, w Wallet, log *lines) func() (string, error) {
	transport, err := f.Open(t.Context(), w, log.logger())
	testkit.Must(t, err)
	return func() (string, error) {
		reply, err := Patient{transport}.RoundTrip(w.Request(t.Context(), "", "", nil))
		if err != nil {
			return "", err
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		return string(body), err
	}
}

func TestWhatWouldGoUnusedIsRefused(t *testing.T) {
	saved := func(text string) string { return testkit.Saved(t, text) }
	cert, key := testkit.NewAuthority(t).Issue("client")
	pair := saved(cert + key)
	oauth := func(change func(*Flags)) Flags {
		f := Flags{WalletTokenURL: "https://127.0.0.1/token", WalletClientID: "id", WalletClientSecret: secret}
		change(&f)
		return f
	}
	secure, plain := walletAt(t, "https://127.0.0.1", ""), walletAt(t, "http://127.0.0.1", "")
	for _, c := range []struct {
		cause  string
		flags  Flags
		wallet Wallet
	}{
		{"no certificate would be checked", Flags{}, walletAt(t, "http://127.0.0.1", pair)},
		{"holds no PEM certificate", Flags{}, walletAt(t, "https://127.0.0.1", saved(secret))},
		{"go together", Flags{WalletKey: pair}, secure},
		{"would never see it", Flags{WalletCert: pair, WalletKey: pair}, plain},
		{"--wallet-cert and --wallet-key: tls:", Flags{WalletCert: pair, WalletKey: saved(secret)}, secure},
		{"passphrase", Flags{WalletCert: pair, WalletKey: saved(strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE"))}, secure},
		{"--wallet-scope is given without", Flags{WalletScope: []string{"pay"}}, secure},
		{"--wallet-client-secret is given without", Flags{WalletClientSecret: secret}, secure},
		{"is empty", Flags{WalletTokenFile: saved("\r\n")}, secure},
		{"not UTF-8", Flags{WalletTokenFile: saved("\xff\xfet\x00")}, secure},
		{"over 1 MiB", Flags{WalletTokenFile: saved(strings.Repeat("a", maxFileBytes+1))}, secure},
		{"one token and nothing else", Flags{WalletTokenFile: saved(secret + "\n" + secret)}, secure},
		{"keep one", Flags{WalletTokenFile: saved(secret)}, walletAt(t, "https://me:"+secret+"@127.0.0.1", "")},
		{"keep one", Flags{WalletTokenFile: saved(secret), WalletHeaderFile: saved("authorization: " + secret)}, secure},
		{"keep one", Flags{WalletHeaderFile: saved("X-Key: " + secret)}, walletAt(t, "https://127.0.0.1", "", "x-key: 1")},
		{"'NAME: VALUE'", Flags{WalletHeaderFile: saved(secret)}, secure},
		{"keep one", oauth(func(f *Flags) { f.WalletTokenFile = pair }), secure},
		{"keep one", oauth(func(f *Flags) { f.WalletClientSecretFile = pair }), secure},
		{"several lines", oauth(func(f *Flags) { f.WalletClientSecret, f.WalletClientSecretFile = "", pair }), secure},
		{"needs --wallet-client-id", oauth(func(f *Flags) { f.WalletClientID = "" }), secure},
		{"needs --wallet-client-secret-file", oauth(func(f *Flags) { f.WalletClientSecret = "" }), secure},
		{"holds a user name", oauth(func(f *Flags) { f.WalletTokenURL = "https://id:" + secret + "@127.0.0.1" }), secure},
		{"after #", oauth(func(f *Flags) { f.WalletTokenURL += "#" + secret }), secure},
		{"unencrypted", oauth(func(f *Flags) { f.WalletTokenURL = "http://login.invalid" }), secure},
		{"no certificate would be checked", oauth(func(f *Flags) { f.WalletTokenURL, f.WalletTokenCA = "http://127.0.0.1", pair }), plain},
		{"NAME=VALUE", oauth(func(f *Flags) { f.WalletTokenParam = []string{secret} }), secure},
		{"cannot set client_secret", oauth(func(f *Flags) { f.WalletTokenParam = []string{"client_secret=" + secret} }), secure},
	} {
		_, err := c.flags.Open(t.Context(), c.wallet, new(lines).logger())
		if got := fmt.Sprint(err); !strings.Contains(got, c.cause) || strings.Contains(got, secret) {
			t.Errorf("got %q, want it to say %q and no secret", got, c.cause)
		}
	}
}

func TestFilesAreFollowedOnConnectionsThatAreInUse(t *testing.T) {
	t.Parallel()
	ca := testkit.NewAuthority(t)
	url := ca.Serve(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, r.TLS.PeerCertificates[0].Subject.CommonName, r.Header["Authorization"], r.Header["X-Key"])
	})
	cert, key := ca.Issue("old")
	f := Flags{
		WalletCert: testkit.Saved(t, cert), WalletKey: testkit.Saved(t, key),
		WalletTokenFile: testkit.Saved(t, "\uFEFFone\r\n\r\n"), WalletHeaderFile: testkit.Saved(t, "\uFEFF\r\nx-other: 1\rx-key: a\r\n"),
	}
	call := open(t, f, walletAt(t, url, ca.File), new(lines))
	got, err := call()
	testkit.Must(t, err)
	testkit.Equal(t, "at first", got, "old [Bearer one] [a]\n")
	cert, key = ca.Issue("new")
	for path, text := range map[string]string{f.WalletCert: cert, f.WalletKey: key, f.WalletTokenFile: "bearer two", f.WalletHeaderFile: "X-Key: b"} {
		testkit.Save(t, path, text)
	}
	testkit.Await(t, "the new credentials", func() bool {
		got, err := call()
		testkit.Must(t, err)
		return got == "new [Bearer two] [b]\n"
	})
}

func TestAFailedFetchMeansNotSentAndRepeatsNoSecret(t *testing.T) {
	wallet := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the wallet was called") }))
	defer wallet.Close()
	for _, c := range []struct {
		status      int
		body, cause string
	}{
		{401, `{"error":"invalid_client","error_description":"` + secret + `"}`, "401 Unauthorized: invalid_client"},
		{400, `{"error":"` + secret + `"}`, "400 Bad Request"},
		{502, secret, "502 Bad Gateway"},
		{307, "", "307 Temporary Redirect"},
		{200, secret, "no usable access_token"},
		{200, `{"access_token":"a\n` + secret + `"}`, "no usable access_token"},
		{200, `{"access_token":"` + secret + `","token_type":"DPoP"}`, "not Bearer"},
		{200, `{"access_token":"` + secret + `","expires_in":-1}`, "expired"},
		{0, "", "no reply"},
	} {
		endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", wallet.URL)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		t.Cleanup(endpoint.Close)
		var log lines
		f := Flags{WalletTokenURL: endpoint.URL + "?key=" + secret, WalletClientID: "id", WalletClientSecret: secret}
		_, err := open(t, f, walletAt(t, wallet.URL, ""), &log)()
		if !errors.Is(err, resilience.ErrNotSent) || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), secret) || log.count(secret) > 0 {
			t.Errorf("%d %s: got %v", c.status, c.body, err)
		}
	}
}

func TestACertificateAloneGetsAToken(t *testing.T) {
	ca := testkit.NewAuthority(t)
	url := ca.Serve(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/token" {
			fmt.Fprintf(w, `{"access_token":"%s%s","token_type":"bearer"}`, r.PostFormValue("client_id"), r.Header.Get("X-Key"))
		} else {
			fmt.Fprint(w, r.Header.Get("Authorization"))
		}
	})
	cert, key := ca.Issue("client")
	f := Flags{WalletCert: testkit.Saved(t, cert), WalletKey: testkit.Saved(t, key), WalletTokenURL: url + "/token", WalletClientID: "id"}
	got, err := open(t, f, walletAt(t, url, ca.File, "X-Key: only-for-the-wallet"), new(lines))()
	testkit.Must(t, err)
	testkit.Equal(t, "the wallet saw", got, "Bearer id")
}

func TestAWalletThatRefusesTheCertificateWasSentNothing(t *testing.T) {
	ca := testkit.NewAuthority(t)
	url := ca.Serve(func(http.ResponseWriter, *http.Request) { t.Error("the wallet was called") })
	cert, key := testkit.NewAuthority(t).Issue("stranger")
	for _, f := range []Flags{{}, {WalletCert: testkit.Saved(t, cert), WalletKey: testkit.Saved(t, key)}} {
		call := open(t, f, walletAt(t, url, ca.File), new(lines))
		// A reset can overtake the alert, and that call is rightly in doubt.
		testkit.Await(t, "a call that was certainly not sent", func() bool { _, err := call(); return errors.Is(err, resilience.ErrNotSent) })
	}
}
