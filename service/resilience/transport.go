package resilience

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
)

// ErrNotSent marks a round trip that certainly wrote nothing. Any other error
// from an http.RoundTripper means that the request may have arrived.
var ErrNotSent = errors.New("no connection could be had")

// Transport speaks HTTP/1.1 on its caller's goroutine. It sends a request at
// most once, uses no proxy and follows no redirect. An http.Transport would hand
// each call to two other goroutines, and can silently send a keyed POST again.
type Transport struct {
	tls  *tls.Config
	keep int // idle connections to one origin

	mu   sync.Mutex
	idle map[origin][]*link // oldest first
}

type origin struct{ scheme, host string }

// NewTransport keeps an idle connection for every permit.
func NewTransport(permits int, caFile string) (*Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("--wallet-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--wallet-ca: %s holds no PEM certificate", caFile)
		}
	}
	return &Transport{tls: config, keep: permits, idle: map[origin][]*link{}}, nil
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	to := origin{r.URL.Scheme, r.URL.Host}
	l := t.take(to)
	for l != nil && !l.usable() {
		l.close()
		l = t.take(to)
	}
	if l == nil {
		var err error
		if l, err = t.connect(r, to); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
		}
	}
	return l.exchange(r, func() { t.put(to, l) })
}

// connect lets a dial outlive its call and serve the next one. Otherwise a
// dependency would never be reached whose handshake is longer than a call's timeout.
func (t *Transport) connect(r *http.Request, to origin) (*link, error) {
	ctx, target := r.Context(), *r.URL
	made, failed := make(chan *link), make(chan error, 1)
	go func() {
		l, err := dial(&target, t.tls)
		if err != nil {
			failed <- err
			return
		}
		select {
		case made <- l:
		case <-ctx.Done():
			t.put(to, l)
		}
	}()
	select {
	case l := <-made:
		return l, nil
	case err := <-failed:
		return nil, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *Transport) take(to origin) (l *link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if idle := t.idle[to]; len(idle) > 0 {
		l, t.idle[to] = idle[len(idle)-1], idle[:len(idle)-1]
	}
	return l
}

func (t *Transport) put(to origin, l *link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle[to] = append(t.idle[to], l)
	if idle := t.idle[to]; len(idle) > t.keep || idle[0].stale() {
		idle[0].close()
		t.idle[to] = idle[1:]
	}
}
