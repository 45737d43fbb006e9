package resilience

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	tl "safeledger/chaos/cases/testledger"
)

func newTransport(t *testing.T, permits int, caFile string) *Transport {
	transport, err := NewTransport(permits, caFile)
	tl.Must(t, err)
	return transport
}

// post returns at most 100 bytes of the reply.
func post(ctx context.Context, transport *Transport, url, body string) (string, error) {
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	reply, err := transport.RoundTrip(r)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	var got string
	err = ReadBody(reply.Body, 100, func(body []byte) { got = string(body) })
	return got, err
}

func (t *Transport) idleLinks() (all []*link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, links := range t.idle {
		all = append(all, links...)
	}
	return all
}

// rawPeer answers every request with reply, and hands over each connection that it accepts.
func rawPeer(t *testing.T, reply string) (url string, accepted chan net.Conn) {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	tl.Must(t, err)
	t.Cleanup(func() { _ = port.Close() })
	accepted = make(chan net.Conn, 10)
	go func() {
		for conn, err := port.Accept(); err == nil; conn, err = port.Accept() {
			accepted <- conn
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
			go func() {
				in := bufio.NewReader(conn)
				for _, err := http.ReadRequest(in); err == nil; _, err = http.ReadRequest(in) {
					_, _ = io.WriteString(conn, reply)
				}
			}()
		}
	}()
	return "http://" + port.Addr().String(), accepted
}

const (
	ok    = "HTTP/1.1 200 OK\r\n"
	hello = ok + "Content-Length: 5\r\n\r\nhello"
)

func TestAConnectionIsReusedOnlyAfterOneWholeReply(t *testing.T) {
	for name, c := range map[string]struct {
		reply, want string
		connections int
	}{
		"sized":            {hello, "hello", 1},
		"empty":            {"HTTP/1.1 204 No Content\r\n\r\n", "", 1},
		"chunked":          {ok + "Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n", "hello", 1},
		"after interim":    {"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n" + hello, "hello", 1},
		"told to close":    {ok + "Connection: close\r\nContent-Length: 5\r\n\r\nhello", "hello", 3},
		"old protocol":     {"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nhello", "hello", 3},
		"answered twice":   {hello + ok + "Content-Length: 5\r\n\r\nwrong", "hello", 3},
		"left partly read": {ok + "Content-Length: 999\r\n\r\n" + strings.Repeat("x", 100), strings.Repeat("x", 100), 3},
	} {
		url, accepted := rawPeer(t, c.reply)
		transport := newTransport(t, 1, "")
		for range 3 {
			got, err := post(t.Context(), transport, url, "")
			tl.Must(t, err)
			tl.Equal(t, name, got, c.want)
		}
		tl.Equal(t, name+": connections", len(accepted), c.connections)
	}
}

func TestAnEndlessOrBrokenHeaderFailsAndMayHaveBeenSent(t *testing.T) {
	for _, reply := range []string{ok + "X: " + strings.Repeat("x", maxHeader), strings.Repeat("HTTP/1.1 100 Continue\r\n\r\n", 3000), "SSH-2.0\r\n"} {
		url, _ := rawPeer(t, reply)
		transport := newTransport(t, 1, "")
		if _, err := post(t.Context(), transport, url, ""); err == nil || errors.Is(err, ErrNotSent) {
			t.Errorf("%.30q: got %v", reply, err)
		}
		tl.Equal(t, "kept", len(transport.idleLinks()), 0)
	}
}

func TestNothingIsSentOnAConnectionThatWentBadWhileIdle(t *testing.T) {
	arrives := func(l *link) { tl.Await(t, "it arrives", func() bool { return !l.silent() }) }
	for name, spoil := range map[string]func(net.Conn, *link){
		"closed":     func(peer net.Conn, l *link) { _ = peer.(*net.TCPConn).CloseWrite(); arrives(l) },
		"written to": func(peer net.Conn, l *link) { _, _ = io.WriteString(peer, "HTTP/1.1 408 Timeout\r\n\r\n"); arrives(l) },
		"too old":    func(_ net.Conn, l *link) { l.usedAt = l.usedAt.Add(-idleLimit - time.Second) },
	} {
		url, accepted := rawPeer(t, hello)
		transport := newTransport(t, 1, "")
		_, err := post(t.Context(), transport, url, "")
		tl.Must(t, err)
		spoil(<-accepted, transport.idleLinks()[0])
		got, err := post(t.Context(), transport, url, "")
		tl.Equal(t, name, [3]any{got, err, len(accepted)}, [3]any{"hello", nil, 1})
	}
}

