package production

import (
	"fmt"
	"net"
	"testing"

	"safeledger/internal/testkit"
)

func TestOneScopesStalledBodiesKeepNoOtherTillOut(t *testing.T) {
	s := newSite(t)
	in := s.serve(launch{})
	rival := s.run("keys", "create", "--scope", "rival")
	for i := range 1100 { // The default --max-in-flight is 1,024.
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", in.api)
		testkit.Must(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "POST /v1/payments HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
			"Idempotency-Key: %d\r\nContent-Length: 100\r\n\r\n{", rival, i)
	}
	for range 80 {
		wantIn(t, in.sell(), `"status":"APPROVED"`)
	}
}
