package host

import (
	"net/netip"
	"slices"
	"strings"
)

// entry is a line of the hosts file. One that is no entry has no names.
type entry struct {
	ip      address
	typedIP string
	names   []string
	// comment starts with its "#".
	comment string
}

func parseEntry(line string) entry {
	var e entry
	if at := strings.IndexByte(line, '#'); at >= 0 {
		line, e.comment = line[:at], strings.TrimSpace(line[at:])
	}
	if fields := strings.Fields(line); len(fields) > 1 {
		if ip, err := netip.ParseAddr(fields[0]); err == nil {
			e.ip, e.typedIP, e.names = address{ip}, fields[0], fields[1:]
		}
	}
	return e
}

func (e entry) line() string {
	return strings.TrimSpace(e.typedIP+"\t"+strings.Join(e.names, " ")+" "+e.comment) + "\n"
}

func named(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}

// with adds a line of its own, so that it never alters one that the user, or a managed block, owns.
func with(text, name string, ip address) string {
	for line := range strings.Lines(text) {
		if e := parseEntry(line); e.ip == ip && slices.ContainsFunc(e.names, named(name)) {
			return text
		}
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + ip.String() + "\t" + name + "\n"
}

// without takes name off the selected addresses, and leaves all other lines as they are.
func without(text, name string, selected func(address) bool) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		e := parseEntry(line)
		if !selected(e.ip) || !slices.ContainsFunc(e.names, named(name)) {
			b.WriteString(line)
		} else if e.names = slices.DeleteFunc(e.names, named(name)); len(e.names) > 0 {
			b.WriteString(e.line())
		}
	}
	return b.String()
}

func commented(text, name string, ip address, comment string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if e := parseEntry(line); e.ip == ip && slices.ContainsFunc(e.names, named(name)) && e.comment != comment {
			e.comment = comment
			line = e.line()
		}
		b.WriteString(line)
	}
	return b.String()
}

// withOnly puts names in the place of the first line that has ip, and drops the others.
func withOnly(text string, ip address, names []string) string {
	wanted := ""
	if len(names) > 0 {
		wanted = ip.String() + "\t\t" + strings.Join(names, " ") + "\n"
	}
	var b strings.Builder
	var present []string
	for line := range strings.Lines(text) {
		if e := parseEntry(line); e.ip == ip {
			present, line, wanted = append(present, e.names...), wanted, ""
		}
		b.WriteString(line)
	}
	if slices.Equal(present, names) {
		return text
	}
	if wanted != "" && b.Len() > 0 && !strings.HasSuffix(b.String(), "\n") {
		b.WriteByte('\n')
	}
	return b.String() + wanted
}
