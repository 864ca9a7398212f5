package api

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Named gives an object that has nothing but its kind and name.
func Named(apiVersion, kind, namespace, name string) Object {
	u := new(unstructured.Unstructured)
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	u.SetNamespace(namespace)
	u.SetName(name)
	return Object{Unstructured: u}
}

// live gives nil if there is no such object.
func (c *Client) live(ctx context.Context, o Object) (*unstructured.Unstructured, error) {
	resource, err := c.resource(o)
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	found, err := resource.Get(ctx, o.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return found, nil
}

// Delete starts an object's end, or in a test only looks. It gives false if the object is gone, or going.
func (c *Client) Delete(ctx context.Context, o Object, test bool) (bool, error) {
	found, err := c.live(ctx, o)
	if found == nil || found.GetDeletionTimestamp() != nil {
		return false, err
	} else if test {
		return true, nil
	}
	resource, err := c.resource(o)
	if err == nil {
		err = resource.Delete(ctx, o.GetName(), *metav1.NewPreconditionDeleteOptions(string(found.GetUID())))
	}
	return err == nil, ignoreNotFound(err)
}

// NotEnding gives nil unless the object's end has begun, and is not over.
func (c *Client) NotEnding(ctx context.Context, o Object) error {
	found, err := c.live(ctx, o)
	if found != nil && found.GetDeletionTimestamp() != nil {
		return errors.New("it is still being deleted")
	}
	return err
}
