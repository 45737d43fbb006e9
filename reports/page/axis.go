package page

import (
	"math"
	"time"

	"golang.org/x/text/number"
	"gonum.org/v1/plot"
)

// Axis is one axis. Unless Max is above Min, it runs from zero to past the data.
type Axis struct {
	Label    string // with the unit
	Min, Max float64
	Log      bool // the values must be above zero
	Whole    bool // ticks at whole numbers only
	Dates    bool // the values are Unix seconds
}

// The room that an axis leaves above the highest value, as a factor.
const (
	linearHeadroom = 1.1
	logHeadroom    = 1.6
)

const secondsPerDay = 24 * 60 * 60

// apply sets up a gonum axis that already spans the data, with about the given number of ticks at most.
func (a Axis) apply(axis *plot.Axis, ticks int) {
	axis.Label.Text = a.Label
	axis.Label.TextStyle.Font = sans
	axis.Label.Padding = 4
	axis.Tick.Label.Font = sans
	axis.Tick.Length = 3
	axis.Padding = 0
	empty := axis.Min > axis.Max
	switch {
	case a.Max > a.Min:
		axis.Min, axis.Max = a.Min, a.Max
	case a.Log && !empty:
		axis.Min, axis.Max = floorPowerOfTen(axis.Min), axis.Max*logHeadroom
		axis.Scale = plot.LogScale{}
		axis.Tick.Marker = plot.TickerFunc(powerOfTenTicks)
		return
	case empty || axis.Max <= 0:
		axis.Min, axis.Max = 0, 1
	default:
		axis.Min, axis.Max = 0, axis.Max*linearHeadroom
	}
	if a.Dates {
		ticks = max(ticks*3/4, 5) // Their labels are long, but fewer could leave just one.
	}
	axis.Tick.Marker = plot.TickerFunc(func(from, to float64) []plot.Tick { return a.ticks(from, to, ticks) })
}

func powerOfTenTicks(from, to float64) (ticks []plot.Tick) {
	for v := from; v <= to; v *= 10 {
		ticks = append(ticks, plot.Tick{Value: v, Label: grouped(v)})
	}
	return ticks
}

func floorPowerOfTen(v float64) float64 { return math.Pow10(int(math.Floor(math.Log10(v)))) }

// dateSteps chooses the tick steps for a date axis whose ticks must be at least
// least seconds apart. A step is unit seconds times one of multiples.
func dateSteps(least float64) (unit float64, multiples []float64, layout string) {
	if least <= secondsPerDay/2 {
		layout = "15:04:05"
		if least > 30 { // Every such step is a whole number of minutes.
			layout = "15:04\nJan 2"
		}
		return 1, []float64{1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200}, layout
	}
	return secondsPerDay, []float64{1, 2, 7, 14, 30, math.Ceil(least / secondsPerDay)}, "Jan 2"
}

// ticks puts ticks at round values. gonum's own ticks have labels such as 1e+06,
// which is a poor way to show money.
func (a Axis) ticks(from, to float64, most int) (ticks []plot.Tick) {
	least := (to - from) / float64(most)
	unit, multiples := floorPowerOfTen(least), []float64{1, 2, 5, 10}
	label := grouped
	if a.Dates {
		var layout string
		unit, multiples, layout = dateSteps(least)
		label = func(v float64) string { return time.Unix(int64(v), 0).UTC().Format(layout) }
	}
	step := unit
	for _, m := range multiples {
		step = unit * m
		if step >= least {
			break
		}
	}
	if a.Whole {
		step = max(step, 1)
	}
	first := math.Ceil(from / step)
	for i := 0.0; i <= float64(most) && (first+i)*step <= to; i++ {
		// Adding 0 turns a negative zero, which would be labelled "-0", into zero.
		ticks = append(ticks, plot.Tick{Value: (first + i) * step, Label: label((first+i)*step + 0)})
	}
	return ticks
}

func grouped(v float64) string { return english.Sprint(number.Decimal(v, number.MaxFractionDigits(6))) }

// Clock maps a period of a run onto the x axis.
type Clock struct {
	From, To time.Duration
	// Start, if set, is the date of time zero: the axis then shows dates.
	Start time.Time
}

// X is where a moment lies on the axis.
func (c Clock) X(at time.Duration) float64 {
	if !c.Start.IsZero() {
		return float64(c.Start.UnixMilli())/1000 + at.Seconds()
	}
	unit, _ := Unit(c.To - c.From)
	return float64(at) / float64(unit)
}

// Axis is the x axis.
func (c Clock) Axis() Axis {
	_, unit := Unit(c.To - c.From)
	axis := Axis{Label: "Time into the run (" + unit + ")", Min: c.X(c.From), Max: c.X(max(c.To, c.From+time.Second))}
	if !c.Start.IsZero() {
		axis.Label, axis.Dates = "Time (UTC)", true
	}
	return axis
}

// Slot is which of n equal parts of the period a moment falls in.
func (c Clock) Slot(at time.Duration, n int) int {
	return min(max(int(float64(at-c.From)*float64(n)/float64(max(c.To-c.From, 1))), 0), n-1)
}

// Edge is the x at which a slot of n starts; add 0.5 for its middle.
func (c Clock) Edge(slot float64, n int) float64 {
	return c.X(c.From + time.Duration(float64(c.To-c.From)*slot/float64(n)))
}

// Peaks thins a step series, in order of x, to the highest and the last value
// of each of n slots, so that no spike is lost.
func (c Clock) Peaks(s Series, n int) Series {
	s.Points = withoutRepeats(s.Points)
	if len(s.Points) <= 2*n {
		return s
	}
	points := s.Points
	width := (c.X(c.To) - c.X(c.From)) / float64(n)
	s.Points = nil
	for len(points) > 0 {
		high, last := 0, 0
		for last+1 < len(points) && points[last+1].X <= points[0].X+width {
			last++
			if points[last].Y > points[high].Y {
				high = last
			}
		}
		s.Add(points[0].X, points[high].Y)
		s.Points = append(s.Points, points[last])
		points = points[last+1:]
	}
	return s
}
