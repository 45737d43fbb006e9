package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"safeledger/service/api/spec"
)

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

// schemaMismatch says how a reply departs from those listed, if it does.
func schemaMismatch(listed *openapi3.Responses, status int, contentType string, body []byte) string {
	reply := listed.Status(status)
	if reply == nil {
		return fmt.Sprintf("the OpenAPI file does not list status %d for this call", status)
	}
	if len(reply.Value.Content) == 0 { // any body will do
		return ""
	}
	media := reply.Value.Content.Get(strings.ToLower(contentType))
	if media == nil {
		return fmt.Sprintf("the %d reply has Content-Type %q, not application/json", status, contentType)
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return fmt.Sprintf("the %d reply is not JSON: %v", status, err)
	}
	err := media.Schema.Value.VisitJSON(value)
	if err == nil {
		return ""
	}
	reason := err.Error()
	for cause := new(openapi3.SchemaError); errors.As(err, &cause); err = cause.Origin { // The innermost error is the easiest to read.
		reason = fmt.Sprintf("at /%s: %s", strings.Join(cause.JSONPointer(), "/"), cause.Reason)
	}
	return fmt.Sprintf("the %d reply breaks the OpenAPI schema %s", status, reason)
}
