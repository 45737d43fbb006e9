package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// RoundTrip sends another program's request to the wallet, under the sandbox's safeguards. The
// request's path is that of the wallet API, such as /v1/accounts/A/debits; its host is ignored.
// It waits for the rate limit, adds the credentials, and records what restoring needs. It sends
// nothing for an account that was not borrowed, or a hold that it has not seen.
func (s *Sandbox) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		if body, err = io.ReadAll(io.LimitReader(r.Body, maxReplyBytes)); err != nil {
			return nil, err
		}
	}
	q, err := s.recognise(r, body)
	if err != nil {
		return nil, err
	}
	_, delay := s.client.pacer.reserve(1)
	if err := sleep(r.Context(), delay); err != nil {
		return nil, err
	}
	if err := s.books.noteRequest(q); err != nil {
		return nil, err
	}
	x := exchange{request: q}
	response, reply, err := s.client.roundTrip(r.Context(), q, r.Header, body)
	if err != nil {
		return nil, errors.New(s.client.redact(s.client.unreachable(err)))
	}
	s.client.read(&x, response, reply)
	s.books.noteReply(x)
	response.Header.Del("Content-Length")
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(reply)), int64(len(reply))
	return response, nil
}

var apiPath = regexp.MustCompile(`^(/v[12]/(?:accounts|holds)/)([^/]+)(/[a-z]+)?$`)

// recognise finds which call of the API a request is.
func (s *Sandbox) recognise(r *http.Request, body []byte) (q request, err error) {
	parts := apiPath.FindStringSubmatch(r.URL.EscapedPath())
	for o, route := range routes {
		if parts != nil && route.prefix == parts[1] && route.suffix == parts[3] && o.method() == r.Method {
			q.op = o
		}
	}
	if q.op == "" {
		return q, errors.New("the request is not a call of the wallet API")
	}
	name, _ := url.PathUnescape(parts[2]) // EscapedPath escaped it.
	if strings.HasSuffix(parts[1], "/holds/") {
		h, known := s.books.holdByID(name)
		if !known {
			return q, errors.New("the request names a hold that this run did not place")
		}
		q.account, q.reference, q.holdID, q.amount = h.account, h.reference, h.id, h.amount
		return q, nil
	}
	if q.account, q.reference = name, r.URL.Query().Get("reference"); !slices.Contains(s.Accounts(), name) {
		return q, errors.New("the request names an account that was not given with --accounts")
	}
	if q.op.creates() {
		var movement struct {
			Reference string
			Amount    int64
		}
		if err := json.Unmarshal(body, &movement); err != nil {
			return q, fmt.Errorf("the request's body is not a movement: %w", err)
		}
		q.reference, q.amount = movement.Reference, movement.Amount
	}
	return q, nil
}
