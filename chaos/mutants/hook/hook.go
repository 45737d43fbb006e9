// Package hook switches one mechanical edit on in a service that has all of them compiled in.
// Only the rewritten files that package edits lays over the source call it; the checkout's own
// files never do.
package hook

import (
	"os"
	"strconv"
	"sync"
)

// Variable names the environment variable that holds the number of the active edit, from 1.
// Without it no edit is active, and the package records which edits are reached.
const Variable = "LEDGERLAB_EDIT"

// active is read before any package of the service is initialised, so edits of package-level
// variables take effect too.
var active, _ = strconv.Atoi(os.Getenv(Variable))

// Reach holds a key for each edit whose code has run. The value is true if the edit could have
// changed what that code did.
type Reach map[int]bool

var (
	mu    sync.Mutex
	reach = Reach{}
)

// TakeReach returns what has been recorded since the previous call.
func TakeReach() Reach {
	mu.Lock()
	defer mu.Unlock()
	taken := reach
	reach = Reach{}
	return taken
}

func record(edit int, changes bool) {
	mu.Lock()
	defer mu.Unlock()
	reach[edit] = reach[edit] || changes
}

// On reports whether an edit is the active one.
func On(edit int) bool {
	if active == 0 {
		record(edit, true)
	}
	return edit == active
}

// Choose evaluates the edited form of an expression if the edit is active, and otherwise the original.
func Choose[T any](edit int, edited, original func() T) T {
	if On(edit) {
		return edited()
	}
	return original()
}

// ChoosePure is Choose for an expression without side effects. While recording it evaluates both
// forms, so that a scenario in which they always agree need not be run for this edit.
func ChoosePure[T comparable](edit int, edited, original func() T) T {
	if edit == active {
		return edited()
	}
	value := original()
	if active == 0 {
		record(edit, !yields(edited, value))
	}
	return value
}

// yields reports whether expression returns want. One that panics does not.
func yields[T comparable](expression func() T, want T) bool {
	defer func() { _ = recover() }()
	return expression() == want
}
