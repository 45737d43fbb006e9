package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"safeledger/invariants/verdict"
)

// scoreboard gathers the cases' results by contract.
type scoreboard struct {
	mu     sync.Mutex
	scores map[string]*score
}

type score struct {
	pending     int // cases that are planned and have not passed
	examined    int
	passed      map[kind]int
	note        string
	whyUntested string // why a case gave no verdict on this contract
	violations  []verdict.Violation
}

func newScoreboard(contracts []string) *scoreboard {
	b := &scoreboard{scores: map[string]*score{}}
	for _, name := range contracts {
		b.scores[name] = &score{passed: map[kind]int{}}
	}
	return b
}

// expect and markUntested take no lock, because they are called before any case runs.
func (b *scoreboard) expect(contract string)            { b.scores[contract].pending++ }
func (b *scoreboard) markUntested(contract, why string) { b.scores[contract].whyUntested = why }

func (b *scoreboard) failed(contract string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.scores[contract] != nil && len(b.scores[contract].violations) > 0
}

// score counts a breach against the contract that was broken, which need not be the case's own.
func (b *scoreboard) score(s script, t *trial) {
	b.mu.Lock()
	defer b.mu.Unlock()
	own := b.scores[s.contract]
	switch {
	case t.breach != nil:
		own.whyUntested = fmt.Sprintf("a case stopped at a breach of %s", t.breach.contract)
		broken := b.scores[t.breach.contract]
		if broken == nil {
			own.whyUntested += ": " + t.breach.message
			return
		}
		broken.examined += t.examined
		broken.violations = append(broken.violations, verdict.Violation{Message: t.breach.message, Evidence: t.evidence})
	case errors.Is(t.problem, context.Canceled):
	case t.problem != nil:
		own.whyUntested = t.problem.Error()
	default:
		own.pending--
		own.examined += t.examined
		own.passed[s.kind]++
		own.note = t.note
	}
}

func (b *scoreboard) checks(redact func(string) string) (checks []verdict.Check) {
	for _, name := range Names {
		s := b.scores[name]
		if s == nil {
			continue
		}
		c := verdict.Check{Name: name, Verdict: verdict.Pass, Examined: s.examined, Note: cmp.Or(s.note, s.summary())}
		switch {
		case len(s.violations) > 0:
			shortest := slices.MinFunc(s.violations, func(a, b verdict.Violation) int { return len(a.Evidence) - len(b.Evidence) })
			shortest.Message, shortest.Evidence = printable(redact(shortest.Message)), redact(shortest.Evidence)
			c.Verdict, c.Note, c.Violated, c.Violations = verdict.Fail, "", 1, []verdict.Violation{shortest}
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
	var parts []string
	for _, k := range []kind{directed, race, sequence, concurrent} {
		parts = append(parts, fmt.Sprint(s.passed[k], " ", k))
	}
	return strings.Join(parts, ", ")
}
