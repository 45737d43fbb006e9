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

// call is one request. Its answer counts as work done if it has this status and contains wantText.
type call struct {
	methodAndPath, idempotencyKey, body string
	status                              int
	wantText                            string
}

func freshKey() string { return fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()) }

func payment(idempotencyKey string, account int) call {
	body := `{"accountNo":"A` + strconv.Itoa(account) + `",` + amountJSON + `}`
	// A decline is a 201 as well, so the body has to be checked.
	return call{"POST /v1/payments", idempotencyKey, body, http.StatusCreated, `"APPROVED"`}
}

func newPayment(int) call { return payment(freshKey(), rand.IntN(accounts)) }

// connection is one till's connection. net/http's client would take much of the machine
// from what is being measured, so requests are written straight to the socket.
type connection struct {
	target
	socket  net.Conn
	replies *bufio.Reader
	buffer  bytes.Buffer
}

// exchangeTimeout bounds one exchange.
const exchangeTimeout = 10 * time.Second

// exchange sends a call and reads its reply, dialling first if there is no socket. The status is 0
// when no reply came.
func (conn *connection) exchange(c call) (status int, done bool, err error) {
	if conn.socket == nil {
		if conn.socket, err = net.DialTimeout("tcp", conn.addr, exchangeTimeout); err != nil {
			return 0, false, err
		}
		conn.replies = bufio.NewReader(conn.socket)
	}
	defer func() {
		if err != nil {
			conn.close()
		}
	}()
	_ = conn.socket.SetDeadline(time.Now().Add(exchangeTimeout))
	conn.buffer.Reset()
	for _, part := range []string{c.methodAndPath, " HTTP/1.1\r\nHost: ", conn.addr, "\r\nAuthorization: Bearer ", conn.key, "\r\nIdempotency-Key: ", c.idempotencyKey,
		"\r\nContent-Type: application/json\r\nContent-Length: ", strconv.Itoa(len(c.body)), "\r\n\r\n", c.body} {
		conn.buffer.WriteString(part)
	}
	if _, err := conn.buffer.WriteTo(conn.socket); err != nil {
		return 0, false, err
	}
	reply, err := http.ReadResponse(conn.replies, nil)
	if err != nil {
		return 0, false, err
	}
	defer reply.Body.Close()
	if _, err := conn.buffer.ReadFrom(reply.Body); err != nil {
		return 0, false, err
	}
	if reply.Close {
		conn.close()
	}
	return reply.StatusCode, reply.StatusCode == c.status && bytes.Contains(conn.buffer.Bytes(), []byte(c.wantText)), nil
}

func (conn *connection) close() {
	if conn.socket != nil {
		_ = conn.socket.Close()
		conn.socket = nil
	}
}
