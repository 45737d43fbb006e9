package run

import (
	"cmp"
	"regexp"
	"slices"

	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

// story is the timeline of a payment that a violation names.
type story struct {
	Steps []step
	// Probes counts the requests with which the harness only checked an answer. They are folded away unless ShowProbes is set.
	Probes     int
	ShowProbes bool
	// FirstIn is the check under which the page tells the story unfolded.
	FirstIn string
}

// aboutReplies are the checks that the answer to a probe can fail.
var aboutReplies = []string{"one-answer", "replies-are-true", "well-formed", "deadline-sli"}

// violationStories tells the stories of up to maxTimelines payments that violations name, by paymentLabel.
// It takes the first violation of every check before the second of any.
func violationStories(h *history.History, checks []verdict.Check) map[string]*story {
	stories := map[string]*story{}
	for nth := range maxTimelines {
		for _, c := range checks {
			if nth >= len(c.Violations) || paymentLabel(c.Violations[nth]) == "" {
				continue
			}
			v := c.Violations[nth]
			if stories[paymentLabel(v)] == nil && len(stories) < maxTimelines {
				stories[paymentLabel(v)] = newStory(h, v, checks)
			}
			if s := stories[paymentLabel(v)]; s != nil && s.FirstIn == "" && nth == 0 {
				s.FirstIn = c.Name
			}
		}
	}
	return stories
}

// newStory tells of the payment that a violation names, with what all the checks say about it.
func newStory(h *history.History, about verdict.Violation, checks []verdict.Check) *story {
	s := &story{}
	var departures []step
	for _, c := range checks {
		for _, v := range c.Violations {
			if paymentLabel(v) != paymentLabel(about) {
				continue
			}
			s.ShowProbes = s.ShowProbes || slices.Contains(aboutReplies, c.Name)
			if v.At != 0 {
				departures = append(departures, step{At: v.At, Lane: judgeLane, Text: "The service leaves the rules here: " + place.ReplaceAllString(v.Message, "")})
			}
		}
	}
	s.Steps = paymentTimeline(h, about.Key, about.PaymentID, departures...)
	for _, step := range s.Steps {
		if step.Probe {
			s.Probes++
		}
	}
	s.Probes /= 2 // Each has a request and a reply.
	return s
}

// place starts the message of a departure from the model. A timeline shows the same by itself.
var place = regexp.MustCompile(`^instance \d+ at \S+: `)

// text leaves out the probes that the page folds away. A nil story has none.
func (s *story) text() string {
	if s == nil {
		return ""
	}
	return formatTimeline(slices.DeleteFunc(slices.Clone(s.Steps), func(step step) bool { return step.Probe && !s.ShowProbes }))
}

// markSuspect marks the step in which the service left the rules: the call or commit that it began at
// that moment or, if the rules wanted one that it did not make, its last step before.
func markSuspect(steps []step, at history.Time) {
	suspect := -1
	for i, s := range steps {
		if s.Lane != serviceLane || len(s.Source) == 0 || s.began > at {
			continue
		}
		if suspect < 0 || s.began > steps[suspect].began || s.began == steps[suspect].began && (!s.logged || steps[suspect].logged) {
			suspect = i
		}
	}
	if suspect >= 0 {
		steps[suspect].Suspect = true
	}
}

// Suspect is the first step in which the service was seen to leave the rules or, failing that, the last
// thing that it did about the first guilty payment. It is nil if the run did not record the code.
func (r *run) Suspect() (suspect *step) {
	var last *step
	for _, c := range r.Problems() {
		for _, v := range c.Violations {
			told := r.Stories[paymentLabel(v)]
			if told == nil {
				continue
			}
			var own *step
			for i := range told.Steps {
				s := &told.Steps[i]
				if s.Suspect && (suspect == nil || s.At < suspect.At) {
					suspect = s
				} else if len(s.Source) > 0 && !s.breaker {
					own = s
				}
			}
			if last == nil && !invariants.IsObjective(c.Name) {
				last = own
			}
		}
	}
	return cmp.Or(suspect, last)
}
