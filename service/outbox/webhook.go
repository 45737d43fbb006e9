package outbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"safeledger/service/resilience"
)

// Webhook posts each event to one URL. Any 2xx accepts it; a redirect does not.
type Webhook struct {
	transport http.RoundTripper
	endpoint  resilience.Endpoint
	signer    *webhooks.Webhook
}

// NewWebhook sends header with each event, and with a secret signs it as Standard Webhooks say.
func NewWebhook(transport http.RoundTripper, endpoint resilience.Endpoint, secret string) (*Webhook, error) {
	w := &Webhook{transport: transport, endpoint: endpoint}
	w.endpoint.Header.Set("Content-Type", contentType)
	if secret != "" {
		var err error
		if w.signer, err = webhooks.NewWebhook(secret); err != nil {
			return nil, errors.New("--outbox-secret must be whsec_ followed by base64")
		}
	}
	return w, nil
}

// Publish implements Sink.
func (w *Webhook) Publish(ctx context.Context, id string, event []byte) error {
	request := w.endpoint.Request(ctx, "", "", event)
	if w.signer != nil {
		now := time.Now()
		signature, err := w.signer.Sign(id, now, event)
		if err != nil {
			return err
		}
		request.Header.Set("Webhook-Id", id)
		request.Header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
		request.Header.Set("Webhook-Signature", signature)
	}
	reply, err := w.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.ContentLength != 0 {
		_, _ = io.CopyN(io.Discard, reply.Body, 4096) // only so that the connection can be reused
	}
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %d", reply.StatusCode)
	}
	return nil
}

// Close implements Sink. The transport is not the webhook's to close.
func (*Webhook) Close() {}
