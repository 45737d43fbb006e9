// Package credentials proves to the wallet who is calling: with a client
// certificate, an OAuth2 token, or a token or headers from a file. It reads
// each file again when it changes. The service and the harness both use it.
package credentials

import (
	"errors"
	"fmt"
	"net/http"

	"safeledger/service/resilience"
)

// Flags are the wallet's credentials. A command embeds them.
type Flags struct {
	WalletCert       string `name:"wallet-cert" placeholder:"FILE" help:"PEM client certificate chain to show to the wallet and to its token endpoint."`
	WalletKey        string `name:"wallet-key" placeholder:"FILE" help:"PEM private key of that certificate."`
	WalletHeaderFile string `name:"wallet-header-file" placeholder:"FILE" help:"File of headers to send to the wallet, one 'NAME: VALUE' a line."`
	WalletTokenFile  string `name:"wallet-token-file" placeholder:"FILE" help:"File of a bearer token that something else keeps fresh."`

	WalletTokenURL         string   `name:"wallet-token-url" placeholder:"URL" help:"OAuth2 token endpoint, for the client credentials grant."`
	WalletClientID         string   `name:"wallet-client-id" placeholder:"ID" help:"OAuth2 client id."`
	WalletClientSecret     string   `name:"wallet-client-secret" placeholder:"SECRET" help:"OAuth2 client secret. Give it in the environment."`
	WalletClientSecretFile string   `name:"wallet-client-secret-file" placeholder:"FILE" help:"File of the OAuth2 client secret."`
	WalletScope            []string `name:"wallet-scope" sep:"none" placeholder:"SCOPE" help:"OAuth2 scope to ask for. Repeatable."`
	WalletTokenParam       []string `name:"wallet-token-param" sep:"none" placeholder:"NAME=VALUE" help:"Further field of the token request, such as audience=wallet. Repeatable."`
	WalletTokenCA          string   `name:"wallet-token-ca" placeholder:"FILE" help:"PEM file of the only CAs to trust for the token endpoint. None: the system's and the wallet's."`
}

// Wallet is whom the credentials are for.
type Wallet struct {
	resilience.Endpoint
	CAFile  string // If it is set, only the authorities in it are trusted.
	CAFlag  string // the flag that gave CAFile
	Permits int    // how many calls may be made at once
}

// tokenRequestFlag names a flag that is set and means nothing without a token endpoint.
func (f Flags) tokenRequestFlag() string {
	switch {
	case f.WalletClientID != "":
		return "--wallet-client-id"
	case f.WalletClientSecret != "":
		return "--wallet-client-secret"
	case f.WalletClientSecretFile != "":
		return "--wallet-client-secret-file"
	case len(f.WalletScope) > 0:
		return "--wallet-scope"
	case len(f.WalletTokenParam) > 0:
		return "--wallet-token-param"
	case f.WalletTokenCA != "":
		return "--wallet-token-ca"
	}
	return ""
}

// check refuses a flag that would go unused, or that contradicts another.
func (f Flags) check(w Wallet) error {
	secure, oauth := w.URL.Scheme == "https", f.WalletTokenURL != ""
	switch {
	case w.CAFile != "" && !secure:
		return fmt.Errorf("%s is given, but --wallet-url does not start with https://, so no certificate would be checked", w.CAFlag)
	case (f.WalletCert == "") != (f.WalletKey == ""):
		return errors.New("--wallet-cert and --wallet-key go together; if one file holds both, give it twice")
	case f.WalletCert != "" && !secure:
		return errors.New("--wallet-cert is given, but --wallet-url does not start with https://, so the wallet would never see it")
	case oauth && f.WalletTokenFile != "":
		return errors.New("--wallet-token-url and --wallet-token-file are both given; keep one")
	case !oauth && f.tokenRequestFlag() != "":
		return fmt.Errorf("%s is given without --wallet-token-url", f.tokenRequestFlag())
	case oauth && f.WalletClientID == "":
		return errors.New("--wallet-token-url needs --wallet-client-id")
	case f.WalletClientSecret != "" && f.WalletClientSecretFile != "":
		return errors.New("--wallet-client-secret and --wallet-client-secret-file are both given; keep one")
	case oauth && f.WalletClientSecret+f.WalletClientSecretFile+f.WalletCert == "":
		return errors.New("--wallet-token-url needs --wallet-client-secret-file, --wallet-client-secret or --wallet-cert")
	}
	return f.checkAuthorization(w.Header)
}

func (f Flags) checkAuthorization(header http.Header) error {
	if f.WalletTokenURL+f.WalletTokenFile != "" && header["Authorization"] != nil {
		return errors.New("a token is given for the wallet, and so is an Authorization header or a user name in its URL; keep one")
	}
	return nil
}
