package faulty

import (
	"math"
	"net/http"
	"strconv"

	"github.com/go-faster/jx"

	"safeledger/walletsim/internal/wire"
)

var (
	jsonType = []string{"application/json"}
	htmlType = []string{"text/html"}

	gatewayStatuses = [...]int{
		http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable,
		http.StatusGatewayTimeout, http.StatusFound,
	}
)

// Reply sends the true reply, or what the faults make of it. Half of the lost replies break the
// connection, by a panic with http.ErrAbortHandler. For the other half Reply returns false, and
// the handler must then stay silent until its caller leaves.
func (e *Effects) Reply(rw http.ResponseWriter, reply wire.Reply) (sent bool) {
	encoder := jx.GetEncoder()
	defer jx.PutEncoder(encoder)
	switch e.replyFault {
	case replyLost:
		if e.variant%2 == 0 {
			panic(http.ErrAbortHandler)
		}
		return false
	case replyReplaced:
		status := gatewayStatuses[e.variant%uint64(len(gatewayStatuses))]
		if status == http.StatusFound {
			rw.Header().Set("Location", "/maintenance")
		}
		rw.WriteHeader(status)
	case replyGarbled:
		e.garble(rw, encoder, reply)
	default:
		status := reply.Encode(encoder)
		if reply.Result == wire.RateLimited {
			rw.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(e.retryAfter.Seconds()))))
		}
		send(rw, status, jsonType, encoder.Bytes())
	}
	return true
}

func send(rw http.ResponseWriter, status int, contentType []string, body []byte) {
	rw.Header()["Content-Type"] = contentType
	rw.WriteHeader(status)
	_, _ = rw.Write(body) // This fails only if the caller has gone.
}
