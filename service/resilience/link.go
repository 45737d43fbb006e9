package resilience

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"syscall"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	connectLimit = 3 * time.Second // for the dial; with its handshake it may take twice that
	// idleLimit is shorter than the time after which firewalls forget a connection without saying so.
	idleLimit = 30 * time.Second
	maxHeader = 64 << 10
)

// link is one connection, used by one call at a time.
type link struct {
	socket *net.TCPConn     // under TLS, if there is any
	budget io.LimitedReader // bounds a reply's header
	in     *bufio.Reader
	out    *bufio.Writer
	usedAt time.Time
}

func dial(target *url.URL, config *tls.Config) (*link, error) {
	host, err := httpguts.PunycodeHostPort(target.Hostname())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*connectLimit)
	defer cancel()
	conn, err := (&net.Dialer{Timeout: connectLimit}).DialContext(ctx, "tcp", net.JoinHostPort(host, cmp.Or(target.Port(), target.Scheme)))
	if err != nil {
		return nil, err
	}
	l := &link{socket: conn.(*net.TCPConn)}
	if target.Scheme == "https" {
		config = config.Clone()
		config.ServerName = host
		secure := tls.Client(conn, config)
		if err := secure.HandshakeContext(ctx); err != nil {
			l.close()
			return nil, err
		}
		conn = secure
	}
	l.budget, l.usedAt = io.LimitedReader{R: conn, N: maxHeader}, time.Now()
	l.in, l.out = bufio.NewReader(&l.budget), bufio.NewWriter(conn)
	return l, nil
}

func (l *link) close() { _ = l.socket.Close() }

func (l *link) stale() bool { return time.Since(l.usedAt) > idleLimit }

// usable reports whether the peer has neither closed an idle link nor written
// to it. Sending on such a link would turn a good call into an ambiguous one.
func (l *link) usable() bool {
	if l.stale() {
		return false
	}
	if l.silent() {
		return l.nothingBy(time.Unix(1, 0)) // which looks into the buffers only
	}
	// It may be a message for TLS itself, such as a session ticket.
	return l.nothingBy(time.Now().Add(time.Millisecond)) && l.silent()
}

// silent reports whether the kernel has nothing for us. It never blocks.
func (l *link) silent() bool {
	raw, err := l.socket.SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) { _, _, err = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) })
	}
	return errors.Is(err, syscall.EAGAIN)
}

func (l *link) nothingBy(deadline time.Time) bool {
	_ = l.socket.SetReadDeadline(deadline)
	_, err := l.in.Peek(1)
	return errors.Is(err, os.ErrDeadlineExceeded) && l.socket.SetReadDeadline(time.Time{}) == nil
}

// exchange calls reuse when the reply is closed, if the link can carry another call.
func (l *link) exchange(r *http.Request, reuse func()) (*http.Response, error) {
	ctx := r.Context()
	if err := ctx.Err(); err != nil { // the ledger believes that nothing leaves past the deadline
		reuse()
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	body := &replyBody{link: l, reuse: reuse, disarm: context.AfterFunc(ctx, l.close)}
	reply, err := l.send(r)
	if err != nil {
		_ = body.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	body.from, body.whole, body.last = reply.Body, reply.Body == http.NoBody, reply.Close
	reply.Body = body
	return reply, nil
}

func (l *link) send(r *http.Request) (*http.Response, error) {
	if err := cmp.Or(r.Write(l.out), l.out.Flush()); err != nil {
		return nil, err
	}
	for l.budget.N = maxHeader; ; { // which also bounds the interim replies
		reply, err := http.ReadResponse(l.in, r)
		if err != nil || reply.StatusCode >= http.StatusOK {
			l.budget.N = math.MaxInt64
			return reply, err
		}
	}
}

// replyBody frees its link when it is closed. It never drains what was left unread.
type replyBody struct {
	*link
	from        io.Reader
	whole, last bool // it was read to its end; the peer takes no more on this link
	disarm      func() bool
	reuse       func()
}

func (b *replyBody) Read(into []byte) (int, error) {
	n, err := b.from.Read(into)
	b.whole = errors.Is(err, io.EOF)
	return n, err
}

func (b *replyBody) Close() error {
	// If it cannot be disarmed, the link was closed already or is another call's.
	if !b.disarm() {
		return nil
	}
	if b.whole && !b.last {
		b.usedAt = time.Now()
		b.reuse()
	} else {
		b.close()
	}
	return nil
}
