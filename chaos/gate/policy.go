package gate

import (
	_ "embed"
	"time"

	"safeledger/chaos/compare"
	"safeledger/internal/yamlfile"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

var (
	//go:embed gate.yaml
	gatePolicy []byte
	//go:embed chaos.yaml
	chaosPolicy []byte
)

// Policy says what a gate runs, and its objectives.
// It cannot relax the money checks, which allow no violation.
type Policy struct {
	Catalogue bool         `yaml:"catalogue"` // with the regressions, simulated
	Search    SearchPolicy `yaml:"search"`
	// PostgresCatalogue runs the regressions and the cheaper part of the catalogue on the production SQL too.
	PostgresCatalogue bool          `yaml:"postgres-catalogue"`
	Conformance       bool          `yaml:"conformance"`
	Contract          bool          `yaml:"contract"`
	Live              []Objective   `yaml:"live"`
	Docker            []Objective   `yaml:"docker"`
	Compare           ComparePolicy `yaml:"compare"`
}

// ComparePolicy says how the candidate is compared with the previous binary, if one is given.
type ComparePolicy struct {
	Scenarios []string `yaml:"scenarios"`
	Rounds    int      `yaml:"rounds"` // As many again are added, at most five times, while the noise leaves the verdict open.
	// Tolerance is how much worse the candidate may be.
	Tolerance struct {
		Approved yamlfile.Share `yaml:"approved"`
		P50      time.Duration  `yaml:"p50"`
		P99      time.Duration  `yaml:"p99"`
	} `yaml:"tolerance"`
}

func (p *ComparePolicy) validate(f yamlfile.Field) {
	const maxRounds = 1000
	for i, name := range p.Scenarios {
		if _, err := Load(fault.Live, []string{name}); err != nil {
			f.Key("scenarios").Item(i).Errorf("%s", err)
		}
	}
	if len(p.Scenarios) > 0 {
		yamlfile.Between(f.Key("rounds"), p.Rounds, compare.MinRounds, maxRounds)
	}
	tolerance := f.Key("tolerance")
	yamlfile.Between(tolerance.Key("approved"), p.Tolerance.Approved, 0, 1)
	yamlfile.Between(tolerance.Key("p50"), p.Tolerance.P50, 0, scenarios.MaxP99)
	yamlfile.Between(tolerance.Key("p99"), p.Tolerance.P99, 0, scenarios.MaxP99)
}

// SearchPolicy says how many generated scenarios to run for each seed, on each ledger.
type SearchPolicy struct {
	Seeds        []uint64 `yaml:"seeds"`
	Runs         int      `yaml:"runs"`
	PostgresRuns int      `yaml:"postgres-runs"`
	Sample       bool     `yaml:"sample"` // pass whatever faults and lines were reached
}

// Objective is a scenario for real processes, and how well its tills must be served.
// An objective that is absent is the scenario's own.
type Objective struct {
	Scenario    string         `yaml:"scenario"`
	DeadlineSLI yamlfile.Share `yaml:"deadline-sli"`
	Approved    yamlfile.Share `yaml:"approved"`
	P99         time.Duration  `yaml:"p99"`
}

// Validate implements yamlfile.Validator.
func (p *Policy) Validate(root yamlfile.Field) {
	const maxRuns = 100_000_000
	search := root.Key("search")
	yamlfile.Between(search.Key("runs"), p.Search.Runs, 0, maxRuns)
	yamlfile.Between(search.Key("postgres-runs"), p.Search.PostgresRuns, 0, maxRuns)
	if len(p.Search.Seeds) == 0 && p.Search.Runs+p.Search.PostgresRuns > 0 {
		search.Key("seeds").Errorf("must list at least one seed")
	}
	validateObjectives(root.Key("live"), fault.Live, p.Live)
	validateObjectives(root.Key("docker"), fault.Docker, p.Docker)
	p.Compare.validate(root.Key("compare"))
}

func validateObjectives(list yamlfile.Field, world string, objectives []Objective) {
	for i, o := range objectives {
		entry := list.Item(i)
		yamlfile.Between(entry.Key("deadline-sli"), o.DeadlineSLI, 0, 1)
		yamlfile.Between(entry.Key("approved"), o.Approved, 0, 1)
		yamlfile.Between(entry.Key("p99"), o.P99, 0, scenarios.MaxP99)
		if _, err := Load(world, []string{o.Scenario}); err != nil {
			entry.Key("scenario").Errorf("%s", err)
		}
	}
}

// GatePolicy is the built-in policy of a release gate, with whatever the file at path, if any, replaces.
func GatePolicy(path string) (*Policy, error) {
	p := &Policy{}
	if err := yamlfile.Decode("the built-in policy", gatePolicy, p); err != nil || path == "" {
		return p, err
	}
	text, err := yamlfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return p, yamlfile.Decode(path, text, p)
}

// ChaosPolicy is the shorter built-in policy of `make chaos`.
func ChaosPolicy() (*Policy, error) {
	p := &Policy{}
	return p, yamlfile.Decode("the built-in policy", chaosPolicy, p)
}
