package contract

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
)

const (
	replyTimeout    = 10 * time.Second
	tillPatience    = 3 * time.Second // The service's X-Deadline is at most this far ahead.
	maxReplyBytes   = 64 << 10        // The service reads no more.
	maxShownRunes   = 400
	firstRetryPause = 50 * time.Millisecond // It doubles with each retry, up to a second.
	maxSendTries    = 8
	maxLimitedTries = 30 // while the reply is 429
	minSecretBytes  = 4  // Redacting a shorter value would make the evidence unreadable.
	// Every so many requests close their connection, so that a repeat does not always reach the
	// same node of the wallet as the original.
	requestsPerClose = 7
)

type client struct {
	base     *url.URL
	header   http.Header
	http     http.RoundTripper // used without an http.Client, so that it follows no redirect
	pacer    *pacer
	books    *books
	redact   func(string) string
	requests atomic.Int64
	// observe, if it is set, sees every reply.
	observe func(x exchange, header http.Header, body []byte)
}

func newClient(o Options, b *books) (*client, error) {
	base, err := url.Parse(strings.TrimSpace(o.URL))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, errors.New("the wallet's URL must look like https://host[:port][/path]")
	}
	if base.User != nil || base.Fragment != "" {
		return nil, errors.New("the wallet's URL may carry no password or fragment: give credentials with --header")
	}
	var secrets []string
	for _, given := range []map[string][]string{o.Header, base.Query()} {
		for name, values := range given {
			for _, value := range values {
				// The token of "Bearer token" may be echoed alone.
				for _, secret := range []string{value, value[strings.LastIndex(value, " ")+1:]} {
					if len(secret) >= minSecretBytes && mayBeSecret(name) {
						secrets = append(secrets, secret, "[redacted]")
					}
				}
			}
		}
	}
	c := &client{base: base, header: o.Header, http: o.Transport, pacer: newPacer(o.Rate), books: b, redact: strings.NewReplacer(secrets...).Replace}
	if c.http == nil {
		secure := &tls.Config{RootCAs: o.RootCAs, MinVersion: tls.VersionTLS12}
		c.http = &http.Transport{TLSClientConfig: secure, MaxIdleConnsPerHost: 2 * maxBurst}
	}
	return c, nil
}

// shownURL leaves out the query, which may hold a key.
func (c *client) shownURL() string {
	return c.base.Scheme + "://" + c.base.Host + strings.TrimRight(c.base.EscapedPath(), "/")
}

func (c *client) closeConnections() { (&http.Client{Transport: c.http}).CloseIdleConnections() }

// send makes one request; the caller has already waited for the pacer. The request finishes even
// if ctx is cancelled, so that its effect is known.
func (c *client) send(ctx context.Context, q request) exchange {
	if err := c.books.noteRequest(q); err != nil && q.op.creates() && q.op != credit {
		return exchange{request: q, sent: time.Now(), answered: time.Now(), reply: "not sent", problem: err.Error()}
	}
	x := c.sendUnrecorded(ctx, q)
	c.books.noteReply(x)
	return x
}

func (c *client) sendUnrecorded(ctx context.Context, q request) exchange {
	return c.exchange(context.WithoutCancel(ctx), q)
}

// hangUp sends a whole request, and closes the connection after linger. It reads no reply.
func (c *client) hangUp(ctx context.Context, q request, linger time.Duration) exchange {
	x := exchange{request: q, sent: time.Now(), problem: "cut off", reply: fmt.Sprintf("(hung up after %s)", linger)}
	if c.books.noteRequest(q) == nil {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { time.AfterFunc(linger, cancel) }}
		if early := c.exchange(httptrace.WithClientTrace(ctx, trace), q); early.turnedAway() {
			c.books.noteReply(early)
			return early
		}
	}
	x.answered = time.Now()
	return x
}

func (c *client) exchange(ctx context.Context, q request) exchange {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	x := exchange{request: q, sent: time.Now()}
	response, body, err := c.roundTrip(ctx, q, q.header(x.sent), q.body()) //nolint:bodyclose // roundTrip has closed it
	x.answered = time.Now()
	if err != nil {
		x.reply, x.problem = "no reply", c.unreachable(err)
		return x
	}
	c.read(&x, response, body)
	return x
}

