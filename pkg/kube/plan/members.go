package plan

import (
	"slices"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// reviseEtcd picks a built cluster's members. A change that cannot be made safely
// now is put off, so that the run can first mend what is in its way.
func (p *planner) reviseEtcd() (members []string, change *hakubev1.EtcdChange) {
	listed, present := p.Previous.GetEtcd().GetFounders(), voters(p.Live)
	frozen := p.Update || p.Live == nil
	if frozen {
		present = listed
	}
	change = &hakubev1.EtcdChange{Lost: p.findLost(present, frozen)}
	unfit := p.unfit(change.GetLost())
	if members = present; !p.Update {
		// One that etcd has dropped behind our back keeps its claim.
		members = p.wantedMembers(slices.Compact(slices.Sorted(slices.Values(slices.Concat(present, listed)))), unfit)
	}
	if obstacle := p.foretell(members, present, change.GetLost(), unfit); obstacle != "" {
		if len(change.GetLost()) > 0 {
			p.badHost("etcd", "mend that, or remove that node", "a member that has lost its data cannot be replaced: %s", obstacle)
		} else {
			p.warn("etcd's members stay as they are for now: %s", obstacle)
		}
		members, p.moves = present, nil
	}
	p.Map.Nodes = slices.DeleteFunc(p.Map.Nodes, func(node *hakubev1.ClusterNode) bool {
		if id := node.GetId(); !slices.Contains(members, id) {
			node.Roles = slices.DeleteFunc(node.Roles, func(role string) bool { return role == Etcd })
			if !frozen && p.holdsEtcdData(id) && p.Previous.Node(id) != nil {
				change.Retired = append(change.Retired, id)
			}
		}
		return len(node.GetRoles()) == 0 && !slices.Contains(members, node.GetId()) && p.Previous.Node(node.GetId()) == nil
	})
	if len(p.moves)+len(change.GetRetired()) == 0 {
		return members, nil
	}
	return members, change
}

// foretell notes the moves that lead to wanted, or tells why there can be none.
func (p *planner) foretell(wanted, present []string, lost []uint64, unfit map[string]string) (obstacle string) {
	switch {
	case p.Update || p.Live == nil && slices.Equal(wanted, present):
		return ""
	case p.Live == nil:
		return "no quorum of them answers"
	}
	for _, id := range wanted {
		if !slices.Contains(present, id) && unfit[id] != "" {
			return id + " cannot join: " + unfit[id]
		}
	}
	var err error
	if p.moves, err = foretellMoves(p.Live, wanted, lost); err != nil {
		return err.Error()
	}
	return ""
}

// findLost gives the members whose data is gone, and refuses those that cannot be replaced.
func (p *planner) findLost(present []string, frozen bool) (lost []uint64) {
	for _, id := range present {
		if !p.checkKey(p.Map.Node(id)) || p.machines[id].Facts == nil || p.holdsEtcdData(id) {
			continue
		}
		const text = "is an etcd member, but %s is gone"
		switch i := slices.IndexFunc(p.Live, func(m Member) bool { return m.Node == id }); {
		case p.Update:
			p.badHost(id, runKubernetes+" replaces the member", text, etcdData)
		case frozen:
			p.badHost(id, "start the other members; or put its data back; or hkmaster orch run etcd-restore", text+", and no quorum is there to replace it", etcdData)
		case p.Live[i].Fault == "":
			p.badHost(id, "stop etcd there, and run again to replace the member", text, etcdData)
		default:
			lost = append(lost, p.Live[i].ID)
		}
	}
	return lost
}

// unfit says, by id, why a machine cannot be counted on as a member now.
func (p *planner) unfit(lost []uint64) map[string]string {
	unfit := map[string]string{}
	for id, m := range p.machines {
		if m.Facts == nil {
			unfit[id] = "it did not answer"
		} else if m.Away {
			unfit[id] = "it holds a reboot slot"
		}
	}
	for _, m := range p.Live {
		if !m.Learner && m.Fault != "" && !slices.Contains(lost, m.ID) {
			unfit[m.Node] = m.Fault
		}
	}
	return unfit
}

// wantedMembers follows the rules of a founding, except that no member is given
// up unless etcd:masters asks for fewer, or as many others have been given the role.
func (p *planner) wantedMembers(present []string, unfit map[string]string) []string {
	nodes := slices.DeleteFunc(slices.Clone(p.Map.GetNodes()), func(node *hakubev1.ClusterNode) bool {
		return !node.HasRole(Etcd, Master, Worker) && !slices.Contains(present, node.GetId())
	})
	given := IDs(p.Map.WithRole(Etcd))
	all := len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(present, given)))))
	size := all
	switch {
	case p.Settings.Faulty("etcd:masters"):
		return present
	case p.Settings.Etcd.Masters != nil:
		size = p.etcdSize()
	case len(given)%2 == 1 && len(given) >= len(present):
		return given
	case all%2 == 1:
	case all > len(present) && all < len(nodes):
		p.badInput("", "give the role etcd to one more machine, or take it from one; or set etcd:masters",
			"with those that have the role etcd there would be %d members, but their number must be odd", all)
		return present
	case all == 2 && len(nodes) > 2:
		size = 3
	default:
		size = all - 1
	}
	if len(given) == 0 && p.Settings.Etcd.Masters == nil {
		size = max(size, automaticSize(len(p.Map.WithRole(Master)), len(nodes)))
	}
	return pickMembers(nodes, size, present, unfit)
}
