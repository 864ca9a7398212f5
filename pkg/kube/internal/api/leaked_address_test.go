package api

import (
	"fmt"
	"net/http"
	"testing"
)

func TestOnlyAServicesOwnLeakedAddressIsFreed(t *testing.T) {
	const service = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "dns", "namespace": "ns"}, "spec": {"clusterIP": "10.96.0.10"}}`
	objects, err := Parse("a.yaml", []byte(service))
	if err != nil {
		t.Fatal(err)
	}
	for holder, leaked := range map[string]bool{"dns": true, "another": false} {
		taken := true
		client := serve(t, func(r *http.Request) (int, string) {
			switch r.Method + " " + r.URL.Path {
			case "GET /apis/networking.k8s.io/v1/ipaddresses/10.96.0.10":
				return http.StatusOK, fmt.Sprintf(`{"apiVersion": "networking.k8s.io/v1", "kind": "IPAddress", "metadata": {"name": "10.96.0.10", "uid": "1"},
					"spec": {"parentRef": {"group": "", "resource": "services", "namespace": "ns", "name": %q}}}`, holder)
			case "DELETE /apis/networking.k8s.io/v1/ipaddresses/10.96.0.10":
				taken = false
				return http.StatusOK, "{}"
			case "PATCH /api/v1/namespaces/ns/services/dns":
				if taken {
					return http.StatusUnprocessableEntity, ""
				}
				return http.StatusCreated, service
			}
			return http.StatusNotFound, ""
		})
		if _, err := client.Apply(t.Context(), objects[0], false); err == nil || Hopeless(err) == leaked || taken == leaked {
			t.Errorf("held by %s: %v; still taken: %t", holder, err, taken)
		}
		if _, err := client.Apply(t.Context(), objects[0], false); err == nil != leaked {
			t.Errorf("held by %s, the next attempt gives %v", holder, err)
		}
	}
}
