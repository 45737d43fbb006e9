package testkit

import "time"

// Failer is what *testing.T and *rapid.T have in common.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Must ends the test on an error.
func Must(t Failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Equal ends the test unless what was got is what was wanted.
func Equal[V comparable](t Failer, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// Await polls until a condition holds, and ends the test after 30 s, which is far more than a loaded
// machine needs.
func Await(t Failer, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
