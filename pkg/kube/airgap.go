package kube

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/master"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (k *kube) airGap() feature {
	return feature{register: func(server grpc.ServiceRegistrar) {
		hakubev1.RegisterAirGapServiceServer(server, airGapService{kube: k})
	}}
}

// artifactKeys decide which artifacts a cluster needs, and where they come from.
var artifactKeys = []string{"kubernetes:version", "etcd:version", "containerd", "images", "artifacts", "proxy", "dex:enabled", "addons:traefik"}

// ExportArtifacts needs no master: it gets into store all that the cluster of
// these files needs, and writes that to w. Faults of keys that have no bearing
// on artifacts are passed over, since their encrypted values cannot be read here.
func ExportArtifacts(ctx context.Context, files *view.Files, archs []string, store *artifact.Store, w io.Writer) ([]*hakubev1.Artifact, error) {
	renderer, err := files.Renderer()
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	cluster, problems := settings.Decode(renderer.Pillar)
	problems = slices.DeleteFunc(problems, func(p schema.Problem) bool {
		return p.Key != "" && !slices.ContainsFunc(artifactKeys, func(key string) bool {
			return strings.HasPrefix(p.Key+":", key+":") || strings.HasPrefix(key, p.Key+":")
		})
	})
	if err := problems.Err(); err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	return (&kube{Parts: master.Parts{Artifacts: store}}).exportArtifacts(ctx, cluster, archs, w)
}

func (k *kube) exportArtifacts(ctx context.Context, cluster settings.Settings, archs []string, w io.Writer) ([]*hakubev1.Artifact, error) {
	if len(archs) == 0 {
		return nil, refusal.BadInput("--arch names no architecture: give %s, or both", strings.Join(plan.Architectures, " or "))
	}
	refs, err := everyArtifact(cluster, archs)
	if err != nil {
		return nil, err
	}
	if _, err := k.fetchAll(ctx, refs, cluster); err != nil {
		return nil, err
	}
	entries, err := k.Artifacts.Export(w, refs)
	return describeArtifacts(entries), err
}

func describeArtifacts(entries []artifact.Entry) (list []*hakubev1.Artifact) {
	for _, entry := range entries {
		list = append(list, describeArtifact(entry))
	}
	return list
}

type airGapService struct {
	hakubev1.UnimplementedAirGapServiceServer
	*kube
}

func (s airGapService) ExportArtifacts(request *hakubev1.ExportArtifactsRequest, stream hakubev1.AirGapService_ExportArtifactsServer) error {
	cluster, err := sharedSettings(s.Library.Read(""))
	if err != nil {
		return refusal.BadInput("%w", err)
	}
	w := bufio.NewWriterSize(archiveSender{stream}, exportChunk)
	list, err := s.exportArtifacts(stream.Context(), cluster, request.GetArchs(), w)
	if err == nil {
		err = w.Flush()
	}
	if err != nil {
		return err
	}
	return stream.Send(&hakubev1.ExportArtifactsResponse{Artifacts: list})
}

type archiveSender struct {
	stream hakubev1.AirGapService_ExportArtifactsServer
}

func (s archiveSender) Write(data []byte) (int, error) {
	if err := s.stream.Send(&hakubev1.ExportArtifactsResponse{Data: data}); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (s airGapService) ImportArtifacts(stream hakubev1.AirGapService_ImportArtifactsServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	entries, err := s.Artifacts.Import(&upload[*hakubev1.ImportArtifactsRequest]{next: stream.Recv, rest: first.GetData()}, first.GetReplace())
	if _, bad := errors.AsType[artifact.ArchiveError](err); bad {
		return refusal.BadInput("%w", err)
	} else if err != nil {
		return err
	}
	return stream.SendAndClose(&hakubev1.ImportArtifactsResponse{Artifacts: describeArtifacts(entries), Missing: s.stillMissing(entries)})
}

// stillMissing is only advice, so a pillar that is not sound yet gives none.
func (k *kube) stillMissing(imported []artifact.Entry) (missing []*hakubev1.Artifact) {
	cluster, err := sharedSettings(k.Library.Read(""))
	if err != nil {
		return nil
	}
	archs := slices.DeleteFunc(slices.Clone(plan.Architectures), func(arch string) bool {
		return !slices.ContainsFunc(imported, func(e artifact.Entry) bool { return e.Arch == arch })
	})
	refs, _ := everyArtifact(cluster, archs) // these are all known
	for _, ref := range refs {
		if _, stored := k.Artifacts.Lookup(ref); !stored {
			missing = append(missing, describeArtifact(artifact.Entry{Ref: ref}))
		}
	}
	return missing
}
