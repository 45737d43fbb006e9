package credentials

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"safeledger/service/resilience"
)

// ownFields are the fields of a token request that other flags give.
var ownFields = []string{"grant_type", "client_id", "client_secret", "scope"}

// standardErrors are the error codes of OAuth2. Nothing else of a refusal is repeated, since it may echo the secret.
var standardErrors = []string{
	"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope",
	"invalid_target", "access_denied", "server_error", "temporarily_unavailable",
}

// tokenEndpoint asks an OAuth2 server for tokens, one at a time.
type tokenEndpoint struct {
	config clientcredentials.Config
	secret func() string
	client *http.Client
}

func (f Flags) tokenEndpoint(ctx context.Context, w Wallet, log *slog.Logger) (*tokenEndpoint, error) {
	at, err := resilience.ParseEndpoint("--wallet-token-url", f.WalletTokenURL, nil)
	if err != nil {
		return nil, err
	}
	plain, host := at.URL.Scheme != "https", at.URL.Hostname()
	switch {
	case at.Header["Authorization"] != nil:
		return nil, errors.New("--wallet-token-url holds a user name; give it with --wallet-client-id")
	case plain && f.WalletTokenCA != "":
		return nil, errors.New("--wallet-token-ca is given, but --wallet-token-url does not start with https://, so no certificate would be checked")
	case plain && f.WalletClientSecret+f.WalletClientSecretFile == "":
		return nil, errors.New("--wallet-token-url does not start with https://, so it would never see --wallet-cert, and no secret is given")
	case plain && w.URL.Scheme == "https" && host != "localhost" && !net.ParseIP(host).IsLoopback():
		return nil, errors.New("--wallet-token-url must start with https://, as --wallet-url does, or the secret would cross the network unencrypted")
	}
	e := &tokenEndpoint{config: clientcredentials.Config{
		TokenURL: at.URL.String(), ClientID: f.WalletClientID, Scopes: strings.Fields(strings.Join(f.WalletScope, " ")),
	}}
	if e.config.EndpointParams, err = parseFields(f.WalletTokenParam); err != nil {
		return nil, err
	}
	if e.secret, err = f.clientSecret(ctx, log); err != nil {
		return nil, err
	}
	if e.secret() == "" {
		e.config.AuthStyle = oauth2.AuthStyleInParams // The certificate is the proof, and the id goes in the form (RFC 8705).
	}
	ca := file{"--wallet-token-ca", f.WalletTokenCA}
	if ca.path == "" {
		ca = file{w.CAFlag, w.CAFile}
	}
	secure, err := f.clientTLS(ctx, log, ca, f.WalletTokenCA == "")
	e.client = &http.Client{
		Transport: closing{resilience.NewSender(1, secure)},
		// A redirect would take the secret to an address that nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return e, err
}

// closing uses a new connection for each request. Fetches are rare, and one on a stale connection would fail.
type closing struct{ http.RoundTripper }

func (c closing) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Close = true
	return c.RoundTripper.RoundTrip(r)
}

func (f Flags) clientSecret(ctx context.Context, log *slog.Logger) (func() string, error) {
	if f.WalletClientSecretFile == "" {
		return func() string { return f.WalletClientSecret }, nil
	}
	from := file{"--wallet-client-secret-file", f.WalletClientSecretFile}
	return watch(ctx, log, func(texts []string) (string, error) {
		if strings.ContainsAny(texts[0], "\r\n") {
			return "", fmt.Errorf("%s: %s has several lines; it must hold the secret alone", from.flag, from.path)
		}
		return texts[0], nil
	}, from)
}

// parseFields reads NAME=VALUE pairs. An environment variable gives several as several lines.
func parseFields(pairs []string) (url.Values, error) {
	fields := url.Values{}
	for line := range strings.Lines(strings.Join(pairs, "\n")) {
		name, value, found := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch {
		case !found && name == "":
			continue
		case name == "" || value == "":
			return nil, errors.New("--wallet-token-param must be of the form NAME=VALUE")
		case slices.Contains(ownFields, name):
			return nil, fmt.Errorf("--wallet-token-param cannot set %s, which is fixed or has a flag of its own", name)
		}
		fields.Add(name, value)
	}
	return fields, nil
}

// fetch asks for a token. If it fails, retryAfter is how long the endpoint asks us to wait. Its errors hold no secret.
func (e *tokenEndpoint) fetch(ctx context.Context) (token *oauth2.Token, retryAfter time.Duration, err error) {
	e.config.ClientSecret = e.secret()
	token, err = e.config.Token(context.WithValue(ctx, oauth2.HTTPClient, e.client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		cause := fmt.Sprintf("the token endpoint answered %d %s", status, http.StatusText(status))
		if slices.Contains(standardErrors, refusal.ErrorCode) {
			cause += ": " + refusal.ErrorCode
		}
		return nil, resilience.RetryAfter(refusal.Response.Header), errors.New(cause)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The outer error repeats the URL, whose query may hold a key.
		return nil, 0, fmt.Errorf("the token endpoint gave no reply: %w", failure.Err)
	}
	switch {
	case err != nil || !isToken(token.AccessToken):
		return nil, 0, errors.New("the token endpoint's reply holds no usable access_token")
	case token.Type() != "Bearer":
		return nil, 0, errors.New("the token endpoint gave a token whose token_type is not Bearer")
	}
	return token, 0, nil
}

// isToken reports whether text can follow "Bearer " in a header.
func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
