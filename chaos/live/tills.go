package live

import "net/http"

// tillTransport never resends. net/http silently repeats a request on a reused
// connection that dies if it has no body, or can get its body again.
type tillTransport struct{ reusing, fresh http.Transport }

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