func TestACallThatIsAlreadyOverSendsNothing(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	transport := newTransport(t, 1, "")
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for _, ctx := range []context.Context{t.Context(), over, t.Context()} {
		_, err := post(ctx, transport, server.URL, "")
		tl.Equal(t, "not sent", errors.Is(err, ErrNotSent), ctx == over)
	}
	tl.Equal(t, "requests", requests.Load(), 2)
}

var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })

func TestConcurrentCallsGetTheirOwnRepliesWhileOthersGiveUp(t *testing.T) {
	server := httptest.NewServer(echo)
	defer server.Close()
	transport := newTransport(t, 4, "")
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			for n := range 50 {
				patience, want := time.Minute, fmt.Sprint(caller, "/", n)
				if n%3 == 0 {
					patience = time.Duration(n) * 40 * time.Microsecond
				}
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				if got, err := post(ctx, transport, server.URL, want); err == nil && got != want || err != nil && patience == time.Minute {
					t.Errorf("sent %s, got %q and %v", want, got, err)
				}
				cancel()
			}
		})
	}
	callers.Wait()
	if kept := len(transport.idleLinks()); kept > 4 {
		t.Errorf("%d connections are kept for 4 permits", kept)
	}
}

// secureServer calls greeted in each handshake.
func secureServer(t *testing.T, greeted func(), handler http.Handler) (url, caFile string) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { greeted(); return nil, nil }}
	server.StartTLS()
	t.Cleanup(server.Close)
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	tl.Must(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return server.URL, caFile
}

func TestAnUntrustedOrMisnamedServerIsSentNothing(t *testing.T) {
	url, caFile := secureServer(t, func() {}, echo)
	for url, caFile := range map[string]string{url: "", strings.Replace(url, "127.0.0.1", "localhost", 1): caFile} {
		_, err := post(t.Context(), newTransport(t, 1, caFile), url, "secret")
		if _, refused := errors.AsType[*tls.CertificateVerificationError](err); !refused || !errors.Is(err, ErrNotSent) {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestAHandshakeThatOutlivesItsCallServesTheNextOnes(t *testing.T) {
	first, giveUp := context.WithCancel(t.Context())
	var handshakes atomic.Int32
	gone := make(chan struct{})
	url, caFile := secureServer(t, func() { handshakes.Add(1); giveUp(); <-gone }, echo)
	transport := newTransport(t, 1, caFile)
	_, err := post(first, transport, url, "")
	tl.Equal(t, "not sent", errors.Is(err, ErrNotSent), true)
	close(gone)
	tl.Await(t, "the connection is kept", func() bool { return len(transport.idleLinks()) == 1 })
	for range 3 {
		got, err := post(t.Context(), transport, url, "hello")
		tl.Equal(t, "reply", [2]any{got, err}, [2]any{"hello", nil})
	}
	tl.Equal(t, "handshakes", handshakes.Load(), 1)
}

func TestAnUnaskedReplyThatTLSHasBufferedIsNotTakenForTheNextOne(t *testing.T) {
	written := make(chan struct{})
	url, caFile := secureServer(t, func() {}, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		context.AfterFunc(t.Context(), func() { _ = conn.Close() })
		_, _ = io.WriteString(conn, hello)
		_, _ = io.WriteString(conn, ok+"Content-Length: 5\r\n\r\nwrong")
		written <- struct{}{}
	}))
	transport := newTransport(t, 1, caFile)
	for range 20 {
		got, err := post(t.Context(), transport, url, "")
		tl.Equal(t, "reply", [2]any{got, err}, [2]any{"hello", nil})
		<-written
	}
}
