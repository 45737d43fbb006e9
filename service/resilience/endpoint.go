package resilience

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Endpoint is where a dependency is, and what every request to it carries.
type Endpoint struct {
	URL    url.URL
	Header http.Header
}

// UserAgent is sent unless a setting gives another.
const UserAgent = "safeledger"

// ownHeaders are set for each request by the service or by net/http, so a setting cannot give them.
var ownHeaders = []string{
	"Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Expect", "Idempotency-Key",
	"Range", "Te", "Traceparent", "Tracestate", "Trailer", "Transfer-Encoding", "Upgrade", "X-Deadline",
}

// ParseEndpoint reads the URL that a flag gives, and headers of the form
// "NAME: VALUE". Credentials move from the URL into a header. No error repeats
// what was given, since that may be a secret.
func ParseEndpoint(flag, address string, headers []string) (Endpoint, error) {
	target, err := url.Parse(strings.TrimSpace(address))
	if err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https" {
		return Endpoint{}, fmt.Errorf("%s must be a URL that starts with http:// or https://", flag)
	}
	if err := CheckURL(flag, target); err != nil {
		return Endpoint{}, err
	}
	header, err := ParseHeaders(flag, headers)
	if err != nil {
		return Endpoint{}, err
	}
	if user := target.User; user != nil {
		if header["Authorization"] != nil {
			return Endpoint{}, fmt.Errorf("%s holds a user name, and an Authorization header is given too; keep one", flag)
		}
		password, _ := user.Password()
		(&http.Request{Header: header}).SetBasicAuth(user.Username(), password)
		target.User = nil
	}
	if header["User-Agent"] == nil {
		header.Set("User-Agent", UserAgent)
	}
	return Endpoint{*target, header}, nil
}

// CheckURL refuses the parts of a URL that no request could carry as they are written.
func CheckURL(flag string, target *url.URL) error {
	if port := target.Port(); port != "" {
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return fmt.Errorf("the port of %s must be from 1 to 65535", flag)
		}
	}
	switch {
	case target.Fragment != "":
		return fmt.Errorf("%s has a part after #, which is never sent; write a # that belongs to it as %%23", flag)
	case strings.Contains(target.RawQuery, " "):
		return fmt.Errorf("the query of %s has a space; write it as %%20", flag)
	}
	return nil
}

// ParseHeaders reads headers of the form "NAME: VALUE". No error repeats a value.
func ParseHeaders(flag string, lines []string) (http.Header, error) {
	header := http.Header{}
	// An environment variable or a file gives several headers as several lines.
	lines = strings.Split(strings.Join(lines, "\n"), "\n")
	for i, line := range slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }) {
		name, value, found := strings.Cut(line, ":")
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		once := name == "Host" || name == "User-Agent" || name == "Authorization"
		switch {
		case !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value),
			name == "Host" && !httpguts.ValidHostHeader(value):
			return nil, fmt.Errorf("header %d for %s is not of the form 'NAME: VALUE'", i+1, flag)
		case value == "":
			return nil, fmt.Errorf("header %d for %s has no value", i+1, flag)
		case slices.Contains(ownHeaders, name):
			return nil, fmt.Errorf("header %d for %s is %s, which the service sets itself; leave it out", i+1, flag, name)
		case once && header[name] != nil:
			return nil, fmt.Errorf("header %d for %s is a second %s, and a request can have only one", i+1, flag, name)
		}
		header.Add(name, value)
	}
	return header, nil
}

// Request makes a POST of body, or with no body a GET. path, which must be
// escaped already, and query are added to those of the endpoint's URL.
func (e *Endpoint) Request(ctx context.Context, path, query string, body []byte) *http.Request {
	target := e.URL
	if path != "" {
		target.RawPath = strings.TrimRight(e.URL.EscapedPath(), "/") + path
		target.Path, _ = url.PathUnescape(target.RawPath) // Both parts were escaped by package url.
	}
	if query != "" {
		target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+query, "&")
	}
	r := http.Request{Method: http.MethodGet, URL: &target, Host: e.Header.Get("Host"), Header: e.Header.Clone()}
	if r.Header == nil {
		r.Header = http.Header{}
	}
	if body != nil {
		r.Method, r.Body, r.ContentLength = http.MethodPost, io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return r.WithContext(ctx)
}
