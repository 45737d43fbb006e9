package sim

import (
	"net/http"
	"strings"
)

// This file gives replies the other forms that a real server or its gateway may give them. None changes what a reply means.

// embellish gives a JSON object a byte-order mark, and fields that a careful reader skips.
func embellish(reply *http.Response) {
	body, whole := reply.Body.(*recorder)
	if !whole {
		return
	}
	rest, isObject := strings.CutPrefix(body.String(), `{"`)
	if !isObject {
		return
	}
	extra := `"note":{"code":"UNAVAILABLE","amount":1,"items":[]},`
	if reply.StatusCode >= http.StatusBadRequest {
		extra += `"status":400,"amount":{"value":1},"items":[1],`
	}
	body.Reset()
	body.WriteString("\uFEFF{" + extra + `"` + strings.Replace(rest, `"currency":"EUR"`, `"currency":"eur"`, 1))
	reply.ContentLength = int64(body.Len())
}

// asFromGateway may take a 429's Retry-After away if that asks for the least, or replace its body with a page, or both.
func asFromGateway(reply *http.Response, chance uint64) {
	body, whole := reply.Body.(*recorder)
	if !whole || reply.StatusCode != http.StatusTooManyRequests {
		return
	}
	if chance%2 == 0 && reply.Header.Get("Retry-After") == "1" {
		reply.Header.Del("Retry-After")
	}
	if chance%3 == 0 {
		body.Reset()
		body.WriteString("<html><body>Too Many Requests</body></html>")
		reply.Header.Set("Content-Type", "text/html")
		reply.ContentLength = int64(body.Len())
	}
}
