package live

import "net/http"

// tillTransport never resends a request. When a reused connection dies, net/http silently repeats a
// request that has no body, or whose body it can get again. So a request with no body gets a fresh
// connection, and any other loses its GetBody.
type tillTransport struct{ reusing, fresh http.Transport }

// NewTillTransport is how tills reach a real service.
func NewTillTransport() http.RoundTripper { return newTillTransport() }

func newTillTransport() *tillTransport {
	return &tillTransport{reusing: http.Transport{MaxIdleConnsPerHost: 256}, fresh: http.Transport{DisableKeepAlives: true}}
}

func (t *tillTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body == nil || r.Body == http.NoBody {
		return t.fresh.RoundTrip(r)
	}
	once := *r
	once.GetBody = nil
	return t.reusing.RoundTrip(&once)
}

func (t *tillTransport) close() { t.reusing.CloseIdleConnections() }
