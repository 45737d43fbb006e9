// Package wire is the wallet API as it travels over HTTP: its routes, requests and replies, and
// the journal's names for them. The simulated wallet and package faulty both use it.
package wire

import (
	"net/http"
	"net/url"
	"strings"
)

// Route is one of the API's calls.
type Route uint8

// The routes.
const (
	PostDebit Route = iota
	PostCredit
	GetDebits
	GetAccount
	PostHold // this one and the rest are v2
	PostCapture
	PostRelease
	GetHolds
	GetHold
)

// IsV2 reports whether the route belongs to the holds API.
func (r Route) IsV2() bool { return r >= PostHold }

// Op is the operation under which the journal records the route.
func (r Route) Op() Op { return routes[r].op }

// NamesHold reports whether the route's path names a hold. All other paths name an account.
func (r Route) NamesHold() bool { return r == PostCapture || r == PostRelease || r == GetHold }

// isSearch reports whether the route looks for a reference, and answers with a list.
func (r Route) isSearch() bool { return r == GetDebits || r == GetHolds }

// routes is matched by hand, because ServeMux alone would cost as much as the rest of a debit.
var routes = [...]struct {
	method, prefix, suffix string
	op                     Op
}{
	PostDebit:   {http.MethodPost, "/v1/accounts/", "/debits", OpDebit},
	PostCredit:  {http.MethodPost, "/v1/accounts/", "/credits", OpCredit},
	GetDebits:   {http.MethodGet, "/v1/accounts/", "/debits", OpLookup},
	GetAccount:  {http.MethodGet, "/v1/accounts/", "", OpLookup},
	PostHold:    {http.MethodPost, "/v2/accounts/", "/holds", OpHold},
	PostCapture: {http.MethodPost, "/v2/holds/", "/capture", OpCapture},
	PostRelease: {http.MethodPost, "/v2/holds/", "/release", OpRelease},
	GetHolds:    {http.MethodGet, "/v2/accounts/", "/holds", OpLookup},
	GetHold:     {http.MethodGet, "/v2/holds/", "", OpLookup},
}

// match finds a request's route, and the account number or hold id in its path.
func match(r *http.Request) (_ Route, subject string, ok bool) {
	path, escaped := r.URL.Path, r.URL.RawPath != "" // A hold's id may have an escaped slash.
	if escaped {
		path = r.URL.EscapedPath()
	}
	for i := range routes {
		shape := &routes[i]
		rest, hasPrefix := strings.CutPrefix(path, shape.prefix)
		subject, hasSuffix := strings.CutSuffix(rest, shape.suffix)
		if hasPrefix && hasSuffix && r.Method == shape.method && subject != "" && !strings.Contains(subject, "/") {
			if escaped {
				subject, _ = url.PathUnescape(subject) // EscapedPath escaped it.
			}
			return Route(i), subject, len(subject) <= maxNameBytes
		}
	}
	return 0, "", false
}
