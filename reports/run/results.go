package run

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"strings"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

const (
	junitFile   = "junit.xml"
	resultFile  = "result.json"
	summaryFile = "summary.md"
)

// Result is result.json.
type Result struct {
	Version int             `json:"version"`
	Verdict verdict.Verdict `json:"verdict"`
	Runs    []verdict.Run   `json:"runs"`
}

func (o *overview) writeResults(dir string) error {
	result := Result{Version: 1, Verdict: o.Verdict, Runs: []verdict.Run{}}
	for _, r := range o.asAdded {
		judged := r.Run
		judged.Checks = append([]verdict.Check{}, r.Checks...) // never null
		result.Runs = append(result.Runs, judged)
	}
	text, err := json.MarshalIndent(result, "", "  ")
	suites := bytes.NewBufferString(xml.Header)
	if err := errors.Join(err, o.junit().WriteXML(suites)); err != nil {
		return fmt.Errorf("encoding the results: %w", err)
	}
	return errors.Join(
		page.WriteFile(dir, resultFile, append(text, '\n')),
		page.WriteFile(dir, junitFile, suites.Bytes()),
		page.WriteFile(dir, summaryFile, []byte(o.markdown())))
}

// junit has a suite for each run and a case for each check. What is
// inconclusive is an error, since CI servers show a skipped case as green.
func (o *overview) junit() *junit.Testsuites {
	suites := &junit.Testsuites{Name: page.Line(o.Title)}
	runs := o.asAdded
	if len(runs) == 0 {
		runs = []*run{{Run: verdict.Run{Scenario: "nothing was run", Verdict: verdict.Inconclusive}}}
	}
	for i, r := range runs {
		suite := junit.Testsuite{Name: page.Line(r.Label()), ID: i, Time: fmt.Sprintf("%.3f", r.WallSeconds)}
		checks := r.Checks
		if severity[r.Verdict] > severity[verdict.Of(checks)] {
			checks = append([]verdict.Check{{Name: "run", Verdict: r.Verdict}}, checks...)
		}
		for _, c := range checks {
			suite.AddTestcase(r.testcase(c))
		}
		suites.AddSuite(suite)
	}
	return suites
}

func (r *run) testcase(c verdict.Check) junit.Testcase {
	testcase := junit.Testcase{Name: page.Line(c.Name), Classname: page.Line(r.Label()), Time: "0"}
	if c.Verdict == verdict.Pass {
		return testcase
	}
	result := &junit.Result{Type: string(c.Verdict), Data: r.explain(c, true)}
	result.Message, _, _ = strings.Cut(result.Data, "\n")
	if r.Replay != "" {
		result.Data += "Replay: " + page.Text(r.Replay)
	}
	switch {
	case c.Verdict == verdict.Fail:
		testcase.Failure = result
	case r.Verdict == verdict.Pass:
		result.Type = "" // the schema gives a skip no type
		testcase.Skipped = result
	default:
		testcase.Error = result
	}
	return testcase
}
