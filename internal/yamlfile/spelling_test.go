package yamlfile_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"safeledger/internal/yamlfile"
)

type lists struct {
	Policy policy          `yaml:",inline"`
	Caps   []int64         `yaml:"caps"`
	Waits  []time.Duration `yaml:"waits"`
	Names  []string        `yaml:"names"`
	Others []policy        `yaml:"others"`
}

func utf16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, r := range text {
		encoded = append(encoded, byte(r), byte(r>>8))
	}
	return string(encoded)
}

// checkReads requires each text to be read as its value.
func checkReads(t *testing.T, cases map[string]lists) {
	t.Helper()
	for text, want := range cases {
		var got lists
		if err := yamlfile.Decode("p.yaml", []byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

// checkRefusals requires each text to get one message, which holds the given words.
func checkRefusals(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		err := yamlfile.Decode("p.yaml", []byte(text), &lists{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want only %q", text, err, want)
		}
	}
}

func TestANumberWithASeparatorIsRefusedWithItsFix(t *testing.T) {
	checkRefusals(t, map[string]string{
		"\ncaps: [2,500]":         "p.yaml:2: caps: 2,500 is ambiguous; write 2500 for one value, or 2, 500 for 2",
		"caps: [1,250,500]":       "1,250,500 is ambiguous; write 1250500 for one value, or 1, 250, 500 for 3",
		"caps: [10,\n  2,500, 7]": "p.yaml:2: caps: 2,500 is ambiguous",
		"caps: [1,500,2,500]":     "1,500,2,500 is ambiguous",
		"caps: [25,00]":           "25,00 is ambiguous",
		"caps: [&a 2,500]":        "2,500 is ambiguous",
		"waits: [1,5h]":           "waits: 1,5h is ambiguous; write 1.5h for one value",
		"caps:\n- 2,500":          "p.yaml:2: caps[1]: 2,500 is ambiguous; write 2500 or 2_500",
		"{count: 1,000,000}":      "count: 1,000,000 is ambiguous; write 1000000 or 1_000_000",
		"count: 2.500":            "count: 2.500 is ambiguous; write 2500",
		"count: 2 500":            "count: 2 500 is ambiguous; write 2500",
		"count: 2\u202f500":       "write 2500 or 2_500",
		"count: 2'500":            "write 2500 or 2_500",
		"rate: 2,500":             "rate: the comma in 2,500 is ambiguous; write 2500 or 2.500",
		"{rate: 0,5, count: 1}":   "rate: the comma in 0,5 is ambiguous; write 0.5",
		"{share: 99,9%}":          "share: the comma in 99,9% is ambiguous; write 99.9%",
		"{wait: 1,5s}":            "wait: the comma in 1,5s is ambiguous; write 1.5s",
	})
}

func TestCommasThatCanMeanOnlyOneThingAreRead(t *testing.T) {
	checkReads(t, map[string]lists{
		"caps: [2, 500]":      {Caps: []int64{2, 500}},
		"caps: [1,2,30]":      {Caps: []int64{1, 2, 30}},
		"caps: [50,100,1000]": {Caps: []int64{50, 100, 1000}},
		"caps: [2,\n500]":     {Caps: []int64{2, 500}},
		"waits: [5m,100ms]":   {Waits: []time.Duration{5 * time.Minute, 100 * time.Millisecond}},
		"names: [100,200]":    {Names: []string{"100", "200"}},
		"{count: 2,rate: 5}":  {Policy: policy{Count: 2, Rate: 5}},
		"flags: {a: 5m,1h}":   {Policy: policy{Flags: map[string]string{"a": "5m,1h"}}},
	})
}

func TestValuesAreReadAsPeopleTypeThem(t *testing.T) {
	cases := map[string]lists{
		"count: ' 150_000 '":  {Policy: policy{Count: 150_000}},
		"count: 010":          {Policy: policy{Count: 10}},
		"rate: 2.500":         {Policy: policy{Rate: 2.5}},
		"wait: 1_500 ms":      {Policy: policy{Wait: 1500 * time.Millisecond}},
		"wait: 1H 30M":        {Policy: policy{Wait: 90 * time.Minute}},
		"share: 30\u00a0%":    {Policy: policy{Share: 0.3}},
		"name: no":            {Policy: policy{Name: "no"}},
		"name: a\u00a0b":      {Policy: policy{Name: "a\u00a0b"}},
		"name: '\u00a0a'":     {Policy: policy{Name: "\u00a0a"}},
		"names: [a,\u00a0b]":  {Names: []string{"a", "b"}},
		"count: 1 # a:\u00a0": {Policy: policy{Count: 1}},
	}
	for _, word := range []string{"true", "tRue", "yes", "YES", "On", "y", `"yes"`} {
		cases["strict: "+word] = lists{Policy: policy{Strict: true}}
	}
	for _, word := range []string{"false", "No", "OFF", "n"} {
		cases["strict: "+word] = lists{}
	}
	checkReads(t, cases)
	checkRefusals(t, map[string]string{`strict: ""`: "must be true or false", "strict: 'null'": "must be true or false", "strict: 2": "must be true or false"})
}

func TestEmptyDocumentsAreSkipped(t *testing.T) {
	one := lists{Policy: policy{Count: 1}}
	checkReads(t, map[string]lists{
		"count: 1\n---\n": one, "count: 1\n---\n# the end\n---": one, "---\n# a title\n---\ncount: 1\n...\n": one, "---\n": {},
	})
	checkRefusals(t, map[string]string{"count: 1\n---\n---\ncount: 2": "a second document starts at line 3"})
}

func TestAMergeKeyFillsInWhatAMappingLeavesOut(t *testing.T) {
	const two = "others:\n- &a {count: 1, rate: 2}\n- &b {<<: *a, COUNT: 3, name: b}\n"
	a, b := policy{Count: 1, Rate: 2}, policy{Name: "b", Count: 3, Rate: 2}
	checkReads(t, map[string]lists{
		two + "- {rate: 9, <<: *b}":       {Others: []policy{a, b, {Name: "b", Count: 3, Rate: 9}}},
		two + "- <<: [*a, *b]":            {Others: []policy{a, b, {Name: "b", Count: 1, Rate: 2}}},
		"flags: {<<: {a: 1, b: 2}, b: 3}": {Policy: policy{Flags: map[string]string{"a": "1", "b": "3"}}},
	})
	checkRefusals(t, map[string]string{
		two + "- {<<: *a, <<: *b}":           "p.yaml:4: others[3].<<: is given twice",
		two + "- {<<: *a, rate: 1, rate: 2}": "others[3].rate: is given twice",
		two + "- {<<: a}":                    "p.yaml:4: others[3].<<: must name a mapping",
		"others: [&a {<<: *a}]":              "over the limit",
	})
}

func TestAStrayCharacterIsNamedAtItsLine(t *testing.T) {
	const tab, space = "this line is indented with a tab; use spaces", "this line has a no-break or other special space (U+00A0)"
	const encoding = "this line has a character in another encoding"
	checkRefusals(t, map[string]string{
		"flags:\n\ta: 1":                          "p.yaml:2: " + tab,
		"flags:\n  a: 1\n\n# so\n\tb: 2":          "p.yaml:5: " + tab,
		"flags:\n  a: 1\n \tb: 2":                 "p.yaml:3: " + tab,
		"steps:\n\t- {kind: debit}":               "p.yaml:2: " + tab,
		"steps:\n  - {kind: debit}\n\t- {}":       "p.yaml:3: " + tab,
		"name: |\n\ttext":                         "p.yaml:2: " + tab,
		utf16("flags:\r\n\ta: 1"):                 "p.yaml:2: " + tab,
		"count:\u00a01\nrate: 2":                  "p.yaml:1: " + space,
		"rate: 2\ncount:\u00a01":                  "p.yaml:2: " + space,
		"flags:\n\u00a0\u00a0a: 1":                "p.yaml:2: " + space,
		"steps:\n  -\u00a0kind: debit":            "p.yaml:2: " + space,
		"{count: 1,\u00a0rate: 2}":                "p.yaml:1: " + space,
		"count: 1\n\u00a0\nrate: 2":               "p.yaml:2: " + space,
		"\nname: a\u00a0# why":                    "p.yaml:2: " + space,
		utf16("rate: 2\ncount:\u00a01"):           "p.yaml:2: " + space,
		"\u200bcount: 1":                          "(U+200B)",
		"name: 'a:\u00a0b' #\u00a0\ncount: x":     "p.yaml:2: count: must be a whole number",
		"count: 1\r\n\r\n# caf\xe9\r\nrate: 2":    "p.yaml:3: " + encoding,
		"count: 1\n# caf\xe9\nrate: 2":            "p.yaml:2: " + encoding,
		strings.Repeat("# so\r", 9000) + "# \x80": "p.yaml:9001: " + encoding,
		"```yaml\ncount: 1\n```":                  "p.yaml:1: this line is a Markdown code fence",
		"count: 1\nshare: %5":                     "p.yaml:2: a value cannot start with '%'",
		"count: 1\n\x1a":                          "p.yaml:2: this line has a control character",
		"caps: [1, 2\n\nrate: 2\ncount: 1":        "that starts on line 1",
	})
}
