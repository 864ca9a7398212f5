package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/rest"
)

// RestartDeployment replaces the pods of a Deployment, once for each cause. It
// gives nil when all are replaced, or if there is no such Deployment.
func (c *Client) RestartDeployment(ctx context.Context, namespace, name, cause string) error {
	patch := fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"annotations": {"hakube-restarted-for": %q}}}}}`, cause)
	return ignoreNotFound(rolledOut(ctx, c.mergePatch(patch), namespace, name))
}

// RolledOut gives nil if a Deployment has all its pods, and all are new and available.
func (c *Client) RolledOut(ctx context.Context, namespace, name string) error {
	return rolledOut(ctx, c.once(http.MethodGet), namespace, name)
}

func rolledOut(ctx context.Context, request *rest.Request, namespace, name string) error {
	result := request.AbsPath("/apis/apps/v1").Namespace(namespace).Resource("deployments").Name(name).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw() // its error is the one above
	var d appsv1.Deployment
	if err := json.Unmarshal(body, &d); err != nil {
		return err
	}
	now := d.Status
	if now.ObservedGeneration < d.Generation {
		return fmt.Errorf("the rollout of %s has not begun", name)
	}
	for _, condition := range now.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			return fmt.Errorf("its pods cannot be made: %s", condition.Message)
		}
	}
	if now.UpdatedReplicas < now.Replicas || now.AvailableReplicas < now.Replicas || d.Spec.Replicas != nil && now.Replicas < *d.Spec.Replicas {
		return fmt.Errorf("of its %d pods, %d are new and %d available", now.Replicas, now.UpdatedReplicas, now.AvailableReplicas)
	}
	return nil
}
