package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// specialSpaces look like a space, or like nothing, but YAML takes them for
	// letters. Text that was pasted from a web page often has them.
	specialSpaces = "\u00a0\u2002\u2003\u2007\u2009\u200a\u200b\u202f\u2060\u3000"
	// specialSpace is a pattern that matches one of them.
	specialSpace = "[" + specialSpaces + "]"
)

var (
	lineEnd       = regexp.MustCompile(`\r\n?|\n`)
	quotedText    = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	comment       = regexp.MustCompile(`(^|\s)#.*`)
	indentWithTab = regexp.MustCompile(`^[ -]*\t`)
	// A special space between two words is part of the text. One beside punctuation was meant as a space.
	misplacedSpace = regexp.MustCompile(`(?:^|[\s:,\[\]{}"-])(` + specialSpace + `)|(` + specialSpace + `)(?:$|[\s:,\[\]{}"#])`)
	hiddenComment  = regexp.MustCompile(specialSpace + `# `)
)

// syntaxError restates an error of the YAML library with its cause and its line.
func syntaxError(name string, data []byte, err error) error {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	if syntax.Stage == yaml.ReaderStage {
		// At this stage the library gives a byte offset and no line.
		line := len(linesOf(data[:min(syntax.Mark.Index, len(data))]))
		if strings.Contains(syntax.Message, "control character") {
			return fmt.Errorf("%s:%d: this line has a control character; remove it, or save the file as UTF-8 text", name, line)
		}
		return fmt.Errorf("%s:%d: this line has a character in another encoding, such as Windows-1252; save the file as UTF-8", name, line)
	}
	line := max(syntax.Mark.Line, 1)
	if lines := linesOf(data); line <= len(lines) && syntax.Stage == yaml.ScannerStage {
		if cause := scannerCause(lines[line-1], syntax); cause != "" {
			return fmt.Errorf("%s:%d: %s", name, line, cause)
		}
	}
	message := clip(syntax.Message, 200)
	if start := syntax.ContextMark.Line; start > 0 && start != line {
		// An unclosed bracket or quote is noticed only on a later line.
		message += fmt.Sprintf(", %s that starts on line %d", syntax.ContextMsg, start)
	}
	return fmt.Errorf("%s:%d: not valid YAML: %s", name, line, message)
}

// scannerCause says which character of a line stopped the library, or is "" if its own message is clear.
func scannerCause(line string, syntax *yaml.LoadError) string {
	characters, column := []rune(line), syntax.Mark.Column
	switch {
	case column < 1 || column > len(characters):
		return ""
	case column <= len(indentWithTab.FindString(line)):
		return "this line is indented with a tab; use spaces"
	case strings.HasPrefix(line, "```"):
		return "this line is a Markdown code fence; remove it, and the one that pairs with it"
	case strings.Contains(syntax.Message, "cannot start any token"):
		return fmt.Sprintf("a value cannot start with %q; remove that character, or put the value in quotes", characters[column-1])
	}
	return ""
}

// specialSpaceError names each line that has a special space in place of an
// ordinary one. It is nil if there is no such line.
func specialSpaceError(name string, data []byte) error {
	root := Root(name)
	for i, line := range linesOf(data) {
		line = comment.ReplaceAllString(quotedText.ReplaceAllString(line, `""`), "")
		if found := misplacedSpace.FindStringSubmatch(line); found != nil && !root.file.full() {
			text := fmt.Sprintf("this line has a no-break or other special space (%U); replace it with an ordinary space", []rune(found[1] + found[2])[0])
			root.file.problems = append(root.file.problems, problem{text: text, line: i + 1})
		}
	}
	return root.Err()
}

// linesOf splits a file into lines for messages. Like the YAML library, it honours a byte-order mark.
func linesOf(data []byte) []string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Bad bytes are replaced, not reported.
	return lineEnd.Split(string(text), -1)
}

// trimSpaces removes ordinary and special spaces from both ends of text.
func trimSpaces(text string) string { return strings.Trim(text, " \t\r\n"+specialSpaces) }
