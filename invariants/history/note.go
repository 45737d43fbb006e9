package history

// Note is something that an instance logged or did, and the code that did it. Notes are for people.
// No verdict reads them and the hash leaves them out, so moving a line of the service changes neither.
type Note struct {
	Window
	Instance  int    `json:"instance"`
	Level     string `json:"level,omitempty"` // of a log line; empty for a call or a commit
	Text      string `json:"text"`
	PaymentID string `json:"paymentId,omitempty"`
	// Source is the service's functions on the stack, innermost first, each as "FUNCTION FILE:LINE".
	// For a commit, they are those that decided the change.
	Source []string `json:"source,omitempty"`
}

// MaxNotes is how many notes a history keeps. The earliest are kept.
const MaxNotes = 100_000
