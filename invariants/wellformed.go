package invariants

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/uuid"

	"safeledger/invariants/history"
	"safeledger/service/api/spec"
)

func wellFormed(e *evidence, f *findings) {
	for _, flaw := range e.Flaws {
		f.blame(nil, "at %s, %s", flaw.At.Round(time.Millisecond), flaw.What)
	}
	checked := map[replyShape]string{}
	for i := range e.cases {
		c := &e.cases[i]
		if c.stored() && e.Detailed && !e.wellFormedID(c) {
			f.blame(c, "its id is no version 7 UUID of the time of its request")
		}
		for j := range c.sale.Exchanges {
			x := &c.sale.Exchanges[j]
			if x.Code == 0 {
				continue
			}
			f.Examined++
			shape := shapeOf(x, e.Detailed)
			problem, known := checked[shape]
			if !known {
				problem = shape.problem()
				checked[shape] = problem
			}
			if problem == "" && e.Detailed {
				problem = e.badRetryAfter(c, x)
			}
			if problem != "" {
				f.blame(c, "the reply %d %s to a %s request %s", x.Code, x.Body, x.Kind, problem)
			}
		}
	}
}

// wellFormedID reports whether a payment's id has the layout that keeps the ledger's rows in order of time.
func (e *evidence) wellFormedID(c *caseFile) bool {
	id, err := uuid.Parse(c.ID)
	made := time.Unix(id.Time().UnixTime()).Sub(e.Start)
	return err == nil && id.Version() == 7 && id.Variant() == uuid.RFC4122 && made >= -time.Second && made <= c.CreatedAt+time.Second
}

// replyShape is a reply without its id. Millions of replies have only a few shapes, and each is checked once.
type replyShape struct {
	kind                       string
	code                       int
	beforeID, afterID, headers string
	hasID, hasHeaders          bool
	mayAddFields               bool // The OpenAPI file allows that, but our own service has no reason to.
}

// anyID stands in for a reply's id.
const anyID = "00000000-0000-7000-8000-000000000000"

func shapeOf(x *history.Exchange, hasHeaders bool) replyShape {
	shape := replyShape{kind: x.Kind, code: x.Code, beforeID: x.Body, headers: x.Headers, hasHeaders: hasHeaders}
	if len(x.ID) == len(anyID) {
		shape.beforeID, shape.afterID, shape.hasID = strings.Cut(x.Body, x.ID)
	}
	return shape
}

// tillAPI is the OpenAPI file's operation for each kind of exchange. Every operation has the same problems.
var tillAPI = sync.OnceValue(func() map[string]*openapi3.Operation {
	api, err := openapi3.NewLoader().LoadFromData(spec.Till)
	if err != nil {
		panic(err) // The file is built in, and a test loads it.
	}
	payments := api.Paths.Value("/v1/payments")
	return map[string]*openapi3.Operation{
		history.Pay: payments.Post, history.PayChanged: payments.Post, history.PaymentStatus: payments.Get,
		history.Reverse: api.Paths.Value("/v1/reversals").Post, history.ReverseStatus: api.Paths.Value("/v1/reversals/{reversalId}").Get,
	}
})

var retryableReasons = []string{"WALLET_UNAVAILABLE", "WALLET_TIMEOUT", "FRAUD_UNAVAILABLE", "DEADLINE_EXCEEDED"}

var statusOfProblem = map[string]int{
	"BAD_REQUEST": 400, "UNAUTHORIZED": 401, "NOT_FOUND": 404, "METHOD_NOT_ALLOWED": 405, "IN_FLIGHT": 409, "TOO_LARGE": 413,
	"KEY_REUSED": 422, "OUTCOME_UNKNOWN": 503, "OVERLOADED": 503,
}

// problem says how a reply departs from the OpenAPI file, if it does.
func (s replyShape) problem() string {
	body, reply := s.beforeID, history.Exchange{Headers: s.headers}
	if s.hasID {
		body += anyID + s.afterID
	}
	responses := cmp.Or(tillAPI()[s.kind], tillAPI()[history.Pay]).Responses
	for contentType, media := range cmp.Or(responses.Status(s.code), responses.Default()).Value.Content { // Each response has one.
		var fields map[string]any
		if err := json.Unmarshal([]byte(body), &fields); err != nil {
			return "is no JSON object"
		}
		if err := media.Schema.Value.VisitJSON(fields); err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			return "breaks the OpenAPI file: " + reason
		}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if media.Schema.Value.Properties[name] == nil && !s.mayAddFields {
				return "has the field " + name + ", which the OpenAPI file lacks"
			}
		}
		if sent := cmp.Or(reply.Header("Content-Type"), "application/json"); s.hasHeaders && sent != contentType {
			return "has the Content-Type " + sent
		}
		return s.inconsistency(fields, &reply)
	}
	return ""
}

// inconsistency checks what the OpenAPI file says only in words.
func (s replyShape) inconsistency(fields map[string]any, reply *history.Exchange) string {
	reason, declined := fields["declineReason"].(string)
	retryable, saysRetryable := fields["retryable"].(bool)
	code, isProblem := fields["code"].(string)
	switch {
	case declined != saysRetryable || retryable != slices.Contains(retryableReasons, reason):
		return "is wrong about whether it is retryable"
	case isProblem && (statusOfProblem[code] != s.code || fields["status"] != float64(s.code) || fields["detail"] == "" || fields["title"] == ""):
		return "has a code, status, title or detail that does not fit"
	case !s.hasHeaders:
	case (s.code == 401) != (reply.Header("Www-Authenticate") != ""), (s.code == 405) != (reply.Header("Allow") != ""):
		return "lacks WWW-Authenticate or Allow, or should not have it"
	}
	return ""
}

// badRetryAfter requires the header on exactly the replies that ask a till to come back, with the set value or the wallet's own.
func (e *evidence) badRetryAfter(c *caseFile, x *history.Exchange) string {
	header := x.Header("Retry-After")
	if wanted := x.Code == 409 || x.Code == 503 || x.Code == 201 && slices.Contains(retryableReasons, x.Reason); !wanted {
		if header != "" {
			return "has a Retry-After"
		}
		return ""
	}
	seconds, _ := strconv.Atoi(header)
	least, most := e.more.RetryAfter, e.more.RetryAfter
	if x.Reason == "WALLET_UNAVAILABLE" && c.Limit == "" && !x.Replayed {
		most = max(most, time.Minute) // It may be what is left of a pause.
		if take := c.tillsCall(history.OpDebit, history.OpHold); take != nil {
			askedLeast, askedMost := e.askedPause(take)
			if most = max(e.more.RetryAfter, askedMost); !take.Unclear {
				least = max(least, askedLeast)
			}
		}
	}
	if got := time.Duration(seconds) * time.Second; got < least || got > most {
		return fmt.Sprintf("has the Retry-After %q, where %s was due", header, least)
	}
	return ""
}
