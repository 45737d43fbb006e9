package outbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Webhook posts each event to one URL. Any 2xx accepts it; a redirect does not.
type Webhook struct {
	transport http.RoundTripper
	url       *url.URL
	header    http.Header
	signer    *webhooks.Webhook
}

// NewWebhook sends header with each event, and with a secret signs it as Standard Webhooks say.
func NewWebhook(transport http.RoundTripper, target *url.URL, header http.Header, secret string) (*Webhook, error) {
	w := &Webhook{transport: transport, url: target, header: header}
	w.header.Set("Content-Type", contentType)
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
	header := w.header
	if w.signer != nil {
		now := time.Now()
		signature, err := w.signer.Sign(id, now, event)
		if err != nil {
			return err
		}
		header = header.Clone()
		header.Set("Webhook-Id", id)
		header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
		header.Set("Webhook-Signature", signature)
	}
	request := http.Request{
		Method: http.MethodPost, URL: w.url, Header: header,
		Body: io.NopCloser(bytes.NewReader(event)), ContentLength: int64(len(event)),
	}
	reply, err := w.transport.RoundTrip(request.WithContext(ctx))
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
