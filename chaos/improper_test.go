package chaos

import (
	"net/http"
	"testing"

	"golang.org/x/net/http/httpguts"

	"safeledger/invariants/history"
)

// A request that never leaves its till would be blamed on the service.
func TestEveryImproperRequestOfTheRealWorldsCanBeSent(t *testing.T) {
	for _, form := range alwaysImproper {
		d := draft{header: http.Header{}}
		improper[form](&d, &till{record: &history.Sale{}}, unknownID)
		for name, values := range d.header {
			for _, value := range values {
				if !httpguts.ValidHeaderFieldValue(value) && !onlySimulated[form] {
					t.Errorf("net/http will not send the %s of the form %s", name, form)
				}
			}
		}
	}
}
