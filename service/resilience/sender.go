package resilience

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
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

// ErrNotSent marks a round trip that certainly wrote nothing. Any other error
// from an http.RoundTripper means that the request may have arrived.
var ErrNotSent = errors.New("no connection could be had")

// Sender is net/http's Transport, set up to send each request at most once. It
// speaks HTTP/1.1, uses no proxy and follows no redirect.
type Sender struct {
	mu        sync.Mutex
	transport *http.Transport
	since     time.Time // when transport came into use
}

// NewSender keeps an idle connection for every permit. With a caFile, it trusts only the authorities in that file.
func NewSender(permits int, caFile string) (*Sender, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("--wallet-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(pem), "\uFEFF"))) {
			return nil, fmt.Errorf("--wallet-ca: %s holds no PEM certificate", caFile)
		}
	}
	return &Sender{since: time.Now(), transport: &http.Transport{
		DialContext:            (&net.Dialer{Timeout: connectLimit}).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    connectLimit,
		MaxIdleConnsPerHost:    permits,
		IdleConnTimeout:        idleLimit,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}}, nil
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
	if err != nil && !connected.Load() {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return reply, err
}

// current replaces a transport that has reached maxConnectionAge. The old
// one's calls finish undisturbed, and its connections close as they fall idle.
func (s *Sender) current() *http.Transport {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.since) >= maxConnectionAge {
		go s.transport.CloseIdleConnections() // Closing a TLS connection writes to it, which can block.
		s.transport, s.since = s.transport.Clone(), time.Now()
	}
	return s.transport
}
