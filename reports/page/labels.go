package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Label is a short text beside a mark. Marks that lie on each other share one label, unless it is Alone.
type Label struct {
	X, Y  float64
	Text  string
	Alone bool
}

// These are in points.
const (
	sameSpot    = 4 // Marks this close share a label.
	markRadius  = 3
	labelHeight = 9
	labelGap    = 4 // between the middle of a mark and its label
)

// mostNamed is how many marks a shared label names.
const mostNamed = 3

// labels draws each label where it covers nothing, earlier ones first. One that fits nowhere is left out.
type labels []Label

type spot struct {
	at    vg.Point
	names []string
	alone bool
}

func (l labels) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var spots []spot
	var taken []vg.Rectangle
	for _, label := range l {
		at := vg.Point{X: x(label.X), Y: y(label.Y)}
		shared := slices.IndexFunc(spots, func(s spot) bool {
			return !s.alone && !label.Alone && math.Hypot(float64(s.at.X-at.X), float64(s.at.Y-at.Y)) < sameSpot
		})
		if shared >= 0 {
			spots[shared].names = append(spots[shared].names, label.Text)
			continue
		}
		spots = append(spots, spot{at, []string{label.Text}, label.Alone})
		reach := vg.Point{X: markRadius, Y: markRadius}
		taken = append(taken, vg.Rectangle{Min: at.Sub(reach), Max: at.Add(reach)})
	}
	// The size is only for measuring. It allows for a browser that has only a wider face.
	style := text.Style{Color: Black, Font: font.From(sans, 12), Handler: p.TextHandler}
	for _, s := range spots {
		words := strings.Join(s.names[:min(len(s.names), mostNamed)], ", ")
		if len(s.names) > mostNamed {
			words += fmt.Sprintf(" and %d more", len(s.names)-mostNamed)
		}
		size := vg.Point{X: style.Width(words), Y: labelHeight}
		for _, gap := range []vg.Length{labelGap, 2 * labelGap, 4 * labelGap, 7 * labelGap} {
			box, fits := s.place(size, gap, c.Rectangle, taken)
			if !fits || s.alone && gap == labelGap { // A mark that stands alone may be circled.
				continue
			}
			if gap > 2*labelGap { // A line ties a distant label to its mark.
				c.StrokeLine2(draw.LineStyle{Color: Grey, Width: 0.5}, s.at.X, s.at.Y, min(max(s.at.X, box.Min.X), box.Max.X), min(max(s.at.Y, box.Min.Y), box.Max.Y))
			}
			c.FillText(style, box.Min, words)
			taken = append(taken, box)
			break
		}
	}
}

// place finds room for a label of some size: beside the mark, above or below it, or at a corner.
func (s spot) place(size vg.Point, gap vg.Length, within vg.Rectangle, taken []vg.Rectangle) (box vg.Rectangle, fits bool) {
	right, left, centre := gap, -gap-size.X, -size.X/2
	above, below, level := gap, -gap-size.Y, -size.Y/2
	for _, offset := range []vg.Point{{X: left, Y: level}, {X: right, Y: level}, {X: centre, Y: above}, {X: centre, Y: below},
		{X: left, Y: above}, {X: right, Y: above}, {X: right, Y: below}, {X: left, Y: below}} {
		box = vg.Rectangle{Min: s.at.Add(offset), Max: s.at.Add(offset).Add(size)}
		inside := box.Min.X >= within.Min.X && box.Min.Y >= within.Min.Y && box.Max.X <= within.Max.X && box.Max.Y <= within.Max.Y
		if inside && !slices.ContainsFunc(taken, func(other vg.Rectangle) bool {
			return box.Min.X < other.Max.X && other.Min.X < box.Max.X && box.Min.Y < other.Max.Y && other.Min.Y < box.Max.Y
		}) {
			return box, true
		}
	}
	return box, false
}
