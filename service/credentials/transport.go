package credentials

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"time"

	"safeledger/service/resilience"
)

// Transport sends each request to the wallet at most once, with the
// credentials that are current. It repeats no request after a 401, since the
// wallet's contract does not promise that such a request moved nothing.
type Transport struct {
	sender  *resilience.Sender
	headers func() http.Header // from --wallet-header-file; may be nil
	bearer  func() string      // from --wallet-token-file; may be nil
	tokens  *tokens            // may be nil
}

// Open checks the flags and reads their files. Until ctx ends it follows the
// files and keeps a token fresh. It does not wait for the first token.
func (f Flags) Open(ctx context.Context, w Wallet, log *slog.Logger) (*Transport, error) {
	if err := f.check(w); err != nil {
		return nil, err
	}
	secure, err := f.clientTLS(ctx, log, file{w.CAFlag, w.CAFile}, false)
	if err != nil {
		return nil, err
	}
	t := &Transport{sender: resilience.NewSender(w.Permits, secure)}
	if f.WalletHeaderFile != "" {
		parse := func(texts []string) (http.Header, error) { return f.parseHeaderFile(w, texts[0]) }
		if t.headers, err = watch(ctx, log, parse, file{"--wallet-header-file", f.WalletHeaderFile}); err != nil {
			return nil, err
		}
	}
	if f.WalletTokenFile != "" {
		if t.bearer, err = watch(ctx, log, f.parseTokenFile, file{"--wallet-token-file", f.WalletTokenFile}); err != nil {
			return nil, err
		}
	}
	if f.WalletTokenURL != "" {
		endpoint, err := f.tokenEndpoint(ctx, w, log)
		if err != nil {
			return nil, err
		}
		t.tokens = newTokens(ctx, endpoint.fetch, log)
	}
	return t, nil
}

func (f Flags) parseHeaderFile(w Wallet, text string) (http.Header, error) {
	header, err := resilience.ParseHeaders("--wallet-header-file", []string{text})
	if err != nil {
		return nil, err
	}
	for name := range header {
		if w.Header[name] != nil && w.Header.Get(name) != resilience.UserAgent {
			return nil, fmt.Errorf("--wallet-header-file has the header %s, which another flag gives too; keep one", name)
		}
	}
	return header, f.checkAuthorization(header)
}

func (f Flags) parseTokenFile(texts []string) (string, error) {
	words := strings.Fields(texts[0])
	if len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		words = words[1:]
	}
	if len(words) != 1 || !isToken(words[0]) {
		return "", fmt.Errorf("--wallet-token-file: %s must hold one token and nothing else", f.WalletTokenFile)
	}
	return words[0], nil
}

// AwaitCredentials implements resilience.Credentialed.
func (t *Transport) AwaitCredentials(ctx context.Context, patience time.Duration) {
	if t.tokens != nil {
		t.tokens.await(ctx, patience)
	}
}

// RoundTrip implements http.RoundTripper. It never waits for a token: with none, its error is resilience.ErrNotSent.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if t.headers == nil && t.bearer == nil && t.tokens == nil {
		return t.sender.RoundTrip(r)
	}
	r = r.Clone(r.Context())
	if t.headers != nil {
		header := t.headers()
		maps.Copy(r.Header, header)
		if host := header.Get("Host"); host != "" {
			r.Host = host
		}
	}
	if t.bearer != nil {
		r.Header.Set("Authorization", "Bearer "+t.bearer())
	}
	if t.tokens == nil {
		return t.sender.RoundTrip(r)
	}
	token, err := t.tokens.get()
	if err != nil {
		return nil, fmt.Errorf("%w: there is no token: %w", resilience.ErrNotSent, err)
	}
	r.Header.Set("Authorization", "Bearer "+token.text)
	reply, err := t.sender.RoundTrip(r)
	if err == nil {
		t.tokens.answered(token, reply.StatusCode == http.StatusUnauthorized)
	}
	return reply, err
}

// Patient is a Transport for a caller that no till waits for. It waits for a token that is being fetched.
type Patient struct{ *Transport }

// RoundTrip implements http.RoundTripper.
func (p Patient) RoundTrip(r *http.Request) (*http.Response, error) {
	p.AwaitCredentials(r.Context(), fetchLimit)
	return p.Transport.RoundTrip(r)
}
