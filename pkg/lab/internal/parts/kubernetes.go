package parts

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/hakube/hakube/pkg/lab/internal/cache"
)

const kubernetesReleases = "https://dl.k8s.io/release"

var kubernetesPrograms = []string{
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl",
	"kubeadm", // the benchmarks' peer
}

func kubernetesEntry(version, releases string) cache.Entry {
	return cache.Entry{
		Name:   "kubernetes-" + version,
		Recipe: append([]string{runtime.GOARCH}, kubernetesPrograms...),
		Build: func(ctx context.Context, out, scratch string) error {
			if haveConda() {
				packages := []string{"kubernetes-server", "kubernetes-node", "kubernetes-client"}
				return fromConda(ctx, packages, version, kubernetesPrograms, out, scratch)
			}
			for _, program := range kubernetesPrograms {
				url := fmt.Sprintf("%s/v%s/bin/linux/%s/%s", releases, version, runtime.GOARCH, program)
				if err := download(ctx, url, url+".sha256", filepath.Join(out, program)); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
