package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"safeledger/invariants/verdict"
)

// scoreboard gathers the cases' results by contract.
type scoreboard struct {
	mu          sync.Mutex
	scores      map[string]*score
	unasked     []*breach // of contracts that the user left out
	planned     int
	done        int
	progress    func(done, total int)
	landed      int // requests that got no answer and took effect in time
	lastLanding time.Duration
}

type score struct {
	pending     int // cases that are planned and have not passed
	examined    int
	cases       int           // that have passed
	watched     time.Duration // the longest that an aged case was left alone
	note        string
	notTested   []string // clauses that lack their fixture
	whyUntested string   // why a case gave no verdict on this contract
	violations  []verdict.Violation
}

func newScoreboard(contracts []string, progress func(done, total int)) *scoreboard {
	b := &scoreboard{scores: map[string]*score{}, progress: progress}
	for _, name := range contracts {
		b.scores[name] = &score{}
	}
	return b
}

// expect takes no lock, because it is called before any case runs.
func (b *scoreboard) expect(contract string) {
	b.scores[contract].pending++
	b.planned++
}

func (b *scoreboard) skip(s script, why string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !s.optional {
		b.scores[s.contract].whyUntested = why
	}
}

func (b *scoreboard) failed(contract string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.scores[contract] != nil && len(b.scores[contract].violations) > 0
}

// broken is like failed, and covers the contracts that were not asked for too. It is for after the cases.
func (b *scoreboard) broken(contract string) bool {
	return b.failed(contract) || slices.ContainsFunc(b.unasked, func(found *breach) bool { return found.contract == contract })
}

func (b *scoreboard) anyFailed() bool { return slices.ContainsFunc(Names, b.failed) }

// record counts a breach against its contract.
func (b *scoreboard) record(found *breach) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if broken := b.scores[found.contract]; broken != nil {
		broken.examined++
		broken.violations = append(broken.violations, verdict.Violation{Message: found.message, Evidence: found.evidence})
	} else if !slices.ContainsFunc(b.unasked, func(other *breach) bool { return other.contract == found.contract }) {
		b.unasked = append(b.unasked, found)
	}
}

// noteLanding counts an unanswered request that took effect, and was not shown to be late.
func (b *scoreboard) noteLanding(firstSeen time.Duration, tooLateToTell bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.landed, b.lastLanding = b.landed+1, max(b.lastLanding, firstSeen)
	if s := b.scores["A4"]; s != nil && tooLateToTell {
		s.pending++
		s.whyUntested = fmt.Sprintf("an unanswered request was first seen after %s, with no lookup near the end of the settle window", firstSeen)
	}
}

// score counts a trial. Its breach need not be of the case's own contract.
func (b *scoreboard) score(t *trial) {
	if t.breach != nil {
		b.record(t.breach)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s := t.script
	own := b.scores[s.contract]
	switch {
	case t.passed():
		own.examined += t.examined
		t.examined = 0
		if t.watched == 0 || s.kind == aged {
			own.cases++
		}
		if s.kind == aged {
			own.watched = max(own.watched, t.watched)
		}
		if !s.optional {
			own.pending--
		}
	case s.optional || errors.Is(t.problem, context.Canceled):
	case t.breach != nil:
		own.whyUntested = fmt.Sprintf("a case stopped at a breach of %s", t.breach.contract)
		if b.scores[t.breach.contract] == nil {
			own.whyUntested += ": " + t.breach.message
		}
	default:
		own.whyUntested = t.problem.Error()
	}
	if !s.optional && b.progress != nil {
		b.done++
		b.progress(b.done, b.planned)
	}
}

// unaskedError names the breaches of contracts that have no verdict in this run.
func (b *scoreboard) unaskedError() (err error) {
	for _, found := range b.unasked {
		err = errors.Join(err, fmt.Errorf("%s, which --only leaves out, is broken: %s", found.contract, printable(found.message)))
	}
	return err
}

func (b *scoreboard) checks(redact func(string) string) (checks []verdict.Check) {
	if s := b.scores["A4"]; s != nil {
		s.note = fmt.Sprintf("%d unanswered requests took effect, all within %s", b.landed, b.lastLanding)
	}
	for _, name := range Names {
		s := b.scores[name]
		if s == nil {
			continue
		}
		c := verdict.Check{Name: name, Verdict: verdict.Pass, Examined: s.examined, Note: s.summary()}
		switch {
		case len(s.violations) > 0:
			if name != wireCheck && name != speedCheck { // Those list one finding for each cause.
				s.violations = []verdict.Violation{slices.MinFunc(s.violations, func(a, b verdict.Violation) int { return len(a.Evidence) - len(b.Evidence) })}
			}
			for _, v := range s.violations {
				c.Violations = append(c.Violations, verdict.Violation{Message: printable(redact(v.Message)), Evidence: redact(v.Evidence)})
			}
			c.Verdict, c.Note, c.Violated = verdict.Fail, "", len(c.Violations)
		case s.examined == 0:
			c.Verdict, c.Note = verdict.Inconclusive, "not tested: "+redact(cmp.Or(s.whyUntested, "the run ended first"))
		case s.pending > 0:
			c.Verdict, c.Note = verdict.Inconclusive, "not tested: in part, since "+redact(cmp.Or(s.whyUntested, "the run ended first"))
		}
		checks = append(checks, c)
	}
	return checks
}

func (s *score) summary() string {
	parts := []string{cmp.Or(s.note, fmt.Sprint(s.cases, " cases"))}
	if s.watched > 0 {
		parts = append(parts, fmt.Sprint("watched for ", s.watched.Round(time.Second)))
	}
	if len(s.notTested) > 0 {
		parts = append(parts, "not tested: "+strings.Join(s.notTested, ", "))
	}
	return strings.Join(parts, "; ")
}
