package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/ogen-go/ogen/ogenerrors"

	"safeledger/service/api/till"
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
		if !a.Admission.TryAcquire() {
			a.refuse(r.Context(), w, r, refusal{till.ProblemCodeOVERLOADED, "this instance is full and stored nothing; repeat the key on the next one"})
			return
		}
		defer a.Admission.Release()
		// On a copy: net/http tells by its own Body that one was left half read, and then closes the connection.
		checked := *r
		checked.Body = &checkedBody{ReadCloser: r.Body, header: r.Header}
		routes.ServeHTTP(challenger{w}, &checked)
	}), nil
}

// challenger adds the challenge that every 401 must carry.
type challenger struct{ http.ResponseWriter }

func (c challenger) WriteHeader(status int) {
	if status == http.StatusUnauthorized {
		c.Header().Set("WWW-Authenticate", "Bearer")
	}
	c.ResponseWriter.WriteHeader(status)
}
