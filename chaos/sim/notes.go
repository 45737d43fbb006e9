package sim

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/service/logs"
	"safeledger/service/payment"
)

// noting reports whether what the process does is to be noted.
func (p *process) noting() bool { return p.options.Notes && !p.dead.Load() && p.Witness.TakesNotes() }

// noteLine notes a line of the log, with the attributes of its logger.
func (p *process) noteLine(r slog.Record, logger []slog.Attr, paymentID string) {
	text := r.Message
	add := func(a slog.Attr) bool {
		if a.Key != "payment" && a.Value.String() != "" {
			text += " " + a.String()
		}
		return true
	}
	for _, a := range logger {
		add(a)
	}
	r.Attrs(add)
	p.Witness.Note(r.Time, r.Time, history.Note{Instance: p.instance, Level: r.Level.String(), Text: text, PaymentID: paymentID, Source: []string{positionOf(r.PC).text}})
}

// noteCall notes a call that has just ended, from the stack of the code that made it.
func (p *process) noteCall(since time.Time, paymentID, text string) {
	var stack [48]uintptr
	const ownFrames = 2
	source := positions(stack[:runtime.Callers(ownFrames, stack[:])])
	p.Witness.Note(since, time.Now(), history.Note{Instance: p.instance, Text: text, PaymentID: paymentID, Source: source})
}

// noteRequest notes a call to the wallet or to a neighbour, which send makes.
func (p *process) noteRequest(call string, r *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	since, text := time.Now(), requestText(r)
	reply, err := send()
	seen := outcomeSeen(call, reply, err)
	if seen.Status >= http.StatusMultipleChoices {
		seen.Outcome = fmt.Sprint(seen.Status, " ", seen.Outcome)
	}
	if seq := eventSeqIn(text); seq != 0 {
		call = fmt.Sprint(call, " (event ", seq, ")")
	}
	if p.noting() {
		p.noteCall(since, paymentIDIn(text), call+" call: "+cmp.Or(seen.Outcome, seen.HoldStatus, "ok"))
	}
	return reply, err
}

// noteCommit notes a commit that has just ended, from the code that decided the change.
func (p *process) noteCommit(since time.Time, c *payment.Change, err error) {
	if !p.noting() || c.State == "" { // A stand-in that was never decided has no change.
		return
	}
	text := "commits " + string(c.State)
	if c.State == c.From {
		text = "keeps it " + string(c.State)
	} else if c.From == payment.Pending && c.Reason != "" {
		text += " " + string(c.Reason)
	}
	if c.Queue != payment.NoQueue {
		text += ", queue " + string(c.Queue)
	}
	if c.LastError != "" {
		text += ", after " + c.LastError
	}
	if err != nil {
		text += ": " + outcomeOf(err)
	}
	p.Witness.Note(since, time.Now(), history.Note{Instance: p.instance, Text: text, PaymentID: c.ID.String(), Source: positions(c.Origin[:])})
}

// position is a place in the code.
type position struct {
	text    string
	telling bool // It is in the service, and not in its plumbing.
}

// plumbing matches the positions that every call or change passes through.
var plumbing = regexp.MustCompile(`^(Client\.(do|endHold)|item\.(call|find)|Payment\.to) |\.func\d| service/(resilience|api|tracing|ledger)/`)

// knownPositions holds each program counter that has been looked up.
var knownPositions sync.Map

func positionOf(pc uintptr) position {
	if known, found := knownPositions.Load(pc); found {
		return known.(position)
	}
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	text := logs.Position(frame.Function, frame.File, frame.Line)
	found := position{text, strings.HasPrefix(frame.Function, "safeledger/service") && !plumbing.MatchString(text)}
	knownPositions.Store(pc, found)
	return found
}

// positions are the innermost few of a stack that tell something about it.
func positions(stack []uintptr) (kept []string) {
	const most = 3
	for _, pc := range stack {
		if at := positionOf(pc); at.telling && len(kept) < most {
			kept = append(kept, at.text)
		}
	}
	return kept
}
