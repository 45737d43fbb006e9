package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
)

// maxProblems keeps the message about a badly broken file readable.
const maxProblems = 50

// Field is a place in a file, such as faults[2].share, to which problems are attached.
type Field struct {
	file *file
	path string
}

type file struct {
	name     string
	lines    map[string]int // by path, for what the file spells out
	problems []problem
	adviser  Adviser // or nil
}

type problem struct {
	path, text string
	line       int
	unreadable bool
}

func (f *file) full() bool { return len(f.problems) > maxProblems }

// Root is the top of a value that was built in code, so that one set of rules
// serves files and code. Its problems have no lines.
func Root(name string) Field {
	return Field{file: &file{name: name, lines: map[string]int{}}}
}

// Key is the named field or map entry within f.
func (f Field) Key(name string) Field {
	if f.path == "" {
		return Field{f.file, name}
	}
	return Field{f.file, f.path + "." + name}
}

// Item is the element of list f at a Go index. Messages count from 1.
func (f Field) Item(index int) Field {
	return Field{f.file, f.path + "[" + strconv.Itoa(index+1) + "]"}
}

// Written reports whether the file gives the field, which tells an explicit zero from none.
func (f Field) Written() bool {
	_, ok := f.file.lines[f.path]
	return ok
}

// Errorf records a problem at the field's line or, if the file leaves the field
// out, at its parent's. Only a field's first problem is kept, and none within or
// around a field that could not be read: those would only repeat it.
func (f Field) Errorf(format string, args ...any) {
	if !f.PartlyUnread() {
		f.record(f.line(), false, format, args)
	}
}

// Failed reports whether the field, or anything within it, has a problem.
func (f Field) Failed() bool {
	return slices.ContainsFunc(f.file.problems, func(p problem) bool { return within(p.path, f.path) })
}

// PartlyUnread reports whether the field, or anything within it, could not be read, as when it has an unknown name.
func (f Field) PartlyUnread() bool {
	return slices.ContainsFunc(f.file.problems, func(p problem) bool { return p.unreadable && within(p.path, f.path) })
}

// unreadable records that the field's text could not be read at all, as opposed to breaking a rule.
func (f Field) unreadable(format string, args ...any) { f.record(f.line(), true, format, args) }

func (f Field) unreadableAt(line int, format string, args ...any) { f.record(line, true, format, args) }

// record adds a problem, unless the file has too many or this one would repeat an earlier one.
func (f Field) record(line int, unreadable bool, format string, args []any) {
	alreadyReported := func(p problem) bool { return p.path == f.path || p.unreadable && within(f.path, p.path) }
	if !f.file.full() && !slices.ContainsFunc(f.file.problems, alreadyReported) {
		f.file.problems = append(f.file.problems, problem{f.path, fmt.Sprintf(format, args...), line, unreadable})
	}
}

// line is where the file gives the field or its nearest parent, or 0.
func (f Field) line() (line int) {
	for path := f.path; line == 0 && path != ""; path = path[:max(strings.LastIndexAny(path, ".["), 0)] {
		line = f.file.lines[path]
	}
	return line
}

// within reports whether path is the field outer, or a part of it.
func within(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (outer == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// noteKey notes the line of a key, and reports whether the key is new.
func (f Field) noteKey(line int) bool {
	first, repeated := f.file.lines[f.path]
	f.file.lines[f.path] = line
	if repeated {
		f.Errorf("is given twice, first on line %d", first)
	}
	return !repeated
}

// Err is every problem of the whole file, one a line, or nil.
func (f Field) Err() error {
	var errs []error
	problems := f.file.problems[:min(len(f.file.problems), maxProblems)]
	byLine := func(a, b problem) int { return cmp.Compare(a.line, b.line) }
	for _, p := range slices.SortedStableFunc(slices.Values(problems), byLine) {
		where := f.file.name
		if p.line > 0 {
			where += ":" + strconv.Itoa(p.line)
		}
		if p.path != "" {
			where += ": " + strings.Trim(quote(p.path), `"`)
		}
		errs = append(errs, fmt.Errorf("%s: %s", where, p.text))
	}
	if f.file.full() {
		errs = append(errs, fmt.Errorf("%s: stopped after %d problems", f.file.name, maxProblems))
	}
	return errors.Join(errs...)
}

// Default sets *value if it is zero and the file does not give it.
func Default[T comparable](f Field, value *T, fallback T) {
	if *value == *new(T) && !f.Written() {
		*value = fallback
	}
}

// Between requires least <= value <= most, and reports whether that holds.
func Between[T cmp.Ordered](f Field, value, least, most T) bool {
	if value >= least && value <= most {
		return true
	}
	f.Errorf("must be from %s to %s, not %s", show(least), show(most), show(value))
	return false
}

func show(value any) string {
	if d, ok := value.(time.Duration); ok {
		return Duration(d)
	}
	return fmt.Sprint(value)
}

// OneOf requires *value to be one of valid in any letter case, and gives it that one's spelling.
func OneOf[T ~string](f Field, value *T, valid ...string) bool {
	for _, name := range valid {
		if strings.EqualFold(name, string(*value)) {
			*value = T(name)
			return true
		}
	}
	if *value == "" {
		f.Errorf("is needed; %s", Suggest("", valid))
	} else if !f.file.full() {
		f.Errorf("%s is not known; %s", quote(string(*value)), Suggest(string(*value), valid))
	}
	return false
}

// Suggest ends a message about an unknown name: with the nearest valid one, or
// with all of them if none is near.
func Suggest(name string, valid []string) string {
	name = strings.ToLower(clip(name, maxQuotedBytes))
	// A name is near if it differs in about a third of its letters, or is part of the candidate.
	nearest, least := "", len(name)/3+2
	for _, candidate := range valid {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if len(name) > 3 && strings.Contains(candidate, name) {
			distance = min(distance, 2)
		}
		if distance < least && distance < len(name) {
			nearest, least = candidate, distance
		}
	}
	if nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return "choose from " + strings.Join(valid, ", ")
}

// maxQuotedBytes is how much of the user's text a message repeats.
const maxQuotedBytes = 80

func quote(text string) string { return strconv.Quote(clip(text, maxQuotedBytes)) }

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
