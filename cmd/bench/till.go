package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"time"
)

// target is a till API and its key.
type target struct{ addr, key string }

// call is one request, and the mark of the answer that counts as work done.
type call struct {
	line, idempotencyKey, body string
	status                     int
	mark                       string
}

func freshKey() string { return fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()) }

func payment(idempotencyKey string, account int) call {
	body := `{"accountNo":"A` + strconv.Itoa(account) + `",` + money + `}`
	// A decline is a 201 as well.
	return call{"POST /v1/payments", idempotencyKey, body, http.StatusCreated, `"APPROVED"`}
}

func newPayment(int) call { return payment(freshKey(), rand.IntN(accounts)) }

// line is one connection. net/http's client would take much of the machine
// from what is being measured, so requests are written straight to the socket.
type line struct {
	target
	conn    net.Conn
	replies *bufio.Reader
	buffer  bytes.Buffer
}

// giveUp bounds one exchange.
const giveUp = 10 * time.Second

// exchange dials if it must. The status is 0 when no reply came.
func (l *line) exchange(c call) (status int, done bool, err error) {
	if l.conn == nil {
		if l.conn, err = net.DialTimeout("tcp", l.addr, giveUp); err != nil {
			return 0, false, err
		}
		l.replies = bufio.NewReader(l.conn)
	}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	_ = l.conn.SetDeadline(time.Now().Add(giveUp))
	l.buffer.Reset()
	for _, part := range []string{c.line, " HTTP/1.1\r\nHost: ", l.addr, "\r\nAuthorization: Bearer ", l.key, "\r\nIdempotency-Key: ", c.idempotencyKey,
		"\r\nContent-Type: application/json\r\nContent-Length: ", strconv.Itoa(len(c.body)), "\r\n\r\n", c.body} {
		l.buffer.WriteString(part)
	}
	if _, err := l.buffer.WriteTo(l.conn); err != nil {
		return 0, false, err
	}
	reply, err := http.ReadResponse(l.replies, nil)
	if err != nil {
		return 0, false, err
	}
	defer reply.Body.Close()
	if _, err := l.buffer.ReadFrom(reply.Body); err != nil {
		return 0, false, err
	}
	if reply.Close {
		l.close()
	}
	return reply.StatusCode, reply.StatusCode == c.status && bytes.Contains(l.buffer.Bytes(), []byte(c.mark)), nil
}

func (l *line) close() {
	if l.conn != nil {
		_ = l.conn.Close()
		l.conn = nil
	}
}
