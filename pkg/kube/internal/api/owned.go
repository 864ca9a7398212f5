package api

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
)

// ownedMarks is the ConfigMap that lists, by node, the labels and taints that
// hakube put there, so that it takes away only its own. An annotation would not
// do: a kubelet can edit those of its Node, and so shed an operator's taint.
const ownedMarks = "hakube-node-marks"

func labelID(key string) string     { return "label:" + key }
func taintID(t corev1.Taint) string { return "taint:" + t.Key + ":" + string(t.Effect) }

func (m Marks) ids() (ids []string) {
	for key := range m.Labels {
		ids = append(ids, labelID(key))
	}
	for _, taint := range m.Taints {
		ids = append(ids, taintID(taint))
	}
	if m.Cloud {
		ids = append(ids, taintID(CloudTaint))
	}
	return ids
}

// MarkAll gives each Node its marks, and tells changed what that took. It is
// safe to repeat after any failure.
func (c *Client) MarkAll(ctx context.Context, all []Marks, test bool, changed func(node string, changes []string) error) error {
	live, err := c.Nodes(ctx)
	if err != nil {
		return err
	}
	record, err := c.core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, ownedMarks, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		record = new(corev1.ConfigMap)
	} else if err != nil {
		return err
	}
	// A mark is recorded before it is made, and forgotten only once it is gone.
	before, during, after := record.Data, map[string]string{}, map[string]string{}
	maps.Copy(during, before)
	maps.Copy(after, before)
	for _, m := range all {
		during[m.Name], after[m.Name] = joinSet(append(m.ids(), strings.Fields(before[m.Name])...)), joinSet(m.ids())
	}
	if err := c.own(ctx, before, during, test); err != nil {
		return err
	}
	for _, m := range all {
		changes, err := c.mark(ctx, live[m.Name], m, strings.Fields(before[m.Name]), test)
		if err == nil && len(changes) > 0 {
			err = changed(m.Name, changes)
		}
		if err != nil {
			return err
		}
	}
	return c.own(ctx, during, after, test)
}

func (c *Client) own(ctx context.Context, was, now map[string]string, test bool) error {
	if test || maps.Equal(was, now) {
		return nil
	}
	record := applycorev1.ConfigMap(ownedMarks, metav1.NamespaceSystem).WithData(now)
	_, err := c.core.ConfigMaps(metav1.NamespaceSystem).Apply(ctx, record, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return err
}

func (c *Client) disown(ctx context.Context, node string) error {
	patch, err := json.Marshal(map[string]map[string]*string{"data": {node: nil}})
	if err != nil {
		return err
	}
	return ignoreNotFound(c.mergePatch(patch).Namespace(metav1.NamespaceSystem).Resource("configmaps").Name(ownedMarks).Do(ctx).Error())
}

func joinSet(ids []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), " ")
}
