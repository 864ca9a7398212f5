package kube

import (
	"context"
	"fmt"
	"slices"

	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/orchestrate"
)

var (
	traefik          = systemApp{"Traefik", "app.kubernetes.io/name=hakube-traefik", "traefik"}
	traefikManifests = []settings.Manifest{{Path: "traefik"}}
)

// deployTraefik touches no object that is another's, such as the IngressClass of a Traefik of the user's own.
func (k *kube) deployTraefik(ctx context.Context, s *orchestrate.Step, args *deadlineArgs) (summary string, _ error) {
	_, wanted := s.View.Cluster.GetSettings().GetImages()[traefik.image]
	if err := unbuilt(s); err != nil && wanted {
		return "", err
	} else if err != nil {
		return "it is off", nil
	}
	objects, err := readManifests(s.Renderer(), traefikManifests, s.View.Cluster)
	if err != nil {
		return "", err
	}
	err = k.withAPI(func(client *api.Client) error {
		var ours []api.Object
		for _, object := range objects {
			var exists, foreign bool
			err := persist(ctx, s, "the API to show "+object.String(), args.Timeout, func(ctx context.Context) (err error) {
				exists, foreign, err = client.Find(ctx, object)
				return err
			})
			switch {
			case err != nil:
				return err
			case foreign && wanted:
				return fmt.Errorf("the cluster has a %s that is not hakube's: delete it, or turn addons:traefik off", object)
			case exists && !foreign:
				ours = append(ours, object)
			}
		}
		if !wanted {
			summary = "it is off"
			return deleteObjects(ctx, s, client, ours, args)
		}
		if summary, err = k.apply(ctx, s, &applyArgs{Manifests: traefikManifests, deadlineArgs: *args}); err != nil || s.Test() {
			return err
		}
		return awaitPod(ctx, s, client, traefik, args)
	})
	return summary, err
}

// deleteObjects goes backwards, so that a workload goes before its rights.
func deleteObjects(ctx context.Context, s *orchestrate.Step, client *api.Client, objects []api.Object, args *deadlineArgs) error {
	for _, object := range slices.Backward(objects) {
		if err := deleteObject(ctx, s, client, object, args.Timeout); err != nil {
			return err
		}
	}
	return nil
}
