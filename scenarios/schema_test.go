package scenarios

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xeipuuv/gojsonschema"
	"go.yaml.in/yaml/v4"

	"safeledger/scenarios/fault"
	"safeledger/service/switches"
)

var update = flag.Bool("update", false, "rewrite scenario.schema.json and the table of faults in docs/scenarios.md")

type object = map[string]any

func schemaOf(t reflect.Type, name string) object {
	enums := map[string][]string{
		"worlds": fault.AllWorlds, "with": neighbours, "disconnect": {"abandon", "complete"}, "operation": slices.Concat(fault.WalletCalls, fault.LedgerOperations),
		"call": fault.AllCalls, "when": {"before", "after"}, "drift": {"none", "some"},
	}
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return object{"$ref": "#/definitions/duration"}
	case t == reflect.TypeFor[Share]():
		return object{"$ref": "#/definitions/share"}
	case t == reflect.TypeFor[fault.Kind]():
		var choices []object
		for _, k := range fault.Definitions() {
			choices = append(choices, object{"const": k.Kind, "description": k.About + " Takes " + strings.Join(k.Fields, ", ") + "."})
		}
		return object{"oneOf": choices}
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), name)
	case t.Kind() == reflect.Slice:
		return object{"type": "array", "items": schemaOf(t.Elem(), name)}
	case t.Kind() == reflect.Map && name == "service":
		return valuesNamed(settingNames())
	case t.Kind() == reflect.Map:
		return object{"$ref": "#/definitions/switches"}
	case t.Kind() == reflect.Struct:
		properties := object{}
		for field := range t.Fields() {
			tag, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			switch steady := field.Tag.Get("varying"); {
			case steady != "":
				properties[steady] = object{"anyOf": []any{properties[steady], schemaOf(field.Type, steady)}}
			case tag == "-":
			case field.Anonymous:
				for inner := range field.Type.Fields() {
					properties[inner.Tag.Get("yaml")] = schemaOf(inner.Type, "")
				}
			default:
				properties[tag] = schemaOf(field.Type, tag)
			}
		}
		schema := object{"type": "object", "additionalProperties": false, "properties": properties}
		if required, ok := map[string][]string{"": {"duration"}, "sales": {"amount"}, "faults": {"fault"}, "on": {"sale", "call"}}[name]; ok {
			schema["required"] = required
		}
		if level, isRamp := properties["from"]; isRamp {
			return object{"anyOf": []any{level, object{"$ref": "#/definitions/ramp"}, schema}}
		}
		return schema
	case enums[name] != nil:
		return object{"enum": enums[name]}
	case t.Kind() == reflect.String:
		return object{"type": "string"}
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case t.Kind() == reflect.Float64:
		return object{"type": "number", "minimum": 0, "maximum": MaxRate}
	}
	return object{"type": "integer", "minimum": 0}
}

func valuesNamed(names []string) object {
	properties := object{}
	for _, name := range names {
		properties[name] = object{"$ref": "#/definitions/value"}
	}
	return object{"type": "object", "additionalProperties": false, "properties": properties}
}

func matchFile(t *testing.T, path string, want func(now string) string) {
	t.Helper()
	now, _ := os.ReadFile(path)
	if *update {
		if err := os.WriteFile(path, []byte(want(string(now))), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if string(now) != want(string(now)) {
		t.Errorf("%s is behind the code; run: go test ./scenarios -update", path)
	}
}

func TestTheSchemaFollowsTheGoTypes(t *testing.T) {
	schema := schemaOf(reflect.TypeFor[Scenario](), "")
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", "SafeLedger scenario"
	schema["definitions"] = object{
		"duration": object{"description": "With a unit: 500ms, 1.5s, 10m, 2h.", "type": []string{"string", "integer"},
			"pattern": `^-?([0-9.]+(ns|us|µs|ms|s|m|h))+$`, "minimum": 0, "maximum": 0},
		"share": object{"description": "30% or 0.3.", "type": []string{"string", "number"},
			"pattern": `^[0-9.]+ ?%$`, "minimum": 0, "maximum": 1},
		"ramp":     object{"description": "10 to 50, or 10 to 50 over 2m.", "type": "string", "pattern": ` to `},
		"value":    object{"type": []string{"string", "number", "boolean"}},
		"switches": valuesNamed(switches.Names()),
	}
	text, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	matchFile(t, "scenario.schema.json", func(string) string { return string(text) + "\n" })
}

func TestTheSchemaAcceptsShippedScenariosAndRefusesMistakes(t *testing.T) {
	text, err := os.ReadFile("scenario.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	schema, err := gojsonschema.NewSchema(gojsonschema.NewBytesLoader(text))
	if err != nil {
		t.Fatal(err)
	}
	valid := map[string]bool{
		minimal: true, everything: true, "duration: 60": false, minimal + "colour: red": false,
		minimal + "faults: [{fault: wallet.fire}]": false, minimal + "expect: {deadline-sli: 99}": false,
	}
	paths, _ := fs.Glob(embedded, "*/*.yaml")
	for _, path := range paths {
		data, _ := embedded.ReadFile(path)
		valid[string(data)] = true
	}
	for text, want := range valid {
		var document any
		if err := yaml.Load([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		result, err := schema.Validate(gojsonschema.NewGoLoader(document))
		if err != nil {
			t.Fatal(err)
		}
		if result.Valid() != want {
			t.Errorf("%s\nvalid: %v %v", text, result.Valid(), result.Errors())
		}
	}
}

func TestTheManualListsEveryFault(t *testing.T) {
	const head = "| Fault | What happens | Fields (**needed**) |\n|---|---|---|\n"
	var table strings.Builder
	for _, k := range fault.Definitions() {
		fields := slices.Clone(k.Fields)
		for i, field := range fields {
			if slices.Contains(k.Needs, field) {
				fields[i] = "**" + field + "**"
			}
		}
		if len(k.Worlds) < len(fault.AllWorlds) {
			k.About += " Only in " + strings.Join(k.Worlds, " and ") + "."
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", k.Kind, k.About, strings.Join(fields, ", "))
	}
	matchFile(t, "../docs/scenarios.md", func(page string) string {
		before, rest, _ := strings.Cut(page, head)
		_, after, _ := strings.Cut(rest, "\n\n")
		return before + head + table.String() + "\n" + after
	})
}
