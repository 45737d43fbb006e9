package sim

import (
	"strings"

	"safeledger/invariants/history"
)

// Inspect implements chaos.World.
func (w *world) Inspect() (readings []history.Reading) {
	for _, flaw := range w.startFlaws {
		w.Witness.Flaw(flaw)
	}
	for instance := range w.processes {
		p := w.serving(instance)
		if p == nil || len(w.faultsOn(instance)) > 0 {
			continue
		}
		families, err := p.service.Metrics.Registry.Gather()
		if err != nil {
			w.Witness.Flaw("the metrics cannot be read: " + err.Error())
		}
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				// A metric is of one kind, and the others read as zero. Times vary too much to be judged, so a histogram gives its count.
				value := metric.GetCounter().GetValue() + metric.GetGauge().GetValue() + float64(metric.GetHistogram().GetSampleCount())
				if value == 0 || metric.Gauge != nil && strings.HasSuffix(family.GetName(), "_seconds") {
					continue
				}
				reading := history.Reading{Instance: instance, Name: strings.TrimPrefix(family.GetName(), "safeledger_"), Value: value}
				for _, label := range metric.GetLabel() {
					reading.Labels = append(reading.Labels, label.GetName()+"="+label.GetValue())
				}
				readings = append(readings, reading)
			}
		}
	}
	return readings
}
