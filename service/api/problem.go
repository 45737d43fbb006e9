package api

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ogen-go/ogen/ogenerrors"
	"github.com/ogen-go/ogen/validate"

	"safeledger/service/api/till"
	"safeledger/service/authorize"
	"safeledger/service/ledger"
)

// refusal is an error whose words are for the till.
type refusal struct {
	code   till.ProblemCode
	detail string
}

func (r refusal) Error() string { return r.detail }

func badRequest(format string, args ...any) error {
	return refusal{till.ProblemCodeBADREQUEST, fmt.Sprintf(format, args...)}
}

var statusOf = map[till.ProblemCode]int{
	till.ProblemCodeBADREQUEST:       http.StatusBadRequest,
	till.ProblemCodeUNAUTHORIZED:     http.StatusUnauthorized,
	till.ProblemCodeNOTFOUND:         http.StatusNotFound,
	till.ProblemCodeMETHODNOTALLOWED: http.StatusMethodNotAllowed,
	till.ProblemCodeINFLIGHT:         http.StatusConflict,
	till.ProblemCodeTOOLARGE:         http.StatusRequestEntityTooLarge,
	till.ProblemCodeKEYREUSED:        http.StatusUnprocessableEntity,
	till.ProblemCodeOUTCOMEUNKNOWN:   http.StatusServiceUnavailable,
	till.ProblemCodeOVERLOADED:       http.StatusServiceUnavailable,
}

// ProblemCodes lists every problem's code.
func ProblemCodes() (codes []string) {
	for code := range statusOf {
		codes = append(codes, string(code))
	}
	return codes
}

// NewError implements till.Handler.
func (a *API) NewError(_ context.Context, err error) *till.ProblemStatusCodeWithHeaders {
	r := a.explain(err)
	a.Metrics.Problem(string(r.code))
	status := statusOf[r.code]
	problem := &till.ProblemStatusCodeWithHeaders{
		StatusCode: status,
		Response:   till.Problem{Title: http.StatusText(status), Status: status, Code: r.code, Detail: r.detail},
	}
	if status == http.StatusConflict || status == http.StatusServiceUnavailable {
		problem.RetryAfter = a.retryAfter(0)
	}
	return problem
}

// retryAfter is the setting, or what the wallet has asked for if that is longer.
func (a *API) retryAfter(asked time.Duration) till.OptInt {
	return till.NewOptInt(int(math.Ceil(max(a.Settings.RetryAfter, asked).Seconds())))
}

func (a *API) explain(err error) refusal {
	if r, ok := errors.AsType[refusal](err); ok {
		return r
	}
	if undecodable, ok := errors.AsType[*ogenerrors.DecodeRequestError](err); ok {
		return refusal{till.ProblemCodeBADREQUEST, explainBody(undecodable.Err)}
	}
	if param, ok := errors.AsType[*ogenerrors.DecodeParamError](err); ok {
		return refusal{till.ProblemCodeBADREQUEST, fmt.Sprintf("%s %s: %v", param.In, param.Name, param.Err)}
	}
	switch {
	case errors.Is(err, ogenerrors.ErrSecurityRequirementIsNotSatisfied):
		return refusal{till.ProblemCodeUNAUTHORIZED, "send the till's key as Authorization: Bearer KEY"}
	case errors.Is(err, ledger.ErrNotFound):
		return refusal{till.ProblemCodeNOTFOUND, "this scope has no such payment or reversal"}
	case errors.Is(err, authorize.ErrInFlight):
		return refusal{till.ProblemCodeINFLIGHT, err.Error()}
	case errors.Is(err, authorize.ErrKeyReused):
		return refusal{till.ProblemCodeKEYREUSED, err.Error()}
	}
	a.Log.Warn("a till was told OUTCOME_UNKNOWN", "error", err)
	return refusal{till.ProblemCodeOUTCOMEUNKNOWN, "the ledger did not confirm the request; repeat it under the same key"}
}

// tidy drops the generated decoder's account of its own layers.
var tidy = strings.NewReplacer("callback: ", "", "decode application/json: ", "", "decode Sale: ", "",
	"decode ReversalTarget: ", "", "validate: ", "", "decode field", "field")

// maxDetail keeps a problem from echoing a whole body.
const maxDetail = 300

func explainBody(err error) string {
	if _, wrong := errors.AsType[*validate.InvalidContentTypeError](err); wrong || strings.HasPrefix(err.Error(), "parse media type") {
		return "Content-Type must be application/json"
	}
	detail := "bad JSON body: " + tidy.Replace(err.Error())
	return strings.ToValidUTF8(detail[:min(len(detail), maxDetail)], "?")
}

// refuse answers outside a generated handler.
func (a *API) refuse(ctx context.Context, w http.ResponseWriter, _ *http.Request, err error) {
	problem := a.NewError(ctx, err)
	w.Header().Set("Content-Type", "application/problem+json")
	if problem.RetryAfter.Set {
		w.Header().Set("Retry-After", strconv.Itoa(problem.RetryAfter.Value))
	}
	w.WriteHeader(problem.StatusCode)
	body, _ := problem.Response.MarshalJSON() // it has no failing path
	_, _ = w.Write(body)
}
