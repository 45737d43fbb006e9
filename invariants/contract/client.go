package contract

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/time/rate"
)

const (
	callTimeout     = 10 * time.Second
	maxReplyBytes   = 1 << 20
	maxShownRunes   = 400
	maxRaceRequests = 20                     // the most requests that a case sends at once
	firstRetryPause = 100 * time.Millisecond // It doubles with each retry.
	maxSendTries    = 6
	minSecretBytes  = 4 // Redacting a shorter value would make the evidence unreadable.
)

type client struct {
	base    *url.URL
	header  http.Header
	tls     *tls.Config
	http    *http.Transport // used without an http.Client, so that it follows no redirect; it has no proxy
	limiter *rate.Limiter
	listed  map[op]*openapi3.Responses // the replies that the OpenAPI files allow
	redact  func(string) string
}

func newClient(o Options) (*client, error) {
	base, err := url.Parse(strings.TrimRight(o.URL, "/"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, errors.New("the wallet's URL must look like https://host[:port][/path]")
	}
	if base.User != nil || base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("the wallet's URL may carry no password, query or fragment: give credentials with --header")
	}
	var secrets []string
	for _, values := range o.Header {
		for _, value := range values {
			// The token of "Bearer token" may be echoed alone.
			for _, secret := range []string{value, value[strings.LastIndex(value, " ")+1:]} {
				if len(secret) >= minSecretBytes {
					secrets = append(secrets, secret, "[redacted]")
				}
			}
		}
	}
	secure := &tls.Config{RootCAs: o.RootCAs, MinVersion: tls.VersionTLS12}
	listed, err := listedReplies()
	return &client{
		base: base, header: o.Header, tls: secure, listed: listed, redact: strings.NewReplacer(secrets...).Replace,
		http:    &http.Transport{TLSClientConfig: secure, MaxIdleConnsPerHost: maxRaceRequests * len(o.Accounts)},
		limiter: rate.NewLimiter(rate.Limit(o.Rate), maxRaceRequests),
	}, err
}

// waitForRate waits until the rate limit lets n requests go out together. It takes no context,
// because money must still be given back after an interrupt.
func (c *client) waitForRate(n int) { time.Sleep(c.limiter.ReserveN(time.Now(), n).Delay()) }

func (c *client) build(ctx context.Context, q request) (*http.Request, error) {
	r, err := http.NewRequestWithContext(ctx, q.method(), c.base.String()+q.path(), bytes.NewReader(q.body()))
	if err != nil {
		return nil, err
	}
	for name, values := range c.header {
		r.Header[http.CanonicalHeaderKey(name)] = values
	}
	if q.method() == http.MethodPost {
		r.GetBody = nil // or net/http would send it again by itself
		r.Header.Set("Content-Type", "application/json")
	}
	if q.key != "" {
		r.Header.Set("Idempotency-Key", q.key)
	}
	return r, nil
}

// send makes one request; the caller has already called waitForRate. The request finishes even
// if ctx is cancelled, so that its effect is known.
func (c *client) send(ctx context.Context, q request) exchange {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	x := exchange{request: q, sent: time.Now()}
	status, contentType, body, err := c.roundTrip(ctx, q)
	x.answered = time.Now()
	if err != nil {
		x.reply = "no reply"
		x.problem = c.unreachable(err)
		return x
	}
	x.parseReply(status, body)
	x.reply = fmt.Sprintf("%d %.*s", status, maxShownRunes, printable(c.redact(string(body))))
	x.problem = environmentProblem(x)
	if x.problem == "" {
		x.schemaError = schemaMismatch(c.listed[q.op], status, contentType, body)
	}
	return x
}

func (c *client) roundTrip(ctx context.Context, q request) (status int, contentType string, body []byte, err error) {
	r, err := c.build(ctx, q)
	if err != nil {
		return 0, "", nil, err
	}
	response, err := c.http.RoundTrip(r)
	if err != nil {
		return 0, "", nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return response.StatusCode, response.Header.Get("Content-Type"), body, err
}

func (c *client) unreachable(err error) string {
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return fmt.Sprintf("the certificate of %s is not trusted (give a private CA with --ca-file): %v", c.base.Host, err)
	}
	return fmt.Sprintf("no reply from the wallet at %s: %v", c.base, err)
}

// environmentProblem describes a reply that shows a wrong set-up or a temporary failure, and
// so says nothing about any contract. It returns "" for all other replies.
func environmentProblem(x exchange) string {
	call := x.method() + " " + x.path()
	switch status := x.got.status; {
	case slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired}, status):
		return fmt.Sprintf("the wallet refused the credentials with %d on %s: check the token given with --header", status, call)
	case status == http.StatusTooManyRequests:
		return fmt.Sprintf("the wallet answered 429 to %s: lower --rate", call)
	case status/100 == 3 || status/100 == 5 || status == http.StatusRequestTimeout:
		return fmt.Sprintf("the wallet answered %s with %s", call, x.reply)
	case x.got.code == "ACCOUNT_BLOCKED":
		return fmt.Sprintf("account %s is blocked", x.account)
	case x.got.code == "ACCOUNT_NOT_FOUND":
		return fmt.Sprintf("the wallet has no account %s", x.account)
	}
	return ""
}

// sendUntilClear repeats a request until its reply is clear, or until repeating cannot help.
// Its pauses add up to about three seconds. A reading of funds also stops once callTimeout has
// passed.
func (c *client) sendUntilClear(ctx context.Context, q request) (x exchange) {
	start := time.Now()
	for try := range maxSendTries {
		if try > 0 {
			time.Sleep(firstRetryPause << (try - 1))
		}
		c.waitForRate(1)
		x = c.send(ctx, q)
		final := x.rejected() || x.got.status == http.StatusNotFound || x.got.status == http.StatusNotImplemented
		if !x.unclear() || final || q.op == readFunds && time.Since(start) > callTimeout {
			break
		}
	}
	return x
}

// cutOff sends a whole request on a connection of its own, and hangs up after linger without reading.
func (c *client) cutOff(ctx context.Context, q request, linger time.Duration) (exchange, error) {
	c.waitForRate(1)
	r, err := c.build(ctx, q)
	if err != nil {
		return exchange{}, err
	}
	dialer := &net.Dialer{Timeout: callTimeout}
	dial, port := dialer.DialContext, "80"
	if c.base.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: dialer, Config: c.tls}).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(c.base.Hostname(), cmp.Or(c.base.Port(), port)))
	if err != nil {
		return exchange{}, errors.New(c.unreachable(err))
	}
	defer conn.Close()
	if err := r.Write(conn); err != nil {
		return exchange{}, errors.New(c.unreachable(err))
	}
	x := exchange{request: q, sent: time.Now(), problem: "cut off", reply: fmt.Sprintf("(hung up after %s)", linger)}
	time.Sleep(linger)
	return x, nil
}

// printable replaces unprintable characters with spaces, so that a wallet's reply cannot send
// control sequences to a terminal.
func printable(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}
