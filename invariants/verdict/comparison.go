package verdict

import "fmt"

// Binaries are the two releases of the service that a run involved.
type Binaries struct {
	Previous  Binary `json:"previous"`
	Candidate Binary `json:"candidate"`
}

// Binary identifies one build of the service.
type Binary struct {
	Version string `json:"version"`
	SHA256  string `json:"sha256"`
}

// Difference is one measure of two binaries, as a mean over the rounds that both ran.
type Difference struct {
	Measure   string  `json:"measure"`
	Unit      string  `json:"unit"` // "%" or "ms"
	Previous  float64 `json:"previous"`
	Candidate float64 `json:"candidate"`
	Worse     float64 `json:"worse"` // negative if the candidate did better
	Noise     float64 `json:"noise"` // how far Worse may be from the truth
	Tolerance float64 `json:"tolerance"`
	Verdict   Verdict `json:"verdict"`
}

// Value writes a value of the measure.
func (d Difference) Value(n float64) string {
	if d.Unit == "%" {
		return fmt.Sprintf("%.2f%%", n)
	}
	return fmt.Sprintf("%.1f %s", n, d.Unit)
}

// Gap writes a difference between two values of the measure.
func (d Difference) Gap(n float64) string {
	if d.Unit == "%" {
		return fmt.Sprintf("%.2f points", n)
	}
	return d.Value(n)
}
