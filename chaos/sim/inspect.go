package sim

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"safeledger/chaos"
	"safeledger/invariants/history"
)

// inspectWalletRequest records what a strict wallet would find wrong with a request.
func (p *process) inspectWalletRequest(r *http.Request) {
	if flaw := p.walletRequestFlaw(r); flaw != "" && !p.dead.Load() {
		p.Witness.Flaw(fmt.Sprintf("the wallet request %s %s %s", r.Method, r.URL.RequestURI(), flaw))
	}
}

// AwaitCredentials implements resilience.Credentialed. The simulated wallet needs no token, so this only checks how long the service would wait for one.
func (t walletTransport) AwaitCredentials(_ context.Context, patience time.Duration) {
	if patience > t.longestCall() {
		t.Witness.Flaw(fmt.Sprintf("a wallet call would wait %s for a token, which is longer than any call may take", patience))
	}
}

func (p *process) longestCall() time.Duration {
	return max(p.Settings.WalletDecisionCall, p.Settings.WalletLookupCall, p.Settings.WalletAsyncCall)
}

func (p *process) walletRequestFlaw(r *http.Request) string {
	if p.Scenario.Tills.Quirks {
		if flaw := p.fussyWallet().admit(r); flaw != "" {
			return flaw
		}
	}
	timeout, limited := r.Context().Deadline()
	announced, err := strconv.ParseFloat(r.Header.Get("X-Deadline"), 64)
	ahead := time.UnixMilli(int64(announced * 1000)).Sub(timeout)
	var parent, state string
	if chaos.ErrandOf(r.Context()).Traced {
		parent, state = chaos.TraceParent, chaos.TraceState
	}
	_, hasKey := r.Header["Idempotency-Key"]
	post := r.Method == http.MethodPost
	switch s := p.Settings; {
	case !limited || time.Until(timeout) > p.longestCall():
		return "has no timeout, or a longer one than any setting"
	case err != nil || ahead < -2*time.Millisecond || ahead > s.ServerTotal+s.WalletAsyncCall:
		return "has an X-Deadline that does not fit its timeout"
	case r.Header.Get("Traceparent") != parent || r.Header.Get("Tracestate") != state:
		return "does not carry its till's trace context"
	case post != (r.Header.Get("Content-Type") == "application/json"):
		return "has the wrong Content-Type"
	case hasKey != (post && strings.HasPrefix(r.URL.Path, "/v2/")):
		return "lacks an Idempotency-Key, or has one that the wallet does not take"
	case hasKey:
		return p.holdRequestFlaw(r)
	}
	return ""
}

// holdRequestFlaw requires a repeated request to have its first key, and a new hold to ask for the set life.
func (p *process) holdRequestFlaw(r *http.Request) string {
	body, key := peek(r), r.Header.Get("Idempotency-Key")
	if ttl := fmt.Appendf(nil, `"ttlSeconds":%d}`, p.Settings.HoldTTL/time.Second); operation(r) == "hold" && !bytes.Contains(body, ttl) {
		return "does not ask for --hold-ttl"
	}
	if len(p.Scenario.Faults) == 0 { // Nothing is repeated.
		return ""
	}
	request := xxhash.Sum64String(r.URL.Path + string(body))
	p.state.Lock()
	defer p.state.Unlock()
	if first, repeated := p.walletKeys[request]; repeated && first != key {
		return "is repeated under another Idempotency-Key"
	}
	p.walletKeys[request] = key
	return ""
}

// logInspector is the service's log handler. It records the lines, and looks for what must never be logged.
type logInspector struct {
	*process
	attrs []slog.Attr
}

func (l logInspector) Enabled(_ context.Context, level slog.Level) bool {
	return !l.dead.Load() && (l.inspects(level) || l.noting())
}

// inspects does not depend on whether notes are kept, and so neither does the history.
func (l logInspector) inspects(level slog.Level) bool {
	return level >= slog.LevelInfo || l.Scenario.Tills.Quirks
}

func (l logInspector) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logInspector{l.process, slices.Concat(l.attrs, attrs)}
}

func (l logInspector) WithGroup(string) slog.Handler { return l }

func (l logInspector) Handle(_ context.Context, r slog.Record) error {
	var paymentID string
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == "payment" {
			paymentID = a.Value.String()
		}
		if text := a.Value.String(); l.inspects(r.Level) && chaos.Private(text) {
			l.Witness.Flaw(fmt.Sprintf("the log line %q has a key or an account number: %s", r.Message, text))
		}
		return true
	})
	if l.noting() {
		l.noteLine(r, l.attrs, paymentID)
	}
	if t := l.trace; r.Level >= slog.LevelInfo {
		t.update(func() {
			t.record.Log = append(t.record.Log, history.LogLine{At: t.age(), Level: r.Level.String(), Message: r.Message, PaymentID: paymentID})
		})
	}
	return nil
}
