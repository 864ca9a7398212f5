package hkmaster

import (
	"cmp"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hakube/hakube/pkg/inventory"
	"github.com/hakube/hakube/pkg/value"
)

// printingTo gives an operator whose results go to w.
func printingTo(w io.Writer) operator {
	o := operator{Command: new(cobra.Command)}
	o.SetOut(w)
	return o
}

// review shows the wizard's user what the answers make, or why they make nothing.
func (in *initiation) review(a *adoption, refusal error) {
	var text strings.Builder
	in.describeOutcome(printingTo(&text), a, refusal)
	width, _, _ := term.GetSize(int(os.Stderr.Fd())) // an unknown width wraps nothing
	in.note("%s", ansi.Wordwrap(text.String(), width, ""))
}

func (in *initiation) describeOutcome(o operator, a *adoption, refusal error) {
	if o.say(""); refusal != nil {
		in.showHosts(o)
		o.say("\nThis cannot be built:\n  %s", strings.ReplaceAll(refusal.Error(), "\n", "\n  "))
		return
	}
	if in.showTopology(o, a); len(a.shown.Warnings) > 0 {
		o.say("\nwarning: %s", strings.Join(a.shown.Warnings, "\nwarning: "))
	}
	o.say("")
	for _, write := range a.writes {
		o.say("To write: %s", write.Path)
	}
	if in.held != nil {
		o.say("The master is to list these hosts. No host is changed yet.")
	} else if len(a.writes) == 0 {
		o.say("The files already say this.")
	}
}

func (in *initiation) showHosts(o operator) {
	table(o, "ID\tROLES\tADDRESS\tPUBLIC\tSSH", in.own.Hosts, func(n inventory.Node) []string {
		return []string{n.ID, strings.Join(n.Roles, ","), cmp.Or(n.Address, "(detected)"), strings.Join(n.Public, ","), n.Route()}
	})
}

func (in *initiation) showTopology(o operator, a *adoption) {
	in.showHosts(o)
	o.say("\netcd members:                %s", strings.Join(a.outline.Members, ", "))
	o.say("Masters that take workloads: %s", cmp.Or(strings.Join(a.outline.Schedulable, ", "), "none"))
	o.say("API for outside clients:     %s", in.describeAPI(a))
	if names, _ := value.Lookup(a.shown.Pillar, "api:server:extra_sans", ":"); names != nil {
		o.say("Also in its certificate:     %s", strings.Join(each(names.(*value.List).Items, value.Str), ", "))
	}
}

func (in *initiation) describeAPI(a *adoption) string {
	listed := &inventory.Inventory{Nodes: in.own.Hosts}
	balancers := strings.Join(listed.WithRole(inventory.Balancer), ", ")
	way := cmp.Or(map[string]string{
		inventory.VirtualAddress: "a virtual address on " + balancers, inventory.HAProxyHost: "haproxy on " + balancers, inventory.ExistingBalancer: "your own balancer",
	}[in.own.API.Balance], "through one master")
	if at, err := url.Parse(a.outline.APIURL); err != nil || at.Hostname() == "" {
		return way
	}
	return a.outline.APIURL + "\n                             " + way
}
