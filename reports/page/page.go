// Package page is what every report shares: one self-contained HTML layout, and
// one way to write money, counts and times.
package page

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"

	"safeledger/internal/outdir"
)

// Index is the file name of a report's page.
const Index = "index.html"

//go:embed layout.html style.css
var files embed.FS

// New puts a report's templates, which define "title" and "body", into the
// layout. They may use "facts", "figure", and this package's formats in lower case.
func New(templates string) *template.Template {
	formats := template.FuncMap{"money": Money, "amount": Amount, "count": Count, "span": Span, "percent": Percent, "plural": Plural, "moment": Moment}
	layout := template.Must(template.New("layout.html").Funcs(formats).ParseFS(files, "layout.html", "style.css"))
	return template.Must(layout.Parse(templates))
}

// Fact is one labelled figure.
type Fact struct{ Label, Value string }

// Write renders a page as Index in dir.
func Write(dir string, page *template.Template, data any) error {
	var html bytes.Buffer
	if err := page.Execute(&html, data); err != nil {
		return fmt.Errorf("rendering the report: %w", err)
	}
	return WriteFile(dir, Index, html.Bytes())
}

// WriteFile writes one file of a report, and makes dir if need be. It replaces no file but an earlier report's.
func WriteFile(dir, name string, content []byte) error {
	if err := outdir.Write(dir, name, content); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}
