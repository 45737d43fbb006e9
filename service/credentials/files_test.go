package credentials

import (
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/internal/testkit"
)

// lines is a log that a test can read while it is written.
type lines struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lines) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *lines) count(part string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), part)
}

func (l *lines) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func TestARenewedPairIsUsedAndABrokenOneIsLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ca := testkit.NewAuthority(t)
		oldCert, oldKey := ca.Issue("old")
		newCert, newKey := ca.Issue("new")
		certFile, keyFile := testkit.Saved(t, oldCert), testkit.Saved(t, oldKey)
		var log lines
		config, err := ServerTLS(t.Context(), certFile, keyFile, log.logger())
		testkit.Must(t, err)
		shownLater := func() string {
			time.Sleep(time.Minute)
			shown, err := config.GetCertificate(nil)
			testkit.Must(t, err)
			return shown.Leaf.Subject.CommonName
		}
		for i, broken := range [][2]string{
			{newCert[:100], oldKey}, {newCert, oldKey}, {newCert, ""}, {newCert, newKey[:60]}, {newCert + oldCert[:100], newKey},
		} {
			testkit.Save(t, certFile, broken[0])
			testkit.Save(t, keyFile, broken[1])
			testkit.Equal(t, "while the pair is broken", shownLater(), "old")
			testkit.Equal(t, "errors logged", log.count("level=ERROR"), i+1)
		}
		testkit.Must(t, os.Remove(certFile))
		testkit.Equal(t, "while a file is missing", shownLater(), "old")
		testkit.Save(t, certFile, "\uFEFF"+strings.ReplaceAll(newCert+"\n"+oldCert, "\n", "\r\n"))
		testkit.Equal(t, "after the renewal", shownLater(), "new")
		testkit.Equal(t, "keys in the log", log.count("PRIVATE"), 0)
	})
}
