package api

import (
	"context"
	"errors"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	ipAddresses = schema.GroupVersionResource{Group: "networking.k8s.io", Version: "v1", Resource: "ipaddresses"}

	errLeaked = errors.New("an earlier attempt still held its address")
)

// freeLeakedAddress is for a Service that does not exist and was refused. An API server that is cut off while it
// creates one leaves the address taken, for minutes. It gives nil if that is not the cause, else an error worth a retry.
// Should the earlier attempt succeed after all, Kubernetes records the address again.
func (c *Client) freeLeakedAddress(ctx context.Context, o Object) error {
	address, _, _ := unstructured.NestedString(o.Object, "spec", "clusterIP")
	if o.GetAPIVersion() != "v1" || o.GetKind() != "Service" || address == "" {
		return nil
	}
	record, err := c.dynamic.Resource(ipAddresses).Get(ctx, address, metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	holder, _, _ := unstructured.NestedStringMap(record.Object, "spec", "parentRef")
	delete(holder, "group")
	if !maps.Equal(holder, map[string]string{"resource": "services", "namespace": o.GetNamespace(), "name": o.GetName()}) {
		return nil
	}
	if service, err := c.live(ctx, o); err != nil || service != nil {
		return errors.Join(err, errMoved)
	}
	err = c.dynamic.Resource(ipAddresses).Delete(ctx, address, *metav1.NewPreconditionDeleteOptions(string(record.GetUID())))
	return errors.Join(errLeaked, ignoreNotFound(err))
}
