package resilience

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"safeledger/internal/testkit"
)

// post returns at most 100 bytes of the reply.
func post(ctx context.Context, transport *Sender, url, body string) (string, error) {
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	reply, err := transport.RoundTrip(r)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	got, err := io.ReadAll(io.LimitReader(reply.Body, 100))
	return string(got), err
}

// rawPeer answers every request with reply, and hands over each connection that it accepts.
func rawPeer(t *testing.T, reply string) (url string, accepted chan net.Conn) {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = port.Close() })
	accepted = make(chan net.Conn, 10)
	go func() {
		for conn, err := port.Accept(); err == nil; conn, err = port.Accept() {
			accepted <- conn
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
			go func() {
				in := bufio.NewReader(conn)
				for r, err := http.ReadRequest(in); err == nil; r, err = http.ReadRequest(in) {
					_, _ = io.Copy(io.Discard, r.Body)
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

func TestAnEndlessOrBrokenHeaderFailsAndMayHaveBeenSent(t *testing.T) {
	for _, reply := range []string{ok + "X: " + strings.Repeat("x", 2*maxHeaderBytes), "SSH-2.0\r\n"} {
		url, _ := rawPeer(t, reply)
		if _, err := post(t.Context(), NewSender(1, nil), url, ""); err == nil || errors.Is(err, ErrNotSent) {
			t.Errorf("%.30q: got %v", reply, err)
		}
	}
}

func TestABusyConnectionIsReusedUntilItsMaximumAgeAndThenClosed(t *testing.T) {
	url, accepted := rawPeer(t, hello)
	sender := NewSender(1, nil)
	calls := func() {
		for range 3 {
			_, err := post(t.Context(), sender, url, "")
			testkit.Must(t, err)
		}
	}
	calls()
	testkit.Equal(t, "connections", len(accepted), 1)
	sender.since = sender.since.Add(-maxConnectionAge)
	calls()
	testkit.Equal(t, "connections", len(accepted), 2)
	old := <-accepted
	testkit.Await(t, "the old one to close", func() bool { _, err := old.Write([]byte("x")); return err != nil })
}

func TestAGetIsNotResentWhenAReusedConnectionDiesAndCarriesNoBody(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 || len(r.TransferEncoding) > 0 {
			t.Errorf("the GET has a body: %d %v", r.ContentLength, r.TransferEncoding)
		}
		if requests.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	endpoint, err := ParseEndpoint("--url", server.URL, nil)
	testkit.Must(t, err)
	sender := NewSender(1, nil)
	reply, err := sender.RoundTrip(endpoint.Request(t.Context(), "", "", nil))
	testkit.Must(t, err)
	testkit.Must(t, reply.Body.Close())
	_, err = sender.RoundTrip(endpoint.Request(t.Context(), "", "", nil)) //nolint:bodyclose // there is no reply
	testkit.Equal(t, "may have been sent", err != nil && !errors.Is(err, ErrNotSent), true)
	testkit.Equal(t, "requests", requests.Load(), 2)
}

func TestACallThatIsAlreadyOverSendsNothing(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	transport := NewSender(1, nil)
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for _, ctx := range []context.Context{t.Context(), over, t.Context()} {
		_, err := post(ctx, transport, server.URL, "")
		testkit.Equal(t, "not sent", errors.Is(err, ErrNotSent), ctx == over)
	}
	testkit.Equal(t, "requests", requests.Load(), 2)
}

var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })

func TestConcurrentCallsGetTheirOwnRepliesWhileOthersGiveUp(t *testing.T) {
	server := httptest.NewServer(echo)
	defer server.Close()
	transport := NewSender(4, nil)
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
}

func TestAnUntrustedOrMisnamedServerIsSentNothing(t *testing.T) {
	server := httptest.NewUnstartedServer(echo)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	trusting := server.Client().Transport.(*http.Transport).TLSClientConfig
	for url, config := range map[string]*tls.Config{server.URL: {}, strings.Replace(server.URL, "127.0.0.1", "localhost", 1): trusting} {
		_, err := post(t.Context(), NewSender(1, func() *tls.Config { return config }), url, "secret")
		if _, refused := errors.AsType[*tls.CertificateVerificationError](err); !refused || !errors.Is(err, ErrNotSent) {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