// header has what the service sends with a request.
func (q request) header(now time.Time) http.Header {
	deadline := now.Add(tillPatience)
	if q.patience != 0 {
		deadline = now.Add(q.patience)
	}
	header := http.Header{
		"User-Agent":  {"safeledger"},
		"X-Deadline":  {fmt.Sprintf("%d.%03d", deadline.Unix(), deadline.UnixMilli()%1000)},
		"Traceparent": {fmt.Sprintf("00-%016x%016x-%016x-00", rand.Uint64(), rand.Uint64(), rand.Uint64())},
	}
	if q.op.moves() {
		header.Set("Content-Type", "application/json")
	}
	if q.key != "" {
		header.Set("Idempotency-Key", q.key)
	}
	return header
}

// roundTrip returns the response, and its body apart.
func (c *client) roundTrip(ctx context.Context, q request, header http.Header, body []byte) (*http.Response, []byte, error) {
	r, err := http.NewRequestWithContext(ctx, q.op.method(), c.shownURL()+q.path(), bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	r.URL.RawQuery = strings.Trim(c.base.RawQuery+"&"+r.URL.RawQuery, "&")
	r.GetBody = nil // or net/http would send it again by itself
	r.Close = c.requests.Add(1)%requestsPerClose == 0
	maps.Copy(r.Header, header)
	r.Header.Del("Accept-Encoding") // The transport asks for gzip, and undoes it.
	for name, values := range c.header {
		r.Header[http.CanonicalHeaderKey(name)] = values
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	response, err := c.http.RoundTrip(r)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	c.pacer.observe(response)
	body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode == http.StatusTooManyRequests { // Its status says all.
		err = nil
	}
	return response, body, err
}

// read fills in what a reply says.
func (c *client) read(x *exchange, response *http.Response, body []byte) {
	status := response.StatusCode
	unreadable := x.parseReply(status, body)
	text := c.redact(string(body))
	// The transport may have added a token that we were never given.
	if response.Request != nil {
		if _, token, _ := strings.Cut(response.Request.Header.Get("Authorization"), " "); len(token) >= minSecretBytes {
			text = strings.ReplaceAll(text, token, "[redacted]")
		}
	}
	x.reply = fmt.Sprintf("%d %.*s", status, maxShownRunes, printable(text))
	switch {
	case x.credentialsRefused():
		x.problem = fmt.Sprintf("the wallet refused the credentials with %d on %s", status, x.call())
	case status == http.StatusTooManyRequests:
		x.problem = fmt.Sprintf("the wallet answered 429 to %s: lower --rate", x.call())
	case status/100 == 3 || status/100 == 5 || status == http.StatusRequestTimeout:
		x.problem = fmt.Sprintf("the wallet answered %s with %s", x.call(), x.reply)
	default:
		x.unreadable = unreadable
	}
	if c.observe != nil {
		c.observe(*x, response.Header, body)
	}
}

func (c *client) unreachable(err error) string {
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return fmt.Sprintf("the certificate of %s is not trusted (give a private CA with --ca-file): %v", c.base.Host, err)
	}
	return fmt.Sprintf("no reply from the wallet at %s: %v", c.shownURL(), err)
}

// backoff is the pause after so many failed tries.
func backoff(failures int) time.Duration {
	if failures == 0 {
		return 0
	}
	longest := min(firstRetryPause<<min(failures-1, 10), time.Second)
	return longest/2 + rand.N(longest/2)
}

// worthRepeating reports whether another try could get an answer, given the tries so far.
func worthRepeating(tries []exchange) bool {
	x, failures := tries[len(tries)-1], 0
	for _, try := range tries {
		if try.got.status != http.StatusTooManyRequests {
			failures++
		}
	}
	switch {
	case x.isAnswer() || x.got.status == http.StatusNotImplemented:
		return false
	case x.unreadable != "" || x.credentialsRefused() || x.answered.Sub(x.sent) >= replyTimeout:
		return failures < 3
	}
	return failures < maxSendTries && len(tries) < maxLimitedTries
}

// sendUntilClear repeats a request that moves nothing until it is answered, or until repeating cannot help.
func (c *client) sendUntilClear(ctx context.Context, q request) exchange {
	var tries []exchange
	for len(tries) == 0 || worthRepeating(tries) {
		time.Sleep(backoff(len(tries)))
		c.pacer.wait(1)
		tries = append(tries, c.send(ctx, q))
	}
	return tries[len(tries)-1]
}

// printable replaces unprintable characters with spaces, so that a wallet's reply cannot send
// control sequences to a terminal.
func printable(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// mayBeSecret reports whether a header's value must be kept out of reports.
func mayBeSecret(header string) bool { return header != "User-Agent" && header != "Host" }
