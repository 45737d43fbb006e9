package yamlfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/mergekey"
)

// entries is a mapping's keys and values in turn, with those that a merge key
// (<<: *name) brings in. The mapping's own entries win, in any letter case.
func entries(f Field, mapping *yaml.Node) []*yaml.Node {
	own := &yaml.Node{Kind: yaml.MappingNode}
	var sources []*yaml.Node
	mergeLine := 0
	for pair := range slices.Chunk(rejoinValues(mapping.Content), 2) {
		switch {
		case pair[0].ShortTag() != "!!merge":
			own.Content = append(own.Content, pair...)
		case mergeLine > 0:
			f.Key("<<").unreadableAt(pair[0].Line, "is given twice, first on line %d; list both, as in <<: [*a, *b]", mergeLine)
		default:
			mergeLine = pair[0].Line
			sources = mergeSources(f, mergeLine, resolve(pair[1]))
		}
	}
	if len(sources) == 0 {
		return own.Content
	}
	merged, err := mergekey.New().MergeMappings(yaml.MergeKeyInput{Target: own, Sources: sources,
		Key: func(key *yaml.Node) (any, error) { return strings.ToLower(resolve(key).Value), nil }})
	if err != nil {
		f.Key("<<").unreadableAt(mergeLine, "%v", err)
		return own.Content
	}
	return merged.Content
}

// mergeSources is the mappings that a merge key's value names: one, or a list of them.
func mergeSources(f Field, line int, value *yaml.Node) (sources []*yaml.Node) {
	named := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		named = value.Content
	}
	for _, source := range named {
		if source = resolve(source); source.Kind == yaml.MappingNode {
			sources = append(sources, &yaml.Node{Kind: yaml.MappingNode, Content: entries(f, source)})
		} else {
			f.Key("<<").unreadableAt(line, "must name a mapping, as in <<: *name, or a list of mappings")
		}
	}
	return sources
}
