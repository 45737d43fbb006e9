package outbox

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"safeledger/service/resilience"
)

// gonePause is how long nothing is sent after a 410. A webhook that is gone for good needs a new --outbox-url.
const gonePause = 5 * time.Minute

// webhook posts each event to one URL, and reads the answers as Standard Webhooks say.
type webhook struct {
	transport http.RoundTripper
	endpoint  resilience.Endpoint
	signer    *webhooks.Webhook
}

// newWebhook signs each event, if it has a secret.
func newWebhook(transport http.RoundTripper, endpoint resilience.Endpoint, secret string) (Sink, error) {
	w := &webhook{transport: transport, endpoint: endpoint}
	w.endpoint.Header.Set("Content-Type", contentType)
	if secret == "" {
		return w, nil
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) < 24 || len(key) > 64 {
		return nil, errors.New("--outbox-secret must be whsec_ followed by 24 to 64 random bytes in base64, as `openssl rand -base64 32` prints")
	}
	w.signer, err = webhooks.NewWebhookRaw(key)
	return w, err
}

// Publish implements Sink.
func (w *webhook) Publish(ctx context.Context, id string, event []byte) error {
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
		return refusalOf(reply)
	}
	return nil
}

// refusalOf reads any answer but a 2xx, a redirect included.
func refusalOf(reply *http.Response) refusal {
	r := refusal{error: fmt.Errorf("the webhook answered %d", reply.StatusCode), wait: resilience.RetryAfter(reply.Header)}
	switch reply.StatusCode {
	case http.StatusGone:
		r.error, r.pause = fmt.Errorf("%w, which asks for no more events; check --outbox-url", r.error), gonePause
	case http.StatusTooManyRequests:
		r.pause, r.overloaded = max(r.wait, restMin), true
	case http.StatusServiceUnavailable:
		r.pause = r.wait
	case http.StatusBadGateway, http.StatusGatewayTimeout:
		r.overloaded = true
	}
	return r
}

// Close implements Sink. The transport is not the webhook's to close.
func (*webhook) Close() {}
