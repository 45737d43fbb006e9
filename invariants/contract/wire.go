package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"safeledger/invariants/verdict"
	"safeledger/service/api/spec"
)

// maxWireFindings bounds the report on a wallet whose every reply is odd in a new way.
const maxWireFindings = 10

// listedReplies reads the OpenAPI files once.
var listedReplies = sync.OnceValues(func() (map[op]*openapi3.Responses, error) {
	replies := map[op]*openapi3.Responses{}
	for _, file := range [][]byte{spec.WalletV1, spec.WalletV2} {
		loader := openapi3.NewLoader()
		document, err := loader.LoadFromData(file)
		if err == nil {
			err = document.Validate(loader.Context)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the wallet's OpenAPI files: %w", err)
		}
		for _, path := range document.Paths.Map() {
			for _, operation := range path.Operations() {
				replies[op(operation.OperationID)] = operation.Responses
			}
		}
	}
	return replies, nil
})

// wireFormat gathers the ways in which replies depart from the API, one finding for each way.
type wireFormat struct {
	listed   map[op]*openapi3.Responses
	mu       sync.Mutex
	findings []*wireFinding
}

type wireFinding struct {
	oddity string
	first  exchange
	count  int
}

func (w *wireFormat) observe(x exchange, header http.Header, body []byte) {
	oddity := x.unreadable
	// A wallet may accept a reference that is too long, and must then echo it.
	if oddity == "" && (x.isAnswer() || x.got == refusal(unavailable)) && len(x.reference) <= maxNameBytes {
		oddity = schemaMismatch(w.listed[x.op].Status(x.got.status), header.Get("Content-Type"), body)
	}
	if oddity == "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.IndexFunc(w.findings, func(f *wireFinding) bool { return f.oddity == oddity }); i >= 0 {
		w.findings[i].count++
	} else if len(w.findings) < maxWireFindings {
		w.findings = append(w.findings, &wireFinding{oddity, x, 1})
	}
}

// stopsTheService reports whether there was a reply that the service could not read.
func (w *wireFormat) stopsTheService() bool {
	return slices.ContainsFunc(w.findings, func(f *wireFinding) bool { return f.first.unreadable != "" })
}

func (w *wireFormat) violations() (all []verdict.Violation) {
	for _, f := range w.findings {
		all = append(all, verdict.Violation{
			Message:  fmt.Sprintf("in %d of the replies, %s. %s", f.count, f.oddity, f.first.consequence()),
			Evidence: strings.TrimSuffix(f.first.asHTTP("", false), "\n"),
		})
	}
	return all
}

// consequence says what the service would do with a reply.
func (x exchange) consequence() string {
	switch {
	case x.op == readFunds:
		return "The service never makes this call, but the checks need it."
	case x.reading() != readAsAmbiguous:
		return "The service reads such a reply all the same, but a client made from the OpenAPI files would not."
	case x.op == debit || x.op == hold:
		return "The service would not know whether money had moved. Unless a lookup shows it at once, it declines the sale as WALLET_TIMEOUT, and reverses it."
	case x.op.moves():
		return fmt.Sprintf("The service would take the %s as unanswered, and repeat it until it alerts.", x.op)
	}
	return "The service would take the lookup as unanswered, and so could neither refund nor close the payment."
}

// schemaMismatch says how a readable reply departs from the one listed for its status, if it
// does. A refusal that is not listed for the call is for the money contracts to judge.
func schemaMismatch(listed *openapi3.ResponseRef, contentType string, body []byte) string {
	if listed == nil || len(listed.Value.Content) == 0 {
		return ""
	}
	media := listed.Value.Content.Get(strings.ToLower(contentType))
	if media == nil {
		return fmt.Sprintf("the Content-Type is %.60q, not application/json", contentType)
	}
	var value map[string]any
	if err := json.Unmarshal(body, &value); err != nil {
		return fmt.Sprintf("the body is not plain JSON (%v)", err)
	}
	maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil }) // Many encoders write null for a field that is absent.
	err := media.Schema.Value.VisitJSON(value)
	if err == nil {
		return ""
	}
	reason := err.Error()
	for cause := new(openapi3.SchemaError); errors.As(err, &cause); err = cause.Origin { // The innermost error is the easiest to read.
		if reason = fmt.Sprintf("at /%s: %s", strings.Join(cause.JSONPointer(), "/"), cause.Reason); cause.SchemaField == "enum" && value["code"] != nil {
			return ""
		}
	}
	return "the body breaks the OpenAPI schema " + reason
}
