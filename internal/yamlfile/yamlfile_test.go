package yamlfile_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "safeledger/internal/testkit" // It fixes rapid's seed.
	"safeledger/internal/yamlfile"
)

type policy struct {
	Name   string            `yaml:"name"`
	Count  int               `yaml:"count"`
	Rate   float64           `yaml:"rate"`
	Strict bool              `yaml:"strict"`
	Wait   time.Duration     `yaml:"wait"`
	Share  yamlfile.Share    `yaml:"share"`
	Flags  map[string]string `yaml:"flags"`
	Steps  []step            `yaml:"steps"`
}

type step struct {
	Kind string `yaml:"kind"`
	Next *step  `yaml:"next"`
}

func (p *policy) Validate(root yamlfile.Field) {
	yamlfile.Default(root.Key("count"), &p.Count, 3)
	yamlfile.Between(root.Key("count"), p.Count, 1, 5000)
	for i := range p.Steps {
		yamlfile.OneOf(root.Key("steps").Item(i).Key("kind"), &p.Steps[i].Kind, "debit", "credit")
	}
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	clean := "count: 1000\nstrict: true\nwait: 1.5s\nshare: 0.07\nflags: {a: 30}\nsteps:\n  - {kind: debit}\n"
	want := policy{Name: "kept", Count: 1000, Strict: true, Wait: 1500 * time.Millisecond, Share: 0.07,
		Flags: map[string]string{"a": "30"}, Steps: []step{{Kind: "debit"}}}
	for name, text := range map[string]string{
		"clean":       clean,
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":         "\ufeff" + clean,
		"UTF-16":      "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"comments":    "# why\n\n---\n" + strings.ReplaceAll(clean, "\n", " # so\n\n"),
		"upper case":  strings.Replace(strings.ToUpper(clean), "A: 30", "a: 30", 1),
		"percent":     strings.Replace(clean, "0.07", "7%", 1),
		"underscores": strings.Replace(clean, "1000", "1_000", 1),
		"no last EOL": strings.TrimSpace(clean),
	} {
		got := policy{Name: "kept"}
		if err := yamlfile.Decode("p.yaml", []byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAProblemNamesFileLineFieldAndCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for _, n := range []string{"01", "12", "23", "34", "45", "56", "67", "78", "89"} {
		bomb += "a" + n[1:] + ": &a" + n[1:] + " [" + strings.Repeat("*a"+n[:1]+",", 10) + "]\n"
	}
	for text, want := range map[string]string{
		"share: 30":                 "p.yaml:1: share: a bare 30 is ambiguous; write 30% or",
		"share: 130%":               "p.yaml:1: share: must be a share from 0% to 100%",
		"share: nan":                "p.yaml:1: share: must be a share",
		"\nwait: 30":                "p.yaml:2: wait: a bare 30 is ambiguous; give a unit",
		"wait: soon":                "wait: must be a duration",
		"count: 1.5":                `count: must be a whole number of up to 18 digits, not "1.5"`,
		"count: 0":                  "p.yaml:1: count: must be from 1 to 5000, not 0",
		"count:":                    "count: has no value",
		"count: [1]":                "count: must be a single value",
		"rate: inf":                 "rate: must be a number",
		"strict: maybe":             "strict: must be true or false",
		"count: 1\nCount: 2":        "p.yaml:2: count: is given twice, first on line 1",
		"flags: {a: 1, a: 2}":       "flags.a: is given twice",
		"cuont: 1":                  "cuont: there is no such field; did you mean count?",
		"zzzzzzz: 1":                "choose from name, count,",
		"steps: debit":              "steps: must be a list",
		"steps:\n- kind: debt":      `p.yaml:2: steps[1].kind: "debt" is not known; did you mean debit?`,
		"steps:\n- {}":              "p.yaml:2: steps[1].kind: is needed",
		"steps: [debit]":            "steps[1]: must be a mapping",
		"just words":                "p.yaml: must be a mapping",
		"name: a\n\tcount: 1":       "p.yaml:2: this line is indented with a tab",
		"name: a\n---\nname: b":     "a second document starts at line 2",
		"steps: [&a {next: *a}]":    "over the limit",
		bomb:                        "over the limit",
		strings.Repeat("[", 100000): "depth",
		strings.Repeat("#", 9<<20):  "over the limit of 8 MiB",
	} {
		err := yamlfile.Decode("p.yaml", []byte(text), &policy{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40q: got %v, want only %q", text, err, want)
		}
	}
}

func TestAllProblemsComeAtOnceInOrderOfLine(t *testing.T) {
	err := yamlfile.Decode("p.yaml", []byte("count: 0\nshare: 30\nsteps: [{kind: x}]\nwiat: 1s\n"), &policy{})
	var lines []string
	for line := range strings.Lines(err.Error()) {
		lines = append(lines, line[:8])
	}
	if got := strings.Join(lines, " "); got != "p.yaml:1 p.yaml:2 p.yaml:3 p.yaml:4" {
		t.Error(err)
	}
	err = yamlfile.Decode("p.yaml", []byte("steps: ["+strings.Repeat("x,", 5000)+"]"), &policy{})
	if !strings.HasSuffix(err.Error(), "stopped after 50 problems") {
		t.Errorf("%.200s", err)
	}
}

func TestReadFileRefusesAHugeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.yaml")
	if err := os.WriteFile(path, make([]byte, yamlfile.MaxBytes+1), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := yamlfile.ReadFile(path); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Error(err)
	}
}

func TestSharesAndDurationsReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := policy{Count: 3, Share: yamlfile.Share(rapid.Float64Range(0, 1).Draw(t, "share")), Wait: time.Duration(rapid.Int64().Draw(t, "wait"))}
		var got policy
		err := yamlfile.Decode("p", []byte("share: "+want.Share.String()+"\nwait: "+yamlfile.Duration(want.Wait)), &got)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
	got := []string{yamlfile.Share(0.07).String(), yamlfile.Share(1).String(), yamlfile.Share(0.9995).String(),
		yamlfile.Duration(10 * time.Minute), yamlfile.Duration(2 * time.Hour), yamlfile.Duration(70 * time.Second)}
	if strings.Join(got, " ") != "7% 100% 99.95% 10m 2h 1m10s" {
		t.Error(got)
	}
}
