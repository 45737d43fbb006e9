package production

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"safeledger/internal/testkit"
)

// archive is a sink that keeps each event as a line of a file.
type archive struct {
	url, file string
	mu        sync.Mutex
	down      bool
}

func (s *site) newArchive() *archive {
	a := &archive{file: filepath.Join(s.t.TempDir(), "events.jsonl")}
	file, err := os.Create(a.file)
	testkit.Must(s.t, err)
	s.t.Cleanup(func() { _ = file.Close() })
	a.url = s.listen(func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if event, err := io.ReadAll(r.Body); err != nil || a.down {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			fmt.Fprintf(file, "%s\n", event)
		}
	})
	return a
}

func (a *archive) setDown(down bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.down = down
}

func (s *site) awaitAllDone() {
	testkit.Await(s.t, "all work to be done and all events delivered", func() bool {
		return ask[bool](s.t, s.database, `SELECT NOT EXISTS (SELECT FROM payment WHERE queue IN ('pending', 'work'))
			AND NOT EXISTS (SELECT FROM outbox WHERE delivered_at IS NULL)`)
	})
}

func TestTheRunbookRecoversALedgerThatWentBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		back        setback
		keepRunning bool
		cause       string
	}{
		"a dump, with the instance stopped":          {dumpIntoAnotherCluster, false, "another PostgreSQL cluster"},
		"a point in time, with the instance stopped": {pointInTime, false, "timeline has changed from 1 to 2"},
		"a lagging standby, under the instance":      {laggingStandby, true, "has lost"},
	} {
		t.Run(name, func(t *testing.T) {
			server := newPrimary(t)
			s := siteOn(t, server.URL)
			address, database := frontOf(t, server.URL)
			s.database = database
			sink := s.newArchive()
			s.run("switches", "set", "rollout.hold-capture-percent=50", "--reason", "both modes")
			in := s.serve(toSink(sink.url))
			in.sellAll(6)
			goBack := c.back(t, server)
			in.sellAll(6)
			s.awaitAllDone()
			if !c.keepRunning {
				in.drain()
			}
			calls := s.walletCalls.Load()
			address.target.Store(new(goBack()))
			if !c.keepRunning {
				in = s.start(toSink(sink.url)).awaitListening()
			}
			in.wantFenced(11)
			wantIn(t, s.fence().Cause, c.cause)
			t.Log(s.run("recover", "status"), "\n", s.run("recover", "import", "--events", sink.file))
			in.wantFenced(11)
			testkit.Equal(t, "wallet calls", s.walletCalls.Load(), calls)
			t.Log(s.run("recover", "resume", "--reason", "test"))
			in.recovers()
			in.wantBooksToMatch()
		})
	}
}
