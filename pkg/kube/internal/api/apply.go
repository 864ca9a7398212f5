package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// Change is how an object differs from what is wanted.
type Change struct {
	Created bool
	// Before and After are the object as YAML; empty if it is created.
	Before, After string
}

// Diff is the change as a unified diff.
func (c *Change) Diff() string { return udiff.Unified("live", "wanted", c.Before, c.After) }

var errMoved = errors.New("the object changed while it was compared")

// Apply brings one object to what is wanted with server-side apply, or in a
// test only compares. It gives nil if there is no difference.
func (c *Client) Apply(ctx context.Context, o Object, test bool) (*Change, error) {
	change := &Change{Created: true}
	resource, err := c.resource(o)
	if err == nil {
		change, err = compare(ctx, resource, o)
	} else if test && meta.IsNoMatchError(err) {
		return change, nil // an earlier object may define the kind
	}
	if err != nil || change == nil || test {
		return change, err
	}
	_, err = resource.Apply(ctx, o.GetName(), o.Unstructured, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	if change.Created && apierrors.IsInvalid(err) {
		err = cmp.Or(c.freeLeakedAddress(ctx, o), err)
	}
	return change, err
}

func (c *Client) resource(o Object) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapping(o.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		return c.dynamic.Resource(mapping.Resource), nil
	}
	if o.GetNamespace() == "" {
		o.SetNamespace(metav1.NamespaceDefault)
	}
	return c.dynamic.Resource(mapping.Resource).Namespace(o.GetNamespace()), nil
}

// compare lets the server say what applying would do, so that its defaults and
// the fields of others are no difference.
func compare(ctx context.Context, resource dynamic.ResourceInterface, o Object) (*Change, error) {
	live, err := resource.Get(ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &Change{Created: true}, nil
	} else if err != nil {
		return nil, err
	}
	wanted, err := resource.Apply(ctx, o.GetName(), o.Unstructured, metav1.ApplyOptions{FieldManager: fieldManager, Force: true, DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return nil, err
	}
	if wanted.GetResourceVersion() != live.GetResourceVersion() {
		return nil, errMoved
	}
	if reflect.DeepEqual(essence(live), essence(wanted)) {
		return nil, nil
	}
	before, beforeErr := yaml.Marshal(live.Object)
	after, afterErr := yaml.Marshal(wanted.Object)
	if err := errors.Join(beforeErr, afterErr); err != nil || bytes.Equal(before, after) {
		return nil, err
	}
	return &Change{Before: string(before), After: string(after)}, nil
}

// essence strips u of what the server keeps for itself.
func essence(u *unstructured.Unstructured) *unstructured.Unstructured {
	u.SetManagedFields(nil)
	u.SetGeneration(0)
	delete(u.Object, "status")
	return u
}

// Hopeless tells whether the server has judged the request itself, so that
// repeating it cannot help.
func Hopeless(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsMethodNotSupported(err) ||
		apierrors.IsRequestEntityTooLargeError(err) || isSchemaError(err)
}

// isSchemaError recognises a field that the kind lacks, which server-side apply
// reports as an internal error with no reason.
func isSchemaError(err error) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && strings.HasPrefix(status.ErrStatus.Message, "failed to create typed patch object")
}
