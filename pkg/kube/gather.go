package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/kube/release"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const downloadsAtOnce = 6

// gather lists refs for the map. With fetch it stores those that are missing;
// without, it only checks that they could be had, and leaves their digests empty.
func (k *kube) gather(ctx context.Context, refs []artifact.Ref, s settings.Settings, fetch bool) (list []*hakubev1.Artifact, problems []plan.Problem) {
	source, err := release.Source(release.Options{
		Dir: string(s.Artifacts.Dir), Mirror: string(s.Artifacts.Mirror),
		ProxyURL: string(s.Proxy.URL), NoProxy: strings.Join(s.Proxy.NoProxy, ","), ProxyCA: s.Proxy.CA,
	})
	if err != nil {
		return nil, []plan.Problem{{Subject: "artifacts", Text: err.Error(), Input: true}}
	}
	failures := forEach(refs, downloadsAtOnce, func(ref artifact.Ref) error {
		if !fetch {
			return k.Artifacts.Available(ctx, ref, source)
		}
		_, err := k.Artifacts.Ensure(ctx, ref, source)
		return err
	})
	for i, ref := range refs {
		entry, _ := k.Artifacts.Lookup(ref)
		entry.Ref = ref
		if list = append(list, describeArtifact(entry)); failures[i] != nil {
			problems = append(problems, plan.Problem{
				Text:   failures[i].Error(),
				Remedy: `check the version; set artifacts:mirror, artifacts:dir or proxy:url; or use "hkmaster artifact add"`,
			})
		}
	}
	return list, problems
}

// uncompared warns of artifacts that the nodes already have but the store lacks, as after a restore of the master.
func uncompared(previous, next *hakubev1.ClusterMap) []string {
	var archs []string
	for _, a := range next.GetArtifacts() {
		if a.GetDigest() == "" && listsArtifact(previous, plainRef(a)) {
			archs = append(archs, a.GetArch())
		}
	}
	if len(archs) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(`the store lacks %d of the cluster's artifacts, which this test counts as changed: run "hkmaster artifact fetch --arch %s" first`,
		len(archs), strings.Join(slices.Compact(slices.Sorted(slices.Values(archs))), ","))}
}

func listsArtifact(cluster *hakubev1.ClusterMap, ref artifact.Ref) bool {
	return slices.ContainsFunc(cluster.GetArtifacts(), func(a *hakubev1.Artifact) bool { return plainRef(a) == ref })
}

// plainRef checks nothing; refOf is for what an operator typed.
func plainRef(a *hakubev1.Artifact) artifact.Ref {
	return artifact.Ref{Name: a.GetName(), Version: a.GetVersion(), Arch: a.GetArch()}
}

func describeArtifact(e artifact.Entry) *hakubev1.Artifact {
	return &hakubev1.Artifact{Name: e.Name, Version: e.Version, Arch: e.Arch, Digest: e.Digest, Size: e.Size, ImageId: e.ImageID}
}
