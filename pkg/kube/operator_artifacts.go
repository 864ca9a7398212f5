package kube

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (o operatorService) ListArtifacts(context.Context, *hakubev1.ListArtifactsRequest) (*hakubev1.ListArtifactsResponse, error) {
	var response hakubev1.ListArtifactsResponse
	for _, entry := range o.Artifacts.List() {
		response.Artifacts = append(response.Artifacts, describeArtifact(entry))
	}
	return &response, nil
}

func (o operatorService) FetchArtifacts(ctx context.Context, request *hakubev1.FetchArtifactsRequest) (*hakubev1.FetchArtifactsResponse, error) {
	cluster, err := sharedSettings(o.Library.Read(""))
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	refs, err := everyArtifact(cluster, request.GetArchs())
	if err != nil {
		return nil, err
	}
	list, err := o.fetchAll(ctx, refs, cluster)
	return &hakubev1.FetchArtifactsResponse{Artifacts: list}, err
}

// everyArtifact gives what a machine with every role, and nothing of its own, would need.
func everyArtifact(cluster settings.Settings, archs []string) ([]artifact.Ref, error) {
	var nodes []*hakubev1.ClusterNode
	for _, arch := range archs {
		if !slices.Contains(plan.Architectures, arch) {
			return nil, refusal.BadInput("the architecture %q is not one of %s", arch, strings.Join(plan.Architectures, ", "))
		}
		nodes = append(nodes, &hakubev1.ClusterNode{Arch: arch, Roles: []string{plan.Master, plan.Etcd}, Supplied: []string{"containerd", "runc", "cni"}})
	}
	return plan.Artifacts(nodes, cluster), nil
}

func (k *kube) fetchAll(ctx context.Context, refs []artifact.Ref, cluster settings.Settings) ([]*hakubev1.Artifact, error) {
	list, problems := k.gather(ctx, refs, cluster, true)
	var failures []error
	for _, problem := range problems {
		failures = append(failures, errors.New(problem.Text))
	}
	return list, errors.Join(failures...)
}

func refOf(a *hakubev1.Artifact) (artifact.Ref, error) {
	ref := plainRef(a)
	if ref.Name != artifact.Image {
		ref.Version = strings.TrimPrefix(ref.Version, "v")
	}
	if err := ref.Validate(); err != nil {
		return ref, refusal.BadInput("%w", err)
	}
	return ref, nil
}

func (o operatorService) AddArtifact(stream hakubev1.ClusterService_AddArtifactServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	ref, err := refOf(first.GetArtifact())
	if err != nil {
		return err
	}
	entry, err := o.Artifacts.Add(ref, &upload[*hakubev1.AddArtifactRequest]{next: stream.Recv, rest: first.GetData()})
	if err != nil {
		return err
	}
	return stream.SendAndClose(&hakubev1.AddArtifactResponse{Artifact: describeArtifact(entry)})
}

// upload reads a file from its stream.
type upload[M interface{ GetData() []byte }] struct {
	next func() (M, error)
	rest []byte
}

func (u *upload[M]) Read(p []byte) (int, error) {
	for len(u.rest) == 0 {
		message, err := u.next()
		if err != nil {
			return 0, err
		}
		u.rest = message.GetData()
	}
	n := copy(p, u.rest)
	u.rest = u.rest[n:]
	return n, nil
}

func (o operatorService) RemoveArtifact(_ context.Context, request *hakubev1.RemoveArtifactRequest) (*hakubev1.RemoveArtifactResponse, error) {
	ref, err := refOf(request.GetArtifact())
	if err != nil {
		return nil, err
	}
	cluster, _ := o.Library.Cluster()
	for _, used := range cluster.GetArtifacts() {
		if usedRef, _ := refOf(used); usedRef == ref {
			return nil, refusal.NotNow(`the cluster uses %s; "hkmaster artifact add" replaces it`, ref)
		}
	}
	if err = o.Artifacts.Remove(ref); errors.Is(err, artifact.ErrNotStored) {
		err = refusal.NoMatch("%w", err)
	}
	return &hakubev1.RemoveArtifactResponse{}, err
}
