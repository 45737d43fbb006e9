package crash

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"safeledger/invariants/verdict"
)

// CheckName is the name of the check that a panic of the service fails.
const CheckName = "no-crash"

const (
	projectPrefix = "safeledger/"
	// shownLines is how many lines of a stack a report shows. Each frame has two.
	shownLines = 16
)

var (
	goroutineHeader = regexp.MustCompile(`^goroutine \d+ .*\[running`)
	panicMessage    = regexp.MustCompile(`^(panic: |fatal error: |http: panic serving )`)
	serviceFunction = regexp.MustCompile(`^` + projectPrefix + `service[./]`)
)

// Trace is what Go prints when a program panics or meets a fatal error.
type Trace string

// Message is the line that says what went wrong.
func (t Trace) Message() string {
	for line := range strings.Lines(string(t)) {
		if panicMessage.MatchString(line) {
			return strings.TrimSuffix(strings.TrimSpace(line), " [recovered, repanicked]")
		}
	}
	return "a fatal error"
}

// stack is the lines of the crashing goroutine's stack, from the frame that first panicked. The frames
// above that one belong to deferred functions that passed the panic on.
func (t Trace) stack() []string {
	lines := strings.Split(string(t), "\n")
	header := slices.IndexFunc(lines, goroutineHeader.MatchString)
	if header < 0 {
		return nil
	}
	lines = lines[header+1:]
	if end := slices.Index(lines, ""); end >= 0 {
		lines = lines[:end]
	}
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, "panic(") {
			return lines[min(i+2, len(lines)):]
		}
	}
	return lines
}

// function is the innermost function of this project on the stack, or empty if there is none.
func (t Trace) function() string {
	for _, line := range t.stack() {
		if strings.HasPrefix(line, projectPrefix) {
			return line[:max(strings.LastIndex(line, "("), 0)]
		}
		if creator, found := strings.CutPrefix(line, "created by "+projectPrefix); found {
			name, _, _ := strings.Cut(creator, " ")
			return projectPrefix + name
		}
	}
	return ""
}

// InService reports whether the service is to blame. The innermost function of this project decides,
// because the simulated wallet and the faults run on the service's goroutines too.
func (t Trace) InService() bool { return serviceFunction.MatchString(t.function()) }

// SamePlace reports whether both crashes happened in the same function.
func (t Trace) SamePlace(other Trace) bool { return t.function() == other.function() }

// Check is the failed check for this crash, with the top of its stack.
func (t Trace) Check() verdict.Check {
	stack := t.stack()
	return verdict.Check{Name: CheckName, Verdict: verdict.Fail, Examined: 1, Violated: 1, Violations: []verdict.Violation{{
		Message:  "the service crashed in " + t.function() + ": " + t.Message(),
		Evidence: strings.Join(stack[:min(len(stack), shownLines)], "\n"),
	}}}
}

// InLog returns the first crash in the log of a real process, or an empty trace. A panic that ends the
// process is there as plain text. One that net/http has recovered is the message of a JSON line.
func InLog(log io.Reader) (Trace, error) {
	const maxTraceBytes = 64 << 10
	lines := bufio.NewReader(log)
	for {
		line, err := lines.ReadString('\n')
		if panicMessage.MatchString(line) {
			rest, err := io.ReadAll(io.LimitReader(lines, maxTraceBytes))
			return Trace(line + string(rest)), err
		}
		var record struct{ Msg string }
		if strings.Contains(line, "panic") && json.Unmarshal([]byte(line), &record) == nil && panicMessage.MatchString(record.Msg) {
			return Trace(record.Msg), nil
		}
		if errors.Is(err, io.EOF) {
			return "", nil
		} else if err != nil {
			return "", err
		}
	}
}
