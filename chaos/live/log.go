package live

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"safeledger/invariants/history"
)

// readLogLine reads one line of an instance's log. An earlier release's lines have no source.
func readLogLine(line string) (at time.Time, note history.Note, ok bool) {
	var fields map[string]any
	if json.Unmarshal([]byte(line), &fields) != nil {
		return at, note, false
	}
	take := func(name string) string {
		text, _ := fields[name].(string)
		delete(fields, name)
		return text
	}
	at, err := time.Parse(time.RFC3339Nano, take("time"))
	note = history.Note{Level: take("level"), Text: take("msg"), PaymentID: take("payment")}
	if source := take("source"); source != "" {
		note.Source = []string{source}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		note.Text += fmt.Sprintf(" %s=%v", name, fields[name])
	}
	return at, note, err == nil && note.Level != ""
}
