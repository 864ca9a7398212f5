package inventory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// settings are the pillar keys that an inventory can set, each from the first of its variables that is set.
var settings = []struct {
	key       string
	variables []string
	read      func(r *reader, variables []string) value.Value
}{
	{"kubernetes:version", []string{"kube_version"}, asVersion},
	{"api:server:external_fqdn", []string{"apiserver_loadbalancer_domain_name", "openshift_master_cluster_public_hostname"}, asText},
	{"api:server:extra_sans", []string{"supplementary_addresses_in_ssl_keys"}, asList},
	{"api:lb:address", []string{"loadbalancer_apiserver.address"}, asText},
	{"api:lb:port", []string{"loadbalancer_apiserver.port"}, asPort},
	{"network:pod_cidr", []string{"kube_pods_subnet"}, asText},
	{"network:service_cidr", []string{"kube_service_addresses"}, asText},
	{"network:dns_domain", []string{"dns_domain", "cluster_name"}, asText},
	{"paths:bin_dir", []string{"bin_dir"}, asText},
}

func asText(r *reader, variables []string) value.Value {
	if text := r.text(variables...); text != "" {
		return text
	}
	return nil
}

func asVersion(r *reader, variables []string) value.Value {
	if text := r.text(variables...); text != "" {
		return strings.TrimPrefix(text, "v")
	}
	return nil
}

func asPort(r *reader, variables []string) value.Value {
	if port := r.port(variables...); port != 0 {
		return int64(port)
	}
	return nil
}

func asList(r *reader, variables []string) value.Value {
	path, given := r.first(variables...)
	list, isList := given.(*value.List)
	if given != nil && !isList {
		r.fail(r.vars.Problem(path, "must be a list, as in ['a', 'b']"))
	}
	if list.Len() == 0 {
		return nil
	}
	var words []string
	for _, item := range list.Items {
		if words = append(words, r.word(path, item)); item == nil || item == "" {
			r.fail(r.vars.Problem(path, "has an empty item"))
		}
	}
	return value.Strings(words)
}

// settings gives a master's value for each of the table's keys, or nil.
func (r *reader) settings() (values []value.Value) {
	for _, s := range settings {
		values = append(values, s.read(r, s.variables))
	}
	return values
}

// origin is the place of the first of some variables that is set.
func (r *reader) origin(variables []string) value.Origin {
	path, _ := r.first(variables...)
	name, _, _ := strings.Cut(path, ".")
	return place(r.vars.Origin(name))
}

func (r *reader) agreeWith(other *reader, own, theirs []value.Value) {
	for i, s := range settings {
		if value.Equal(own[i], theirs[i]) {
			continue
		}
		source := func(of *reader) string {
			path, _ := of.first(s.variables...)
			if name, _, _ := strings.Cut(path, "."); name != "" {
				return fmt.Sprintf("%s has %s from %s", of.host.Name, path, of.vars.Origin(name))
			}
			return of.host.Name + " has no " + s.variables[0]
		}
		r.fail(fmt.Errorf("the masters disagree on %s: %s, and %s", s.key, source(other), source(r)))
	}
}

// losses warns where the cluster that the inventory describes enforces NetworkPolicy.
func (r *reader) losses() []string {
	const loss = "%s enforces NetworkPolicy, and hakube's own pod network does not. To keep that, set network:plugin to none, and list it in addons:manifests"
	plain := func(name string) string {
		given, _ := r.vars.Resolve(name, func(string) {})
		text, _ := given.(string)
		return strings.ToLower(text)
	}
	switch plugin := plain("kube_network_plugin"); {
	case strings.Contains(plain("os_sdn_network_plugin_name"), "networkpolicy"), strings.Contains(plain("os_sdn_network_plugin_name"), "multitenant"):
		return []string{fmt.Sprintf(loss, "A network such as Calico, like the inventory's os_sdn_network_plugin_name,")}
	case slices.Contains([]string{"calico", "canal", "cilium", "contiv", "kube-ovn", "kube-router", "weave"}, plugin):
		return []string{fmt.Sprintf(loss, "The inventory's kube_network_plugin, "+plugin+",")}
	case plugin == "cni", plugin == "custom_cni", plain("os_sdn_network_plugin_name") == "cni" && r.vars.Origin("openshift_use_flannel").File == "":
		return []string{fmt.Sprintf(loss, "The inventory brings a network of its own. One such as Calico")}
	case plugin == "" && !r.host.In("masters"):
		return []string{fmt.Sprintf(loss, "kubespray's default network, Calico,")}
	}
	return nil
}
