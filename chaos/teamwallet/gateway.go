package teamwallet

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"
)

// callLimit is how long the wallet may take over one request, with the wait for the rate.
const callLimit = 10 * time.Second

// gateway passes requests to the wallet, with a named account in place of the scenario's.
type gateway struct {
	wallet   http.RoundTripper
	walletNo map[string]string // by the scenario's number
}

func (g gateway) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	// A request that has begun is seen to its end, so that restoring knows its effect.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), callLimit)
	defer cancel()
	r = r.Clone(ctx)
	r.Header.Del("User-Agent")
	// The parts of such a path are "", the version, "accounts", the number and the rest.
	if parts := strings.SplitN(r.URL.Path, "/", 5); len(parts) > 3 && parts[2] == "accounts" {
		if parts[3] = g.walletNo[parts[3]]; parts[3] == "" {
			g.refuse(rw, r)
			return
		}
		r.URL.Path, r.URL.RawPath = strings.Join(parts, "/"), ""
	}
	reply, err := g.wallet.RoundTrip(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer reply.Body.Close()
	for _, name := range []string{"Content-Type", "Date", "Retry-After"} {
		rw.Header()[name] = reply.Header[name]
	}
	rw.WriteHeader(reply.StatusCode)
	if _, err := io.Copy(rw, reply.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

// refuse answers for an account that the scenario does not have, as a wallet would. A till with quirks can name one.
func (gateway) refuse(rw http.ResponseWriter, r *http.Request) {
	rw.Header().Set("Content-Type", "application/json")
	body := `{"items":[]}`
	if r.Method == http.MethodPost {
		rw.WriteHeader(http.StatusNotFound)
		body = `{"code":"ACCOUNT_NOT_FOUND"}`
	}
	_, _ = io.WriteString(rw, body) // The fault handler keeps whatever is written.
}
