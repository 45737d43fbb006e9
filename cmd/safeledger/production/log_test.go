package production

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"safeledger/internal/testkit"
)

func TestNeitherAFullNorAClosedLogStopsASale(t *testing.T) {
	s := newSite(t)
	reader, writer, err := os.Pipe()
	testkit.Must(t, err)
	defer writer.Close()
	in := s.serve(launch{stderr: writer, flags: map[string]string{"breaker-open": "200ms", "breaker-open-max": "200ms"}})
	outage := func() {
		s.walletDown.Store(true)
		testkit.Await(t, "the breaker to open", func() bool {
			wantIn(t, in.sell(), "WALLET_UNAVAILABLE")
			return in.metric("breaker_state") == 2 || t.Failed()
		})
		s.walletDown.Store(false)
		in.recovers()
	}
	go func() { _, _ = writer.Write(make([]byte, 4<<20)) }() // This fills the pipe, and ends when the reader is closed.
	time.Sleep(100 * time.Millisecond)
	outage()
	testkit.Must(t, reader.Close())
	outage()
	if lost := in.metric("log_lines_lost_total"); lost < 1 {
		t.Errorf("%v lines are counted as lost", lost)
	}
	in.wantBooksToMatch()
}

func TestTheCauseOfFailingWalletCallsIsNamedOnce(t *testing.T) {
	s := newSite(t)
	untrusted := httptest.NewUnstartedServer(s.wallet)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for cause, wallet := range map[string]string{
		"401 Unauthorized": s.listen(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "no access to "+r.URL.Path, http.StatusUnauthorized)
		}),
		"unknown authority": untrusted.URL,
	} {
		in := s.serve(launch{flags: map[string]string{"wallet-url": wallet}})
		for range 40 {
			wantIn(t, in.sell(), "DECLINED")
		}
		in.awaitLog("breaker opened")
		testkit.Must(t, in.Stop())
		testkit.Equal(t, "lines that say "+cause, strings.Count(in.log(), cause), 1)
		in.wantDiscreetLog()
	}
}

func TestWhatIsWrongWithTheDatabaseURLIsNamed(t *testing.T) {
	s := newSite(t)
	secure := strings.Replace(s.database, "sslmode=disable", "sslmode=verify-full", 1)
	s.refuses(launch{database: secure + "&sslrootcert=/absent/root.crt"}, "/absent/root.crt: no such file")
	s.refuses(launch{database: s.database + "&connect_timeout=soon"}, "connect_timeout")
	s.start(launch{database: secure}).awaitLog("server refused TLS")
	wrong := s.start(launch{database: s.database + "&password=SALE-wrong"})
	wrong.awaitLog("password authentication failed")
	wrong.wantDiscreetLog()
}
