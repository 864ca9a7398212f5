package manager

import (
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/version"
)

type stanza struct{ name, status, version, arch, provides string }

// parseStatus reads dpkg's database.
func parseStatus(text string) *Inventory {
	v := newInventory(version.Deb)
	all := stanzas(text)
	for _, s := range all {
		if s.name == "dpkg" {
			v.native = ":" + s.arch
		}
	}
	for _, s := range all {
		if s.arch != "all" && s.arch != "" {
			s.name = v.Name(s.name + ":" + s.arch)
		}
		if strings.HasPrefix(s.status, "hold ") {
			v.Held[s.name] = true
		}
		r := Record{s.version, Broken}
		switch s.status[strings.LastIndexByte(s.status, ' ')+1:] {
		case "", "not-installed":
			continue
		case "config-files":
			r.Condition = ConfigOnly
		case "installed", "triggers-awaited", "triggers-pending":
			r.Condition = Whole
			for item := range strings.SplitSeq(s.provides, ",") {
				if words := strings.Fields(item); len(words) > 0 {
					v.Provided[words[0]] = true
				}
			}
		}
		v.Packages[s.name] = r
	}
	return v
}

func stanzas(text string) []stanza {
	all := []stanza{{}}
	for line := range strings.Lines(text) {
		s := &all[len(all)-1]
		key, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ":")
		switch rest = strings.TrimSpace(rest); key {
		case "":
			all = append(all, stanza{})
		case "Package":
			s.name = rest
		case "Status":
			s.status = rest
		case "Version":
			s.version = rest
		case "Architecture":
			s.arch = rest
		case "Provides":
			s.provides = rest
		}
	}
	return all
}
