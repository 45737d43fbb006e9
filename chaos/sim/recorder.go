package sim

import (
	"bytes"
	"net/http"
	"sync"
)

// recorder is a minimal http.ResponseWriter, which then serves as the body of the reply. Recorders are
// pooled, because a run makes one for every call.
type recorder struct {
	reply http.Response
	bytes.Buffer
}

var recorders = sync.Pool{New: func() any { return &recorder{reply: http.Response{Header: http.Header{}}} }}

func (r *recorder) Header() http.Header    { return r.reply.Header }
func (r *recorder) WriteHeader(status int) { r.reply.StatusCode = status }

// Close recycles the whole reply, so it must be the caller's last use of it.
func (r *recorder) Close() error {
	r.Reset()
	clear(r.reply.Header)
	r.reply.StatusCode = 0
	recorders.Put(r)
	return nil
}

func (r *recorder) response() *http.Response {
	if r.reply.StatusCode == 0 {
		r.reply.StatusCode = http.StatusOK
	}
	r.reply.Body, r.reply.ContentLength = r, int64(r.Len())
	return &r.reply
}

// serve runs a handler in its caller's goroutine, and returns nil if it broke the connection.
func serve(handler http.Handler, r *http.Request) (reply *http.Response) {
	defer func() {
		if value := recover(); value != nil && value != http.ErrAbortHandler { //nolint:errorlint // a panic value, never wrapped
			panic(value)
		}
	}()
	w := recorders.Get().(*recorder)
	handler.ServeHTTP(w, r)
	return w.response()
}
