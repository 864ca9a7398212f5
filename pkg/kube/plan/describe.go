package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// maxListed keeps a large cluster's plan readable; masters, members and balancers always show.
const maxListed = 50

// Describe is the plan as an operator reads it.
func (p Plan) Describe() string {
	var text strings.Builder
	s := p.Map.GetSettings()
	fmt.Fprintf(&text, "Kubernetes %s, pods in %s (%s), Services in %s\n", p.progress(kubernetesPrograms), s.GetPodCidr(), s.GetNetworkPlugin(), s.GetServiceCidr())
	fmt.Fprintf(&text, "etcd %s on %s\n", p.progress(etcdPrograms), strings.Join(p.Map.GetEtcd().GetFounders(), ", "))
	for _, move := range p.moves {
		text.WriteString("  " + move + "\n")
	}
	if b := s.GetBalancer(); b != nil {
		at := cmp.Or(strings.Join(b.GetAddresses(), " and "), "its own address")
		fmt.Fprintf(&text, "balancing on %s, at %s\n", strings.Join(IDs(p.Map.WithRole(Balancer)), ", "), at)
	}
	if !p.forUpdate {
		text.WriteString("\n" + p.nodeTable())
	}
	for _, problem := range p.Refused {
		text.WriteString("\nleft out: " + problem.String() + "\n")
	}
	if len(p.Warnings) > 0 {
		text.WriteString("\nnote: " + strings.Join(p.Warnings, "\nnote: ") + "\n")
	}
	return text.String()
}

// progress gives the wanted version of programs that share one, after those that nodes still have.
func (p Plan) progress(programs []string) string {
	goal := wanted(p.Map.GetSettings(), programs[0])
	if behind := trailing(p.Map, programs...); len(behind) > 0 {
		return strings.Join(behind, " and ") + " -> " + goal
	}
	return goal
}

func (p Plan) nodeTable() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NODE\tADDRESS\tPODS\tROLES")
	hasWorkers, unlisted := len(p.Map.WithRole(Worker)) > 0, 0
	for i, node := range p.Map.GetNodes() {
		if i >= maxListed && !node.HasRole(Master, Etcd, Balancer) {
			unlisted++
			continue
		}
		roles := slices.Clone(node.GetRoles())
		for i, role := range roles {
			if role == Etcd && slices.Contains(p.Assigned, node.GetId()) {
				roles[i] += " (assigned)"
			} else if role == Master && !Tainted(node, hasWorkers) {
				roles[i] += " (takes workloads)"
			}
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", node.GetName(), node.GetAddress(), cmp.Or(node.GetPodCidr(), "-"), strings.Join(roles, ", "))
	}
	_ = table.Flush()
	if unlisted > 0 {
		fmt.Fprintf(&text, "and %d more workers\n", unlisted)
	}
	return text.String()
}

// String gives the problem, and on a second line its remedy.
func (p Problem) String() string {
	text := strings.TrimPrefix(p.Subject+": "+p.Text, ": ")
	if p.Remedy != "" {
		text += "\n    remedy: " + p.Remedy
	}
	return text
}
