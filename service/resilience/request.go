package resilience

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"
)

// Request is an outgoing request whose kilobyte of memory is used again.
type Request struct {
	http.Request
	target url.URL
	body   bytes.Buffer
	closer io.ReadCloser // net/http sends a body with its header only if it knows the type
}

var requests = sync.Pool{New: func() any {
	r := &Request{Request: http.Request{Header: http.Header{}}}
	r.closer = io.NopCloser(&r.body)
	return r
}}

// NewRequest copies its arguments. With a body it is a POST, and otherwise a GET.
func NewRequest(ctx context.Context, target *url.URL, header http.Header, body []byte) *Request {
	r := requests.Get().(*Request)
	clear(r.Header)
	maps.Copy(r.Header, header)
	r.target = *target
	made := http.Request{Method: http.MethodGet, URL: &r.target, Header: r.Header}
	if body != nil {
		r.body.Reset()
		r.body.Write(body)
		made.Method, made.Body, made.ContentLength = http.MethodPost, r.closer, int64(len(body))
	}
	r.Request = *made.WithContext(ctx)
	return r
}

// Free must be the last use of r and of its reply. The transport must be done
// with r by then, as a Transport is when RoundTrip returns.
func (r *Request) Free() { requests.Put(r) }
