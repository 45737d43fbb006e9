package page

import (
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// This file draws the plots with gonum/plot, as small inline SVG. Callers aggregate first: every point costs bytes.

// Colour is 0xRRGGBB.
type Colour uint32

// The Okabe-Ito colours, which stay apart under every common colour blindness, and two greys.
const (
	Blue      Colour = 0x0072b2
	Sky       Colour = 0x56b4e9
	Green     Colour = 0x009e73
	Yellow    Colour = 0xf0e442
	Orange    Colour = 0xe69f00
	Vermilion Colour = 0xd55e00
	Purple    Colour = 0xcc79a7
	Black     Colour = 0x000000
	Grey      Colour = 0x8a8f96
	shade     Colour = 0xe4e6e9
)

const gridColour Colour = 0xd5d9de

// The sizes of a plot, in points, and how many ticks its axes have at most.
const (
	narrowWidth, narrowHeight = 330, 200
	wideWidth, wideHeight     = 690, 260
	widthPerXTick             = 58
	maxYTicks                 = 7
)

// RGBA makes a Colour a color.Color.
func (c Colour) RGBA() (r, g, b, a uint32) {
	return uint32(c>>16&0xff) * 0x101, uint32(c>>8&0xff) * 0x101, uint32(c&0xff) * 0x101, 0xffff
}

// String is the colour in CSS.
func (c Colour) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

// Style is how a series is drawn.
type Style string

// The styles. Steps, Limit and Area hold each value until the next point.
const (
	Curve   Style = "line"
	Steps   Style = "steps"
	Limit   Style = "limit"
	Area    Style = "area"
	Dots    Style = "dots"
	Rings   Style = "rings"
	Crosses Style = "crosses"
	// Highlight circles a mark of another series.
	Highlight Style = "highlight"
)

// Series is one thing plotted. One without a name stays out of the legend.
type Series struct {
	Name   string
	Style  Style
	Colour Colour
	Points plotter.XYs
}

// Add appends a point.
func (s *Series) Add(x, y float64) { s.Points = append(s.Points, plotter.XY{X: x, Y: y}) }

// Band is a shaded range of x.
type Band struct{ From, To float64 }

// Chart is a plot and the words around it. Later series are drawn over earlier ones.
type Chart struct {
	Title, Caption string
	X, Y           Axis
	Series         []Series
	Labels         []Label
	Bands          []Band
	BandName       string
	Wide           bool // draw it across the page, and a narrow copy for phones as well
}

// Figure is a drawn Chart, for the page's "figure" template. The legend is HTML, so that it
// wraps and never covers data.
type Figure struct {
	Title, Caption string
	Narrow, Wide   template.HTML
	Legend         []Series
}

// Draw draws the chart.
func (c Chart) Draw() Figure {
	f := Figure{Title: c.Title, Caption: c.Caption, Narrow: c.svg(narrowWidth, narrowHeight)}
	if c.Wide {
		f.Wide = c.svg(wideWidth, wideHeight)
	}
	for _, s := range c.Series {
		if s.Name != "" && len(s.Points) > 0 {
			f.Legend = append(f.Legend, Series{Name: s.Name, Style: s.Style, Colour: s.Colour})
		}
	}
	if len(c.Bands) > 0 {
		f.Legend = append(f.Legend, Series{Name: c.BandName, Style: Area, Colour: shade})
	}
	return f
}

// The page's style sheet sets the font once for every label, and a little smaller
// than sans, so that labels still fit where the browser has only a wider face.
var (
	sans      = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 11}
	fontStyle = regexp.MustCompile(`\s+style="font-[^"]*"`)
)

func (c Chart) svg(width, height vg.Length) template.HTML {
	p := plot.New()
	p.Add(bands(c.Bands), &plotter.Grid{Horizontal: draw.LineStyle{Color: gridColour, Width: 0.4}})
	for _, s := range c.Series {
		if len(s.Points) > 0 {
			p.Add(s.plotters()...)
		}
	}
	p.Add(labels(c.Labels))
	c.X.apply(&p.X, int(width/widthPerXTick))
	c.Y.apply(&p.Y, maxYTicks)
	canvas := vgsvg.New(width, height)
	p.Draw(draw.Crop(draw.New(canvas), 1, -4, 2, -4))
	var text strings.Builder
	_, _ = canvas.WriteTo(&text) // a strings.Builder cannot fail
	_, svg, _ := strings.Cut(text.String(), "<svg")
	return template.HTML(fontStyle.ReplaceAllString("<svg"+svg, "")) //nolint:gosec // vgsvg escapes all text
}

func (s Series) plotters() []plot.Plotter {
	line := &plotter.Line{XYs: s.Points, LineStyle: draw.LineStyle{Color: s.Colour, Width: 1.3}}
	marks := &plotter.Scatter{XYs: s.Points, GlyphStyle: draw.GlyphStyle{Color: s.Colour, Radius: 2.5, Shape: draw.CircleGlyph{}}}
	switch s.Style {
	case Steps, Limit, Area:
		line.XYs, line.StepStyle = withoutRepeats(s.Points), plotter.PostStep
		if s.Style == Limit {
			line.Dashes = []vg.Length{5, 3}
		}
		if s.Style == Area {
			line.FillColor, line.Width = s.Colour, 0
		}
	case Rings:
		marks.Shape = draw.RingGlyph{}
	case Highlight:
		marks.Shape, marks.Radius = draw.RingGlyph{}, 6
	case Crosses:
		marks.Shape = cross{}
	case Curve, Dots:
	}
	if len(s.Points) == 1 || !slices.Contains([]Style{Curve, Steps, Limit, Area}, s.Style) {
		return []plot.Plotter{marks}
	}
	return []plot.Plotter{line}
}

// withoutRepeats drops the inner points of a step series that do not change its value.
func withoutRepeats(points plotter.XYs) plotter.XYs {
	var kept plotter.XYs
	for i, p := range points {
		if i == 0 || i == len(points)-1 || p.Y != points[i-1].Y {
			kept = append(kept, p)
		}
	}
	return kept
}

type bands []Band

// Plot shades the bands. It gives even an instant a visible width, and skips a band that would
// add nothing visible to the one just drawn.
func (b bands) Plot(c draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&c)
	drawn := c.Min.X - 1
	for _, band := range b {
		if band.To < p.X.Min || band.From > p.X.Max {
			continue
		}
		left := x(max(band.From, p.X.Min))
		right := max(x(min(band.To, p.X.Max)), left+1.5)
		if right > drawn+0.5 || left < drawn-2 {
			c.FillPolygon(shade, []vg.Point{{X: left, Y: c.Min.Y}, {X: right, Y: c.Min.Y}, {X: right, Y: c.Max.Y}, {X: left, Y: c.Max.Y}})
			drawn = right
		}
	}
}

// cross is bolder than gonum's, which vanishes beside a line.
type cross struct{}

func (cross) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	line, r := draw.LineStyle{Color: style.Color, Width: 1.3}, style.Radius
	c.StrokeLine2(line, at.X-r, at.Y-r, at.X+r, at.Y+r)
	c.StrokeLine2(line, at.X-r, at.Y+r, at.X+r, at.Y-r)
}
