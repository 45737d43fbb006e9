package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"safeledger/service/resilience"
)

// jetStream publishes to one NATS subject, which a stream must capture. An
// event counts as delivered once the stream has stored it.
type jetStream struct {
	conn    *nats.Conn
	stream  jetstream.JetStream
	subject string
	trouble atomic.Pointer[error] // what the client has last complained of since it connected
}

// plainSubject is words joined by dots, with no wildcard.
var plainSubject = regexp.MustCompile(`^[^\s.*>]+(\.[^\s.*>]+)*$`)

// newJetStream takes nats://HOST:PORT/SUBJECT, or tls:// likewise. It connects
// in the background and never gives up: a dead sink must not keep the service from starting.
func newJetStream(target *url.URL) (Sink, error) {
	j := &jetStream{subject: cmp.Or(strings.Trim(target.Path, "/"), "safeledger.events")}
	switch err := resilience.CheckURL("--outbox-url", target); {
	case err != nil:
		return nil, err
	case target.RawQuery != "":
		return nil, errors.New("--outbox-url has a query, which means nothing to NATS")
	case !plainSubject.MatchString(j.subject):
		return nil, errors.New("the subject in --outbox-url must be words joined by dots, with no space, * or >")
	}
	complain := func(_ *nats.Conn, err error) { j.noteComplaint(err) }
	var err error
	j.conn, err = nats.Connect(serverList(target),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectBufSize(-1), // Without a buffer, nothing that the relay gave up on is sent later.
		nats.PingInterval(publishWait), nats.FlusherTimeout(publishWait), nats.ReconnectOnFlusherError(),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) { complain(conn, err) }),
		nats.ReconnectErrHandler(complain), nats.ReconnectHandler(func(conn *nats.Conn) { complain(conn, nil) }))
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", target.Host, err)
	}
	j.stream, err = jetstream.New(j.conn)
	return j, err
}

// serverList gives each of the URL's hosts the credentials. The client splits the list at commas, so those of a password are escaped.
func serverList(target *url.URL) string {
	var servers []string
	for host := range strings.SplitSeq(target.Host, ",") {
		server := url.URL{Scheme: target.Scheme, User: target.User, Host: host}
		servers = append(servers, strings.ReplaceAll(server.String(), ",", "%2C"))
	}
	return strings.Join(servers, ",")
}

// Publish implements Sink. The id lets the stream drop a repeat.
func (j *jetStream) Publish(ctx context.Context, id string, event []byte) error {
	if !j.conn.IsConnected() {
		return fmt.Errorf("%w to NATS: %w", resilience.ErrNotSent, cmp.Or(j.complaint(), j.conn.LastError(), nats.ErrNoServers))
	}
	message := &nats.Msg{Subject: j.subject, Data: event, Header: nats.Header{"Content-Type": {contentType}}}
	_, err := j.stream.PublishMsg(ctx, message, jetstream.WithMsgID(id))
	switch {
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return fmt.Errorf("%w to a NATS stream that captures %s", resilience.ErrNotSent, j.subject)
	case errors.Is(err, context.DeadlineExceeded) && j.complaint() != nil: // A publish that is forbidden gets no answer of its own.
		return j.complaint()
	}
	return err
}

// noteComplaint lets no failed dial hide a server's refusal: of several servers, one may be down and another refusing.
func (j *jetStream) noteComplaint(err error) {
	isDial := func(err error) bool { return errors.As(err, new(*net.OpError)) }
	if last := j.complaint(); last == nil || isDial(last) || !isDial(err) {
		j.trouble.Store(&err)
	}
}

func (j *jetStream) complaint() error {
	if err := j.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// Close implements Sink.
func (j *jetStream) Close() { j.conn.Close() }
