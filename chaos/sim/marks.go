package sim

import (
	"context"
	"log/slog"
)

// markHandler is the service's log handler. It passes each line to Options.Mark.
type markHandler struct{ *process }

func (m markHandler) Enabled(context.Context, slog.Level) bool {
	return m.options.Mark != nil && !m.dead.Load()
}
func (m markHandler) WithAttrs([]slog.Attr) slog.Handler { return m }
func (m markHandler) WithGroup(string) slog.Handler      { return m }

func (m markHandler) Handle(_ context.Context, r slog.Record) error {
	mark := r.Message
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == "operation" || a.Key == "outcome" {
			mark += " " + a.Value.String()
		}
		return true
	})
	m.state.Lock()
	defer m.state.Unlock()
	m.options.Mark(mark)
	return nil
}
