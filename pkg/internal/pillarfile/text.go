package pillarfile

import (
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/value"
)

// With "#!yaml", no value is taken for Jinja.
const header = `#!yaml
# The cluster's settings, from its inventory. "hkmaster inventory import" and
# "hkmaster init" replace this file, unless you have edited it. Keep your own
# settings in a file that top.sls names after this one: those win.
`

var comments = map[string]string{
	"kubernetes:version":       `Once the cluster is built, "hkmaster orch run update" changes it.`,
	"api:server:external_fqdn": "The name at which outside clients reach the API.",
	"api:server:extra_sans":    "More names and addresses for the API's certificate.",
	"api:lb:address":           "The virtual address of the hosts with the role lb; with none, a balancer of your own.",
	"api:lb:port":              "The balancer's port.",
	"network:pod_cidr":         "The pods' addresses. Fixed once the cluster is built.",
	"network:service_cidr":     "The Services' addresses. Fixed once the cluster is built.",
	"network:dns_domain":       "The Services' domain. Fixed once the cluster is built.",
	"paths:bin_dir":            "Where the nodes' programs go.",
}

var sealLine = regexp.MustCompile(`(?m)^# Checksum: ([0-9a-f]+)\n`)

func checksum(text string) string { return digest.Of([]byte(text))[:16] }

// render gives the file, with a checksum by which edits are noticed.
func render(settings *value.Dict) string {
	var body strings.Builder
	if settings.Len() == 0 {
		body.WriteString("\n# The inventory sets nothing.\n")
	} else {
		body.WriteString("\n")
	}
	writeKeys(&body, settings, "")
	return header + "# Checksum: " + checksum(header+body.String()) + "\n" + body.String()
}

func writeKeys(w *strings.Builder, settings *value.Dict, heading string) {
	indent := strings.Repeat("  ", strings.Count(heading, ":"))
	for key, v := range settings.All() {
		path := heading + value.Str(key)
		if comment := comments[path]; comment != "" {
			fmt.Fprintf(w, "%s# %s\n", indent, comment)
		}
		fmt.Fprintf(w, "%s%s:", indent, key)
		switch v := v.(type) {
		case *value.Dict:
			w.WriteString("\n")
			writeKeys(w, v, path+":")
		case *value.List:
			w.WriteString("\n")
			for _, item := range v.Items {
				fmt.Fprintf(w, "%s  - %+q\n", indent, item)
			}
		case string:
			fmt.Fprintf(w, " %+q\n", v)
		default:
			fmt.Fprintf(w, " %v\n", v)
		}
	}
}

// unedited tells whether text is as render gave it, apart from its line ends.
func unedited(text string) bool {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	seal := sealLine.FindStringSubmatch(text)
	return seal != nil && seal[1] == checksum(strings.Replace(text, seal[0], "", 1))
}

// Leaves gives the keys, such as "api:lb:port", that have a value other than a mapping.
func Leaves(settings *value.Dict) iter.Seq2[string, value.Value] {
	return func(yield func(string, value.Value) bool) {
		for key, v := range settings.All() {
			inner, isHeading := v.(*value.Dict)
			if !isHeading && !yield(value.Str(key), v) {
				return
			}
			for rest, v := range Leaves(inner) {
				if !yield(value.Str(key)+":"+rest, v) {
					return
				}
			}
		}
	}
}
