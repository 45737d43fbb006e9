package outbox

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// JetStream publishes to one NATS subject, which a stream must capture. An
// event counts as delivered once the stream has stored it.
type JetStream struct {
	conn    *nats.Conn
	stream  jetstream.JetStream
	subject string
}

// NewJetStream takes nats://HOST:PORT/SUBJECT, or tls:// likewise. It connects
// in the background: a dead sink must not keep the service from starting.
func NewJetStream(target *url.URL) (*JetStream, error) {
	server := url.URL{Scheme: target.Scheme, User: target.User, Host: target.Host}
	// Without a reconnect buffer, nothing that the relay gave up on is sent later.
	conn, err := nats.Connect(server.String(), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectBufSize(-1))
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", target.Host, err)
	}
	stream, err := jetstream.New(conn)
	return &JetStream{conn, stream, cmp.Or(strings.Trim(target.Path, "/"), "safeledger.events")}, err
}

// Publish implements Sink. The id lets the stream drop a repeat.
func (j *JetStream) Publish(ctx context.Context, id string, event []byte) error {
	message := &nats.Msg{Subject: j.subject, Data: event, Header: nats.Header{"Content-Type": {contentType}}}
	_, err := j.stream.PublishMsg(ctx, message, jetstream.WithMsgID(id))
	return err
}

// Close implements Sink.
func (j *JetStream) Close() { j.conn.Close() }
