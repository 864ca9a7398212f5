package inventory

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

var terraformMark = regexp.MustCompile(`"(?:format|terraform)_version"\s*:`)

// isTerraform looks at the keys at the top, in any order; or at the start of JSON that is not whole.
func isTerraform(text string) bool {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return false
	}
	var top map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &top) != nil {
		return terraformMark.MatchString(text)
	}
	return top["format_version"] != nil || top["terraform_version"] != nil
}

type terraformModule struct {
	Resources []struct {
		Address, Mode, Type string
		Values              json.RawMessage
	}
	Children []terraformModule `json:"child_modules"`
}

// terraformValues has what is read of the resources in terraformTypes.
type terraformValues struct {
	ID, Name string

	Metadata   map[string]string
	AccessIPv4 string `json:"access_ip_v4"`
	Network    []struct {
		Port string
		IPv4 string `json:"fixed_ip_v4"`
		IPv6 string `json:"fixed_ip_v6"`
	}

	Address    string
	FloatingIP string `json:"floating_ip"`
	PortID     string `json:"port_id"`
	InstanceID string `json:"instance_id"`

	ExtraConfig map[string]string `json:"extra_config"`
	DefaultIP   string            `json:"default_ip_address"`
	Clone       []struct {
		Customize []struct {
			Interfaces []struct {
				IPv4 string `json:"ipv4_address"`
			} `json:"network_interface"`
		}
	}

	resource, kind string
}

const openStackMachine, vSphereMachine = "openstack_compute_instance_v2", "vsphere_virtual_machine"

var terraformTypes = []string{
	openStackMachine, vSphereMachine,
	"openstack_networking_floatingip_v2", "openstack_networking_floatingip_associate_v2", "openstack_compute_floatingip_associate_v2",
}

func (m terraformModule) collect() (all []terraformValues, _ error) {
	for _, r := range m.Resources {
		if r.Mode != "managed" && r.Mode != "data" && slices.Contains(terraformTypes, r.Type) {
			return nil, fmt.Errorf(`%.200q: its mode is neither "managed" nor "data": give Terraform's output unedited`, r.Address)
		} else if r.Mode == "managed" && slices.Contains(terraformTypes, r.Type) {
			values := terraformValues{resource: r.Address, kind: r.Type}
			if err := json.Unmarshal(r.Values, &values); err != nil {
				return nil, fmt.Errorf("%.200q: %w", r.Address, err)
			}
			all = append(all, values)
		}
	}
	for _, child := range m.Children {
		more, err := child.collect()
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

func fromTerraform(file, text string) (*Inventory, error) {
	var shown struct {
		Values *struct {
			Root terraformModule `json:"root_module"`
		}
	}
	err := json.Unmarshal([]byte(text), &shown)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: it is not whole JSON", file, 1+strings.Count(text[:syntax.Offset], "\n"))
	} else if err != nil || shown.Values == nil {
		return nil, fmt.Errorf(`%s: it describes no machines that exist: give the output of "terraform show -json" after "terraform apply"`, file)
	}
	resources, err := shown.Values.Root.collect()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	// floating has the public addresses by the id of their port or machine.
	floating := map[string]string{}
	for _, r := range resources {
		if holder := cmp.Or(r.PortID, r.InstanceID); holder != "" {
			floating[holder] = cmp.Or(r.FloatingIP, r.Address)
		}
	}
	inv := &Inventory{Pillar: value.NewDict()}
	for _, r := range resources {
		if r.kind != openStackMachine && r.kind != vSphereMachine {
			continue
		}
		node, err := r.node(floating)
		switch node.At.File = file; {
		case err != nil:
			return nil, fmt.Errorf("%s: %.200q: %w", file, r.resource, err)
		case len(node.Roles) == 0:
			inv.Ignored = append(inv.Ignored, schema.Problem{At: node.At, Key: r.resource, Message: "this machine has neither hakube_roles nor kubespray_groups that give a role"})
		default:
			inv.Nodes = append(inv.Nodes, node)
		}
	}
	if len(inv.Nodes)+len(inv.Ignored) == 0 {
		return nil, fmt.Errorf("%s: it has no %s and no %s, the only machines that are read", file, openStackMachine, vSphereMachine)
	}
	return inv, nil
}

func (r terraformValues) node(floating map[string]string) (Node, error) {
	marks, public, address := r.Metadata, floating[r.ID], ""
	for _, network := range r.Network {
		public = cmp.Or(public, floating[network.Port])
		address = cmp.Or(address, network.IPv4, strings.Trim(network.IPv6, "[]"))
	}
	if r.kind == vSphereMachine {
		marks = r.ExtraConfig
	}
	for _, clone := range r.Clone {
		for _, customize := range clone.Customize {
			for _, nic := range customize.Interfaces {
				address = cmp.Or(address, nic.IPv4)
			}
		}
	}
	address = cmp.Or(marks["hakube_address"], address, r.AccessIPv4, r.DefaultIP)
	node := Node{ID: strings.ToLower(r.Name), Address: address, SSH: SSH{Host: cmp.Or(public, address, r.Name), User: marks["ssh_user"]}}

	words := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
	roles, groups := words(marks["hakube_roles"]), words(marks["kubespray_groups"])
	for _, role := range roles {
		if roleGroups[role] == nil {
			return node, fmt.Errorf("hakube_roles has %.64q, which is no role", role)
		}
		groups = append(groups, roleGroups[role][0])
	}
	node.Roles = rolesOf(func(wanted ...string) bool {
		return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(wanted, group) })
	})
	if len(node.Roles) > 0 && node.ID == "" {
		return node, errors.New("it has no name")
	}
	return node, nil
}
