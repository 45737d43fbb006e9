package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ogen-go/ogen/ogenerrors"

	"safeledger/service/api/till"
	"safeledger/service/resilience"
)

// Handler is the API behind its admission limit.
func (a *API) Handler() (http.Handler, error) {
	routes, err := till.NewServer(a, a,
		till.WithErrorHandler(func(ctx context.Context, w http.ResponseWriter, r *http.Request, err error) {
			// Any other error is from writing an answer to a till that has gone.
			if _, unreadable := errors.AsType[ogenerrors.Error](err); unreadable {
				a.refuse(ctx, w, r, err)
			}
		}),
		till.WithNotFound(func(w http.ResponseWriter, r *http.Request) {
			a.refuse(r.Context(), w, r, refusal{till.ProblemCodeNOTFOUND, "no such path; the API has /v1/payments and /v1/reversals"})
		}),
		till.WithMethodNotAllowed(func(w http.ResponseWriter, r *http.Request, allowed string) {
			w.Header().Set("Allow", allowed)
			a.refuse(r.Context(), w, r, refusal{till.ProblemCodeMETHODNOTALLOWED, "this path takes " + allowed})
		}))
	if err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{arrived: time.Now(), traceState: traceState(r.Header)}
		// The body is read before a permit is taken, so that a till which sends slowly keeps nobody else out.
		body := readBody(r)
		_, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		claimant := resilience.Claimant{Scope: a.Keys.LastScope(key)}
		// A till that is owed a permit waits for it, but for no more than half of its own time.
		budget := resilience.Budget(v.arrived, a.Settings.ServerTotal, r.Header.Get("Request-Deadline-Ms"), r.Header.Get("X-Deadline"))
		if !a.Admission.Acquire(claimant, min(a.Settings.WalletDecisionCall, budget/2)) {
			a.refuse(r.Context(), w, r, refusal{till.ProblemCodeOVERLOADED, "this instance is full and stored nothing; repeat the key on the next one"})
			return
		}
		defer a.Admission.Release(claimant)
		// On a copy: net/http tells by its own Body that one was left half read, and then closes the connection.
		checked := r.WithContext(context.WithValue(r.Context(), visitKey{}, v))
		checked.Body = io.NopCloser(body)
		routes.ServeHTTP(challenger{w}, checked)
	}), nil
}

// maxTraceState is the length of tracestate that W3C trace context asks to have passed on.
const maxTraceState = 512

// traceState joins the tracestate headers, and drops whole entries from the end of one that is too long.
func traceState(header http.Header) string {
	state := strings.Join(header.Values("Tracestate"), ",")
	if len(state) > maxTraceState {
		state = state[:max(0, strings.LastIndexByte(state[:maxTraceState+1], ','))]
	}
	return state
}

// challenger adds the challenge that every 401 must carry.
type challenger struct{ http.ResponseWriter }

func (c challenger) WriteHeader(status int) {
	if status == http.StatusUnauthorized {
		c.Header().Set("WWW-Authenticate", "Bearer")
	}
	c.ResponseWriter.WriteHeader(status)
}
