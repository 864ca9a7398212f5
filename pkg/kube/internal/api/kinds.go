package api

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// stableKinds are those of the built-in manifests that every supported version serves. Knowing them
// spares each client the discovery of the whole API.
var stableKinds = func() meta.RESTMapper {
	kinds := meta.NewDefaultRESTMapper(nil)
	add := func(scope meta.RESTScope, group string, names ...string) {
		for _, name := range names {
			kinds.Add(schema.GroupVersionKind{Group: group, Version: "v1", Kind: name}, scope)
		}
	}
	add(meta.RESTScopeNamespace, "", "ConfigMap", "Secret", "Service", "ServiceAccount")
	add(meta.RESTScopeNamespace, "apps", "Deployment")
	add(meta.RESTScopeNamespace, "policy", "PodDisruptionBudget")
	add(meta.RESTScopeNamespace, "rbac.authorization.k8s.io", "Role", "RoleBinding")
	add(meta.RESTScopeRoot, "", "Namespace")
	add(meta.RESTScopeRoot, "apiextensions.k8s.io", "CustomResourceDefinition")
	add(meta.RESTScopeRoot, "networking.k8s.io", "IngressClass")
	add(meta.RESTScopeRoot, "rbac.authorization.k8s.io", "ClusterRole", "ClusterRoleBinding")
	add(meta.RESTScopeRoot, "admissionregistration.k8s.io", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
	return kinds
}()

// mapping asks the server about any other kind, and afresh after a failure: it may be about to be defined.
func (c *Client) mapping(kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	mapping, err := stableKinds.RESTMapping(kind.GroupKind(), kind.Version)
	if err == nil {
		return mapping, nil
	}
	if mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version); err != nil {
		c.mapper.Reset()
	}
	return mapping, err
}
