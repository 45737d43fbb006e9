package reach

import (
	"path/filepath"
	"strings"

	"safeledger/internal/yamlfile"
)

// exemptionsFile is where the exemptions are, within a checkout. They are read from there and not built
// in, because they describe that checkout's source.
const exemptionsFile = "chaos/reach/exemptions.yaml"

type exemptions struct {
	Exempt []exemption `yaml:"exempt"`
}

// exemption names code that no simulated scenario could run.
type exemption struct {
	File     string `yaml:"file"`
	Function string `yaml:"function"` // absent: the whole file
	Code     string `yaml:"code"`     // text in the block; absent: the whole function
	Why      string `yaml:"why"`
}

// Validate implements yamlfile.Validator.
func (all *exemptions) Validate(root yamlfile.Field) {
	for i, e := range all.Exempt {
		if e.File == "" || e.Why == "" {
			root.Key("exempt").Item(i).Errorf("needs a file and a why")
		}
	}
}

func readExemptions(checkout string) ([]exemption, error) {
	path := filepath.Join(checkout, exemptionsFile)
	text, err := yamlfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var all exemptions
	err = yamlfile.Decode(path, text, &all)
	return all.Exempt, err
}

func (e exemption) matches(b block) bool {
	return e.File == b.file && (e.Function == "" || e.Function == b.function) && strings.Contains(oneLine(b.code), oneLine(e.Code))
}

// oneLine lets code match however it is indented or broken into lines.
func oneLine(code string) string { return strings.Join(strings.Fields(code), " ") }

func (e exemption) String() string {
	return strings.TrimSpace(e.File + " " + e.Function + " " + e.Code)
}
