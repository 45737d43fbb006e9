package faulty

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"safeledger/invariants/history"
	"safeledger/walletsim/internal/wire"
)

// Movement is a debit or a credit.
type Movement struct {
	Account   string `json:"-"`
	Reference string `json:"reference"`
	Amount    int64  `json:"amount"`
	Currency  string `json:"currency"`
}

// Debit takes money as a legacy system does. No fault strikes it, and the journal has it as a legacy debit.
func (h *Handler) Debit(m Movement) { h.move(history.OpLegacy, "/debits", m) }

// TopUp adds money. No fault strikes it, and the journal has it as a top-up.
func (h *Handler) TopUp(m Movement) { h.move(history.OpTopUp, "/credits", m) }

func (h *Handler) move(op, suffix string, m Movement) {
	body, _ := json.Marshal(m) // Text and numbers always encode.
	r := ownRequest(h.open, http.MethodPost, "/v1/accounts/"+url.PathEscape(m.Account)+suffix, body)
	r.Header.Set("Content-Type", "application/json")
	request, _ := wire.ReadRequest(withBody(r, body))
	h.mu.Lock()
	c := h.begin(request)
	c.entry.Op = op
	h.mu.Unlock()
	h.land(c, r)
}

// HasHolds reports whether the wallet serves the holds API.
func (h *Handler) HasHolds(ctx context.Context, account string) bool {
	status := h.ask(lookup(ctx, wire.GetHolds, account, "none")).status
	return status != http.StatusNotFound && status != http.StatusMethodNotAllowed && status != http.StatusNotImplemented
}

// lookup asks for the debit or the hold that has a reference.
func lookup(ctx context.Context, route wire.Route, account, reference string) *http.Request {
	path := "/v1/accounts/" + url.PathEscape(account) + "/debits"
	if route == wire.GetHolds {
		path = "/v2/accounts/" + url.PathEscape(account) + "/holds"
	}
	return ownRequest(ctx, http.MethodGet, path+"?reference="+url.QueryEscape(reference), nil)
}

func ownRequest(ctx context.Context, method, target string, body []byte) *http.Request {
	r, _ := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body)) // Its parts are escaped.
	return r
}
