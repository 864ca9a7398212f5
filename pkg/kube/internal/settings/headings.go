package settings

import (
	"fmt"
	"slices"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// headings are the keys that hold further keys of the schema.
var headings = []string{
	"kubernetes", "kubernetes:extra_args", "etcd", "etcd:snapshots", "api", "api:server", "api:lb", "api:lb:stats", "ingress",
	"network", "proxy", "containerd", "images", "artifacts", "addons",
	"dex", "machine", "machine:time", "machine:container_disk", "machine:firewall", "paths",
	"reboot", "reboot:window", "update", "update:hooks", "update:drain",
	"cluster", "backup", "certificates", "nats",
}

// checkHeadings finds the headings that have displaced their defaults, where
// that explains what was found under them or the states could not read them.
func checkHeadings(pillar *value.Dict, found schema.Problems) (problems schema.Problems) {
	for _, key := range headings {
		given, present := value.Lookup(pillar, key, ":")
		_, isMapping := given.(*value.Dict)
		if isMapping || !present || slices.ContainsFunc(problems, func(p schema.Problem) bool { return within(key, p.Key) }) {
			continue
		}
		if given != nil {
			problems = append(problems, problemAt(pillar, key, "must be a mapping, not "+value.Kind(given)))
		} else if slices.ContainsFunc(found, func(p schema.Problem) bool { return within(p.Key, key) }) {
			problems = append(problems, problemAt(pillar, key, "is empty, which takes its defaults away: remove the line, or write {}"))
		}
	}
	return problems
}

// Misspellings tells of the user's own keys that look like one of ours. They
// are no problems, since any key may be meant for the user's states.
func (s Settings) Misspellings() (notes []string) {
	const shortest = 4 // "app" is no slip for "api"
	known := append([]string{"internal_infra_domain", "default_batch", "cloud_provider"}, headings...)
	for _, key := range s.Others.Keys() {
		name := s.Others.KeyText(key)
		if hint := schema.Hint(name, known); hint != "" && len(name) >= shortest {
			notes = append(notes, fmt.Sprint(schema.Problem{At: s.Others.Origin(key), Key: name, Message: "means nothing to the cluster" + hint}))
		}
	}
	return notes
}
