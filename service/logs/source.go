package logs

import (
	"fmt"
	"log/slog"
	"path"
	"strings"
)

// Position names a place in the code, as in "Workers.commit service/followup/queue.go:145". It does not
// depend on the folder in which the program was built.
func Position(function, file string, line int) string {
	folder, last := path.Split(strings.TrimPrefix(function, "safeledger/"))
	pkg, name, _ := strings.Cut(last, ".")
	return fmt.Sprintf("%s %s%s/%s:%d", receiver.Replace(name), folder, pkg, path.Base(file), line)
}

var receiver = strings.NewReplacer("(*", "", ")", "")

// ShortSource is a ReplaceAttr that writes a line's source as a Position.
func ShortSource(_ []string, a slog.Attr) slog.Attr {
	if a.Key != slog.SourceKey {
		return a
	}
	if source, ok := a.Value.Any().(*slog.Source); ok && source.Function != "" {
		return slog.String(a.Key, Position(source.Function, source.File, source.Line))
	}
	return a
}
