package outbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"safeledger/service/resilience"
)

// Sink accepts one CloudEvent. Its id is the same each time that it is sent.
// An error that is resilience.ErrNotSent says nothing against the event: the sink cannot be reached.
type Sink interface {
	Publish(ctx context.Context, id string, event []byte) error
	Close()
}

// refusal is a sink's answer that also says how to go on.
type refusal struct {
	error
	wait       time.Duration // before this event is sent again
	pause      time.Duration // before any event is sent
	overloaded bool          // Fewer events are to be sent at once.
}

// NewSink opens the sink that --outbox-url names. It is nil if that is empty.
func NewSink(address, secret string, transport http.RoundTripper) (Sink, error) {
	address, secret = strings.TrimSpace(address), strings.TrimSpace(secret)
	target, err := url.Parse(address)
	toNATS := err == nil && (target.Scheme == "nats" || target.Scheme == "tls") && target.Host != ""
	switch {
	case secret != "" && (address == "" || toNATS):
		return nil, errors.New("--outbox-secret is given, but --outbox-url names no webhook, so nothing would be signed")
	case address == "":
		return nil, nil
	case toNATS:
		return newJetStream(target)
	}
	endpoint, err := resilience.ParseEndpoint("--outbox-url", address, nil)
	if err != nil {
		return nil, fmt.Errorf("%w (NATS is written nats://HOST:PORT/SUBJECT)", err)
	}
	return newWebhook(transport, endpoint, secret)
}
