package resilience

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Endpoint reads a dependency's URL and headers. Credentials move from the URL
// into a header, and no error repeats what was given: it may be a secret.
func Endpoint(flag, address string, headers []string) (*url.URL, http.Header, error) {
	target, err := url.Parse(address)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, nil, fmt.Errorf("%s must be a URL that starts with http:// or https://", flag)
	}
	carrier := http.Request{Header: http.Header{"User-Agent": {"safeledger"}}}
	if user := target.User; user != nil {
		password, _ := user.Password()
		carrier.SetBasicAuth(user.Username(), password)
		target.User = nil
	}
	for i, line := range headers {
		name, value, found := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, nil, fmt.Errorf("header %d for %s is not of the form 'NAME: VALUE'", i+1, flag)
		}
		carrier.Header.Set(name, value)
	}
	return target, carrier.Header, nil
}
