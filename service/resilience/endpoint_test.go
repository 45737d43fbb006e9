package resilience_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/resilience"
)

func TestEveryPartOfAURLAndEveryHeaderReachesTheRequest(t *testing.T) {
	e, err := resilience.ParseEndpoint("--url", "HTTPS://user:p%40ss@host:8443/a%2Fb/?code=k1",
		[]string{"X-Tag: one\r\n\r\n x-tag :two\t\n", "Host: inside", "User-Agent: ours"})
	testkit.Must(t, err)
	r := e.Request(t.Context(), "/debits", "reference=r", nil)
	user, password, _ := r.BasicAuth()
	testkit.Equal(t, "request", [5]string{r.URL.String(), user + " " + password, strings.Join(r.Header["X-Tag"], " "), r.Host, r.UserAgent()},
		[5]string{"https://host:8443/a%2Fb/debits?code=k1&reference=r", "user p@ss", "one two", "inside", "ours"})
}

func TestWhatCouldNotBeHonouredIsRefusedWithoutBeingRepeated(t *testing.T) {
	for cause, given := range map[string][]string{
		"after #":        {"http://host/#secret"},
		"port":           {"http://host:99999/secret"},
		"a space":        {"http://host/?key=a secret"},
		"keep one":       {"http://user:secret@host", "Authorization: secret"},
		"sets itself":    {"http://host", "idempotency-key: secret"},
		"no value":       {"http://host", "X-Key: "},
		"only one":       {"http://host", "Authorization: secret", "authorization: secret"},
		"'NAME: VALUE'":  {"http://host", "X-Key: a secret that was\nwrapped"},
		"starts with ht": {"http://:80/secret"},
	} {
		if _, err := resilience.ParseEndpoint("--url", given[0], given[1:]); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", given, err, cause)
		}
	}
}

func TestRetryAfterIsReadInSecondsOrAsADateAndIsBounded(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30": 30 * time.Second, "0.5": 500 * ms, "": 0, "-1": 0, "soon": 0, "NaN": 0, "1e99": time.Hour,
		"Mon, 02 Jan 2006 15:04:35 GMT": 30 * time.Second, "Mon, 02 Jan 2006 15:00:00 GMT": 0,
	} {
		testkit.Equal(t, text, resilience.RetryAfter(http.Header{"Retry-After": {text}, "Date": {"Mon, 02 Jan 2006 15:04:05 GMT"}}), want)
	}
}
