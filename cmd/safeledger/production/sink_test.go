package production

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"safeledger/internal/process"
	"safeledger/internal/testkit"
)

func toSink(url string) launch { return launch{flags: map[string]string{"outbox-url": url}} }

// saleOf is the number of the sale that a webhook's event is about.
func saleOf(r *http.Request) int {
	var event struct {
		Data struct{ IdempotencyKey string }
	}
	_ = json.NewDecoder(r.Body).Decode(&event) // One that was cut short counts as sale 0's.
	n, _ := strconv.Atoi(strings.TrimPrefix(event.Data.IdempotencyKey, "SALE-"))
	return n
}

func (s *site) delivered() int {
	return ask[int](s.t, s.database, `SELECT count(*) FROM outbox WHERE delivered_at IS NOT NULL`)
}

func (s *site) stuckEvents(args ...string) int {
	var list struct{ Count int }
	testkit.Must(s.t, json.Unmarshal([]byte(s.run(append([]string{"events", "list", "--json"}, args...)...)), &list))
	return list.Count
}

func TestBadEventsHoldUpNoOthersAndCanBeSetAside(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		bad       int
		lastError string
		treat     http.HandlerFunc
	}{
		"hung":    {200, "deadline exceeded", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		"refused": {516, "400", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			const good = 40
			s.serve(launch{}).sellAll(c.bad + good)
			var mended atomic.Bool
			in := s.serve(toSink(s.listen(func(w http.ResponseWriter, r *http.Request) {
				if saleOf(r) < c.bad && !mended.Load() {
					c.treat(w, r)
				}
			})))
			within(t, 10*time.Second, "the others are delivered", func() bool { return s.delivered() == good })
			testkit.Await(t, "the bad ones to be listed", func() bool { return s.stuckEvents("--error", c.lastError) == c.bad })

			s.run("events", "park", "--error", c.lastError, "--reason", "unreadable")
			testkit.Equal(t, "parked", in.metric("outbox_parked"), float64(c.bad))
			wantIn(t, in.post("/v1/reversals", "reversal", saleZero), "202") // Its two events must wait behind the parked one.
			testkit.Await(t, "later events to be parked too", func() bool { return s.stuckEvents("--parked") == c.bad+2 })
			mended.Store(true)
			in.sellAll(1)
			testkit.Await(t, "a new event", func() bool { return s.delivered() == good+1 })
			testkit.Equal(t, "still waiting", in.metric("outbox_undelivered"), 0)

			s.run("events", "redrive", "--reason", "mended")
			testkit.Await(t, "every event", func() bool { return s.delivered() == c.bad+good+3 })
			wantIn(t, s.run("audit", "--limit", "2000"), "park-event", "unreadable", "redrive-event", "mended")
			in.wantDiscreetLog()
		})
	}
}

func TestNoInstanceSendsWhileTheSinkHasAskedForAPause(t *testing.T) {
	t.Parallel()
	for status, retryAfter := range map[int]string{http.StatusTooManyRequests: "600", http.StatusServiceUnavailable: "600", http.StatusGone: ""} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			s := newSite(t)
			s.serve(launch{}).sellAll(100)
			var posts atomic.Int32
			var mended atomic.Bool
			sink := s.listen(func(w http.ResponseWriter, _ *http.Request) {
				if posts.Add(1); !mended.Load() {
					w.Header().Set("Retry-After", retryAfter)
					w.WriteHeader(status)
				}
			})
			s.serve(toSink(sink)).awaitLog("the webhook answered " + strconv.Itoa(status))
			s.serve(toSink(sink)).sellAll(10)
			time.Sleep(3 * time.Second)
			if t.Logf("%d posts", posts.Load()); posts.Load() > 2*32 {
				t.Fatal("that is more than were under way when the sink asked")
			}
			mended.Store(true)
			s.run("events", "redrive", "--reason", "mended")
			testkit.Await(t, "every event", func() bool { return s.delivered() == 110 })
		})
	}
}

func TestARelayThatItsSinkRefusesYieldsToAnother(t *testing.T) {
	s := newSite(t)
	sink := s.listen(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("key") != "right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	failing := s.serve(toSink(sink + "?key=wrong"))
	failing.sellAll(5)
	failing.awaitLog("401")
	s.serve(toSink(sink + "?key=right"))
	within(t, 10*time.Second, "the other instance delivers", func() bool { return s.delivered() == 5 })
}

func TestNATSRefusesThePasswordAndLaterAcceptsIt(t *testing.T) {
	program := testkit.Need(t, "nats-server")
	s := newSite(t)
	var cleanup process.Cleanup
	t.Cleanup(func() { _ = cleanup.Close() })
	port, err := cleanup.Port(t.Context(), process.Loopback)
	testkit.Must(t, err)
	dir := t.TempDir()
	log, err := cleanup.Log(dir, "nats")
	testkit.Must(t, err)
	start := func(password string) *process.Process {
		server, err := process.Launch(log, program, nil, "-js", "-sd", dir, "-a", process.Loopback, "-p", strconv.Itoa(port.Number), "--user", "relay", "--pass", password)
		testkit.Must(t, err)
		t.Cleanup(func() { _ = server.Stop() })
		testkit.Must(t, log.Explain(process.Await(t.Context(), server.Done(), func(ctx context.Context) error {
			conn, err := nats.Connect(port.Addr, nats.UserInfo("relay", password), nats.NoReconnect())
			if err != nil {
				return err
			}
			defer conn.Close()
			streams, _ := jetstream.New(conn) // Only an option can fail.
			_, err = streams.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: "EVENTS", Subjects: []string{"safeledger.events"}})
			return err
		})))
		return server
	}
	server := start("old")
	unused, err := cleanup.Port(t.Context(), process.Loopback)
	testkit.Must(t, err)
	in := s.serve(toSink("nats://relay:SALE-,new@" + unused.Addr + "," + port.Addr))
	in.sellAll(3)
	testkit.Await(t, "the server to refuse twice", func() bool {
		text, _ := os.ReadFile(log.Name()) // An unreadable log only delays the failure.
		return strings.Count(string(text), "authentication error") >= 2
	})
	in.awaitLog("uthorization")
	testkit.Must(t, server.Signal(syscall.SIGINT))
	<-server.Done()
	start("SALE-,new")
	within(t, 10*time.Second, "the events are delivered", func() bool { return s.delivered() == 3 })
	in.wantDiscreetLog()
}
