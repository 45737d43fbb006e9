package resilience

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// connectLimit bounds a dial, and then its TLS handshake.
	connectLimit = 3 * time.Second
	// idleLimit is shorter than the time after which firewalls forget a connection without saying so.
	idleLimit = 30 * time.Second
	// maxConnectionAge is how long a busy connection can stay with an address that its host name has left.
	maxConnectionAge = time.Minute
	maxHeaderBytes   = 64 << 10
)

// ErrNotSent marks a round trip whose request certainly did not arrive. Any other error
// from an http.RoundTripper means that the request may have arrived.
var ErrNotSent = errors.New("no connection could be had")

// Sender is net/http's Transport, set up to send each request at most once. It
// speaks HTTP/1.1, uses no proxy and follows no redirect.
type Sender struct {
	permits int
	secure  func() *tls.Config

	mu        sync.Mutex
	transport *http.Transport
	config    *tls.Config // what transport was made with
	since     time.Time   // when transport came into use
}

// NewSender keeps an idle connection for every permit. When secure returns another
// configuration than before, new connections are made. A nil secure trusts the system's authorities.
func NewSender(permits int, secure func() *tls.Config) *Sender {
	if secure == nil {
		config := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
		secure = func() *tls.Config { return config }
	}
	return &Sender{permits: permits, secure: secure}
}

// RoundTrip implements http.RoundTripper.
func (s *Sender) RoundTrip(r *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	r = r.WithContext(httptrace.WithClientTrace(r.Context(), trace))
	// When a reused connection dies, net/http silently repeats a request that has
	// no body or can get its body again. An empty reader adds nothing to a GET.
	r.GetBody = nil
	if r.Body == nil || r.Body == http.NoBody {
		r.Body = io.NopCloser(strings.NewReader(""))
	}
	reply, err := s.current().RoundTrip(r)
	if err != nil && (!connected.Load() || refusedCertificate(err)) {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return reply, err
}

// refusedCertificate reports whether the server ended the handshake over our certificate, and so read no
// request. In TLS 1.3 a client learns of that only after it has begun to write.
func refusedCertificate(err error) bool {
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" && strings.Contains(alert.Err.Error(), "certificate")
}

// current replaces a transport that has reached maxConnectionAge, or whose TLS has changed.
// The old one's calls finish undisturbed, and its connections close as they fall idle.
func (s *Sender) current() *http.Transport {
	s.mu.Lock()
	defer s.mu.Unlock()
	config := s.secure()
	if config == s.config && time.Since(s.since) < maxConnectionAge {
		return s.transport
	}
	if s.transport != nil {
		go s.transport.CloseIdleConnections() // Closing a TLS connection writes to it, which can block.
	}
	s.config, s.since = config, time.Now()
	s.transport = &http.Transport{
		DialContext:            (&net.Dialer{Timeout: connectLimit}).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    connectLimit,
		MaxIdleConnsPerHost:    s.permits,
		IdleConnTimeout:        idleLimit,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	return s.transport
}
