package walletsim

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"safeledger/invariants/history"
	"safeledger/walletsim/internal/wire"
)

const maxControlBytes = 16 << 20

// ControlHandler serves c over HTTP, for a client made by NewRemote. It also answers GET
// /healthz and GET /statement.
func ControlHandler(c Control) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(rw http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(rw, "ok\n") })
	mux.Handle("POST /conditions", jsonHandler(func(ctx context.Context, in Conditions) (struct{}, error) {
		return struct{}{}, c.Set(ctx, in)
	}))
	mux.Handle("POST /expire-holds", jsonHandler(func(ctx context.Context, _ struct{}) (int, error) { return c.ExpireHolds(ctx) }))
	mux.Handle("POST /busy", jsonHandler(func(ctx context.Context, _ struct{}) (int, error) { return c.Busy(ctx) }))
	mux.Handle("POST /books", jsonHandler(c.Books))
	mux.Handle("GET /statement", StatementHandler(c))
	return http.NewCrossOriginProtection().Handler(mux)
}

// jsonHandler serves a function whose argument and result travel as JSON.
func jsonHandler[In, Out any](do func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		decoder := json.NewDecoder(http.MaxBytesReader(rw, r.Body, maxControlBytes))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&in)
		if err == nil {
			out, err = do(r.Context(), in)
		}
		if err != nil {
			http.Error(rw, err.Error(), http.StatusBadRequest)
			return
		}
		rw.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(rw).Encode(out) // this fails only if the caller has gone
	}
}

// NewRemote controls the wallet whose control port is at controlURL.
func NewRemote(controlURL string) Control {
	// Without keep-alives there is no connection to close, and none to go stale.
	return remote{strings.TrimSuffix(controlURL, "/"), &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

type remote struct {
	url    string
	client *http.Client
}

func (r remote) Set(ctx context.Context, c Conditions) error {
	_, err := callControl[struct{}](ctx, r, "/conditions", c)
	return err
}

func (r remote) ExpireHolds(ctx context.Context) (int, error) {
	return callControl[int](ctx, r, "/expire-holds", struct{}{})
}

func (r remote) Busy(ctx context.Context) (int, error) {
	return callControl[int](ctx, r, "/busy", struct{}{})
}

func (r remote) Books(ctx context.Context, origin time.Time) (history.Wallet, error) {
	return callControl[history.Wallet](ctx, r, "/books", origin)
}

func callControl[Out any](ctx context.Context, r remote, path string, in any) (out Out, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("wallet control %s: %w", path, err)
		}
	}()
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	response, err := r.client.Do(request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, wire.MaxBodyBytes))
		return out, fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(reason))
	}
	err = json.NewDecoder(response.Body).Decode(&out)
	return out, err
}
