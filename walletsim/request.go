package walletsim

import (
	"net/http"
	"time"

	"safeledger/walletsim/faulty"
	"safeledger/walletsim/internal/wire"
)

// call is one API request, from its receipt to its reply.
type call struct {
	journalLine
	effects       faulty.Effects
	route         wire.Route
	holdID        string // of a call that names its hold by id
	key           string
	ttl           time.Duration
	header        http.Header
	invalidReason string // empty if the request is valid

	due       time.Duration // when its next step runs, if it is postponed
	journaled *journalLine  // its place in the journal, once it has ended

	// The rest is what the reply needs besides the journal line, as it was at the moment of the
	// effect.
	hold               *hold
	status             holdStatus
	expiresAt          time.Duration
	balance, available int64
}

// parse returns nil for a request that is not of the wallet API.
func (w *Wallet) parse(r *http.Request) *call {
	request, ofAPI := wire.ReadRequest(r)
	if !ofAPI || w.config.V1Only && request.Route.IsV2() {
		return nil
	}
	c := &call{route: request.Route, holdID: request.HoldID, key: request.Key, ttl: request.TTL, header: r.Header, invalidReason: request.InvalidReason}
	c.op, c.reference, c.amount, c.currency = request.Route.Op(), request.Reference, request.Amount, request.Currency
	if request.HoldID == "" {
		c.account = w.accountOrPlaceholder(request.Account)
	}
	return c
}

// accountOrPlaceholder needs no lock, because the map of accounts never changes.
func (w *Wallet) accountOrPlaceholder(no string) *account {
	if a := w.accounts[no]; a != nil {
		return a
	}
	return &account{Account: Account{No: no}, missing: true}
}
