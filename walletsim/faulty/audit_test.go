package faulty_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/internal/testkit"
	"safeledger/walletsim/faulty"
)

// audited sends requests to a wallet that mishandles those that say how, and describes the audited journal.
// A request is a path, a reference, and "before", "after", "slow" or nothing.
func audited(t *testing.T, requests ...string) (journal string) {
	synctest.Test(t, func(t *testing.T) {
		wallet, origin := newWallet(t), time.Now()
		h := faulty.New(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.Header.Get("Mishap") {
			case "after":
				wallet.ServeHTTP(httptest.NewRecorder(), r)
				fallthrough
			case "before":
				w.WriteHeader(http.StatusBadGateway)
			case "slow":
				defer time.Sleep(5 * time.Second)
				fallthrough
			default:
				wallet.ServeHTTP(w, r)
			}
		}), faulty.Options{})
		for _, request := range requests {
			words := append(strings.Fields(request), "")
			r := httptest.NewRequest(http.MethodPost, words[0], strings.NewReader(`{"reference":"`+words[1]+`","amount":7,"currency":"EUR","ttlSeconds":3}`))
			r.Header.Set("Idempotency-Key", words[1])
			r.Header.Set("Mishap", words[2])
			go h.ServeHTTP(httptest.NewRecorder(), r)
			time.Sleep(time.Second)
		}
		time.Sleep(time.Minute)
		h.Close()
		found, err := h.Audit(t.Context(), origin)
		testkit.Must(t, err)
		for _, e := range found.Journal {
			journal += fmt.Sprint(e.At, " ", e.Op, " ", e.Result, "; ")
		}
		for _, mishap := range found.Mishaps {
			journal += fmt.Sprint("mishap ", mishap.Entry, "; ")
		}
	})
	return strings.TrimSuffix(journal, "; ")
}

func TestAnAuditSettlesWhatTheWalletLeftUnanswered(t *testing.T) {
	const debit, credit, hold = "/v1/accounts/A/debits r ", "/v1/accounts/A/credits r2 ", "/v2/accounts/A/holds h "
	for want, requests := range map[string][]string{
		"0s debit DROPPED; mishap 0":                      {debit + "before"},
		"0s debit APPLIED; mishap 0":                      {debit + "after"},
		"0s debit DROPPED; 1s debit APPLIED; mishap 0":    {debit + "before", debit},
		"0s credit APPLIED; 1s credit REPEATED; mishap 0": {credit + "after", credit},
		"0s credit DROPPED; 1s credit APPLIED; mishap 0":  {credit + "before", credit},
		"1s debit REPEATED; 1s debit APPLIED":             {debit + "slow", debit},
		"0s hold APPLIED; 3s expire APPLIED; mishap 0":    {hold + "after"},
		"0s hold APPLIED; 1s debit APPLIED; 2s credit APPLIED; 3s debit REPEATED; 3s expire APPLIED; 4s credit DROPPED; mishap 5": {
			hold, debit, credit, debit, credit + "before",
		},
	} {
		testkit.Equal(t, fmt.Sprint(requests), audited(t, requests...), want)
	}
}

func TestTheJournalReadsAnyReplyThatTheAPIAllows(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{429, "slow down", "RATE_LIMITED"},
		{409, `{"code":"INSUFFICIENT_FUNDS","status":409,"amount":{"available":1}}`, "INSUFFICIENT_FUNDS"},
		{200, "\uFEFF" + `{"holdId":"a/b","status":"CAPTURED","HoldID":7}`, "APPLIED"},
		{503, `{"Code":"UNAVAILABLE"}`, "UNKNOWN"},
	} {
		h := faulty.New(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}), faulty.Options{})
		h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v2/holds/a%2Fb/capture", strings.NewReader("{}")))
		testkit.Equal(t, c.body, h.Journal(time.Now())[0].Result, c.want)
	}
}
