package drain

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hakube/hakube/pkg/kube/internal/api"
)

type budgets []policyv1.PodDisruptionBudget

// budgetsByNamespace holds what one attempt has read.
type budgetsByNamespace map[string]budgets

func (known budgetsByNamespace) covering(ctx context.Context, client *api.Client, pod *corev1.Pod) (covering budgets, err error) {
	if _, read := known[pod.Namespace]; !read {
		if known[pod.Namespace], err = client.Budgets(ctx, pod.Namespace); err != nil {
			return nil, err
		}
	}
	for _, budget := range known[pod.Namespace] {
		// The server, too, passes over a budget whose selector is invalid.
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, budget)
		}
	}
	return covering, nil
}

func (b budgets) versions() (text string) {
	for _, budget := range b {
		text += " " + budget.ResourceVersion
	}
	return text
}

// explain words a refused eviction. The server names the budget only among the
// causes, and names none where several cover the pod.
func (b budgets) explain(answer *apierrors.StatusError) string {
	if cause, found := apierrors.StatusCause(answer, policyv1.DisruptionBudgetCause); found {
		return cause.Message
	}
	if len(b) == 0 {
		return answer.Error()
	}
	var names []string
	for _, budget := range b {
		names = append(names, budget.Name)
	}
	return fmt.Sprintf("%v (its disruption budgets: %s)", answer, strings.Join(names, ", "))
}

// halfEvicted tells of an eviction that an API server charged to a budget, and then did not carry out.
// Deleting the pod would not be safe: others of the budget may have failed since.
func (b budgets) halfEvicted(pod *corev1.Pod) string {
	for _, budget := range b {
		if _, charged := budget.Status.DisruptedPods[pod.Name]; charged {
			return "; an earlier eviction of it broke off, and the budget counts it as gone for two minutes"
		}
	}
	return ""
}
