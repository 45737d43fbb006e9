package production

import (
	"bytes"
	"context"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"safeledger/internal/testkit"
)

// front is one address before a server, as a load balancer is. It can move to
// another server, which leaves its connections where they are, and it can lose one connection.
type front struct {
	addr   string
	target atomic.Pointer[string]

	mu     sync.Mutex
	marker []byte // The connection on which a client sends this is lost.
	skip   int    // how many such messages pass first
	keep   func(message []byte) []byte
}

func newFront(t *testing.T, target string) *front {
	port, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { port.Close() })
	f := &front{addr: port.Addr().String()}
	f.target.Store(&target)
	go func() {
		for client, err := port.Accept(); err == nil; client, err = port.Accept() {
			go f.carry(t.Context(), client)
		}
	}()
	return f
}

// frontOf is a front before a database, and that database's URL through it.
func frontOf(t *testing.T, database string) (*front, string) {
	u, err := url.Parse(database)
	testkit.Must(t, err)
	f := newFront(t, u.Host)
	u.Host = f.addr
	return f, u.String()
}

// loseAt passes on what keep leaves of a message that holds marker. From then on that connection carries nothing, not even a close.
func (f *front) loseAt(marker string, skip int, keep func(message []byte) []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.marker, f.skip, f.keep = []byte(marker), skip, keep
}

func (f *front) hasStruck() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.marker == nil
}

// inspect returns what is to be passed on of a client's message, and whether that is the connection's last.
func (f *front) inspect(message []byte) (_ []byte, last bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.marker == nil || !bytes.Contains(message, f.marker) {
		return message, false
	}
	if f.skip--; f.skip >= 0 {
		return message, false
	}
	f.marker = nil
	return f.keep(message), true
}

func (f *front) carry(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", *f.target.Load())
	if err != nil {
		return
	}
	defer server.Close()
	var lost atomic.Bool
	ended := make(chan struct{}, 2)
	pass := func(to, from net.Conn, inspect func([]byte) ([]byte, bool)) {
		buffer := make([]byte, 1<<20)
		for n, err := from.Read(buffer); err == nil && !lost.Load(); n, err = from.Read(buffer) {
			message, last := inspect(buffer[:n])
			lost.CompareAndSwap(false, last)
			_, _ = to.Write(message) // If the other end has gone, its own reader ends the connection.
		}
		if !lost.Load() {
			ended <- struct{}{}
		}
	}
	go pass(server, client, f.inspect)
	go pass(client, server, func(message []byte) ([]byte, bool) { return message, false })
	select {
	case <-ended:
	case <-ctx.Done():
	}
}
