package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Marks are what hakube decides of a Node.
type Marks struct {
	Name    string
	Labels  map[string]string
	Taints  []corev1.Taint
	PodCIDR string
	// Cloud gives a new Node the CloudTaint. Once that is taken off, it stays off.
	Cloud bool
}

// Nodes gives the Node objects by name.
func (c *Client) Nodes(ctx context.Context) (map[string]*corev1.Node, error) {
	list, err := c.core.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	nodes := map[string]*corev1.Node{}
	for i := range list.Items {
		nodes[list.Items[i].Name] = &list.Items[i]
	}
	return nodes, nil
}

// Node gives one Node object, or the API's NotFound error.
func (c *Client) Node(ctx context.Context, name string) (*corev1.Node, error) {
	node := new(corev1.Node)
	if err := c.once(http.MethodGet).Resource("nodes").Name(name).Do(ctx).Into(node); err != nil {
		return nil, err
	}
	return node, nil
}

// SetUnschedulable cordons or uncordons a Node.
func (c *Client) SetUnschedulable(ctx context.Context, name string, on bool) error {
	return c.mergePatch(fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on)).Resource("nodes").Name(name).Do(ctx).Error()
}

// DeleteNode removes a Node, if there is one, and the record of its marks.
func (c *Client) DeleteNode(ctx context.Context, name string) error {
	if err := ignoreNotFound(c.once(http.MethodDelete).Resource("nodes").Name(name).Do(ctx).Error()); err != nil {
		return err
	}
	return c.disown(ctx, name)
}

// mark also takes away the owned marks that m lacks. If live is nil the Node is
// created, ahead of its kubelet, so that it is never without its taints.
func (c *Client) mark(ctx context.Context, live *corev1.Node, m Marks, owned []string, test bool) (changes []string, err error) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.Name, Labels: map[string]string{corev1.LabelHostname: m.Name}}}
	if live != nil {
		node = live.DeepCopy()
	} else {
		changes = []string{"created"}
	}
	if has := node.Spec.PodCIDR; has != "" && m.PodCIDR != "" && has != m.PodCIDR {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the Node %s has the pod range %s, not %s, and that cannot be changed: delete the Node, and run again", m.Name, has, m.PodCIDR))
	}
	if m.Cloud && (live == nil || AwaitsCloud(live)) {
		m.Taints = append(slices.Clone(m.Taints), CloudTaint)
	}
	switch changes = append(changes, m.put(node, owned)...); {
	case test || len(changes) == 0:
	case live == nil:
		_, err = c.core.Nodes().Create(ctx, node, metav1.CreateOptions{FieldManager: fieldManager})
	default:
		_, err = c.core.Nodes().Update(ctx, node, metav1.UpdateOptions{FieldManager: fieldManager})
	}
	return changes, err
}

func (m Marks) put(node *corev1.Node, owned []string) (changes []string) {
	changes = slices.Concat(m.putLabels(node, owned), m.putTaints(node, owned))
	if m.PodCIDR != "" && node.Spec.PodCIDR == "" {
		node.Spec.PodCIDR, node.Spec.PodCIDRs = m.PodCIDR, []string{m.PodCIDR}
		changes = append(changes, "+pod range "+m.PodCIDR)
	}
	return changes
}

func (m Marks) putLabels(node *corev1.Node, owned []string) (changes []string) {
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		if _, wanted := m.Labels[key]; !wanted && slices.Contains(owned, labelID(key)) {
			delete(node.Labels, key)
			changes = append(changes, "-label "+key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		if now, has := node.Labels[key]; !has || now != m.Labels[key] {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, m.Labels[key])
			changes = append(changes, "+label "+key+"="+m.Labels[key])
		}
	}
	return changes
}

func (m Marks) putTaints(node *corev1.Node, owned []string) (changes []string) {
	wanted := map[string]corev1.Taint{}
	for _, taint := range m.Taints {
		wanted[taintID(taint)] = taint
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		want, isWanted := wanted[taintID(t)]
		remove := !isWanted && slices.Contains(owned, taintID(t)) || isWanted && want.Value != t.Value
		if remove {
			changes = append(changes, "-taint "+t.ToString())
		}
		return remove
	})
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if taint := wanted[key]; !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return taintID(t) == key }) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
			changes = append(changes, "+taint "+taint.ToString())
		}
	}
	return changes
}

// NodeReady gives nil for a Ready node, else what its kubelet says.
func NodeReady(node *corev1.Node) error {
	if node == nil {
		return errors.New("it has no Node object")
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			if condition.Status == corev1.ConditionTrue {
				return nil
			}
			return fmt.Errorf("not Ready: %s", condition.Message)
		}
	}
	return errors.New("its kubelet has not reported")
}
