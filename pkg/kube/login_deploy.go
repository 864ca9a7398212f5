package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/dex"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func dexNamespace() api.Object { return api.Named("v1", "Namespace", "", dex.Namespace) }

func dexAdmins() api.Object {
	return api.Named("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", dex.AdminBinding)
}

// dexWork is one step's work on dex.
type dexWork struct {
	*kube
	step     *orchestrate.Step
	client   *api.Client
	view     *view.View
	renderer sls.Renderer
	limit    time.Duration
}

func (k *kube) deployDex(ctx context.Context, s *orchestrate.Step, args *deadlineArgs) (summary string, err error) {
	if err := unbuilt(s); err != nil && dex.Enabled(s.View.Cluster) {
		return "", err
	} else if err != nil {
		return "not enabled", nil
	}
	err = k.withAPI(func(client *api.Client) error {
		w := &dexWork{k, s, client, s.View, s.Renderer(), args.Timeout}
		if !dex.Enabled(s.View.Cluster) {
			summary = "not enabled"
			return w.remove(ctx)
		}
		site, err := w.deploy(ctx)
		if summary = "at " + site.Issuer; err != nil || s.Test() {
			return err
		}
		return w.awaitAPIServers(ctx, site)
	})
	return summary, err
}

// remove leaves dex's kinds defined, since another dex in the cluster may use them.
func (w *dexWork) remove(ctx context.Context) error {
	for _, object := range []api.Object{dexAdmins(), dexNamespace()} {
		if err := deleteObject(ctx, w.step, w.client, object, w.limit); err != nil {
			return err
		}
	}
	if w.step.Test() {
		return nil
	}
	if err := w.vault.SetDexRollout(nil); err != nil {
		return err
	}
	return w.awaitNamespace(ctx)
}

// deploy returns once every pod runs as the pillar says, and that is on record.
func (w *dexWork) deploy(ctx context.Context) (dex.Site, error) {
	p, err := w.plan()
	if err == nil && !w.step.Test() {
		err = w.awaitNamespace(ctx)
	}
	if err != nil {
		return p.Site, err
	}
	var live map[string][]byte
	err = w.await(ctx, "dex's Secret", func(ctx context.Context) (err error) {
		live, err = w.client.SecretData(ctx, dex.Namespace, dex.Name)
		return err
	})
	if err != nil {
		return p.Site, err
	}
	cert, why, err := w.certify(&p, live[dex.PairKey])
	if err != nil {
		return p.Site, err
	}
	if err := w.apply(ctx, p, live, why); err != nil || w.step.Test() {
		return p.Site, err
	}
	if err := w.awaitPods(ctx); err != nil {
		return p.Site, err
	}
	return p.Site, w.vault.SetDexRollout(&hakubev1.DexRollout{Issuer: p.Site.Issuer, CertificateDer: cert.Raw, LoneMaster: dex.LoneMaster(p.Cluster)})
}

// plan gives all but the certificate.
func (w *dexWork) plan() (p dex.Plan, err error) {
	cluster, problems := settings.Decode(w.renderer.Pillar)
	if len(problems) > 0 {
		return p, listProblems("dex stays as it is", asProblems(problems))
	} else if !cluster.Dex.Enabled {
		return p, errDexUnapplied
	}
	p = dex.Plan{Settings: cluster, Cluster: w.view.Cluster}
	if p.Site, err = dex.Locate(cluster.Dex, p.Cluster); err != nil {
		return p, err
	}
	for _, master := range p.Cluster.WithRole(plan.Master) {
		taints, err := taintsOf(w.view, master.GetId())
		if err != nil {
			return p, fmt.Errorf("the pillar of %s: %w", master.GetId(), err)
		}
		p.Taints = append(p.Taints, taints...)
	}
	p.ClientSecrets, err = w.vault.ClientSecrets(dex.SecretClients(cluster.Dex), w.step.Test())
	return p, err
}

var errDexUnapplied = refusal.BadInput(`the cluster has dex, but dex:enabled is off: "hkmaster orch run kubernetes" applies that first`)

func taintsOf(v *view.View, id string) ([]corev1.Taint, error) {
	own, err := v.Pillar(id)
	if err != nil {
		return nil, err
	}
	decoded, problems := settings.Decode(own)
	member, _ := v.Member(id)
	return decoded.Kubernetes.Taints.For(target.Subject{ID: id, Grains: member.Grains(), Pillar: own}), problems.Err()
}

// certify gives the plan the live certificate while that will do. Else it gives it a new one, and says why.
func (w *dexWork) certify(p *dex.Plan, live []byte) (_ *x509.Certificate, why string, _ error) {
	lifetime := p.Settings.Certificates.Lifetime
	pair, err := tls.X509KeyPair(live, live)
	if p.Pair, why = live, "there is none"; err == nil {
		if why, err = w.vault.DexCertificateFault(pair.Leaf, p.Site.Names, lifetime, time.Now()); err != nil || why == "" {
			return pair.Leaf, "", err
		}
	}
	if p.Pair, err = w.vault.IssueDexPair(p.Site.Names, lifetime); err == nil {
		pair, err = tls.X509KeyPair(p.Pair, p.Pair)
	}
	return pair.Leaf, why, err
}

// apply words each change alike in a test, whose new certificate and secrets are not those of the real run.
func (w *dexWork) apply(ctx context.Context, p dex.Plan, live map[string][]byte, reissued string) error {
	release, err := p.Render(w.renderer)
	if err != nil {
		return err
	}
	for _, optional := range []api.Object{dexAdmins(), api.Named("policy/v1", "PodDisruptionBudget", dex.Namespace, dex.Name)} {
		if slices.ContainsFunc(release.Objects, func(o api.Object) bool { return o.String() == optional.String() }) {
			continue
		}
		if err := deleteObject(ctx, w.step, w.client, optional, w.limit); err != nil {
			return err
		}
	}
	secrets := pillar.NewRedactor(w.renderer.Pillar)
	return applyObjects(ctx, w.step, w.client, release.Objects, w.limit, func(object api.Object, change *api.Change) *value.Dict {
		if change.Created || object.GetKind() != "Secret" || object.GetName() != dex.Name {
			if !strings.Contains(change.Before, release.Checksum) {
				change.After = strings.ReplaceAll(change.After, release.Checksum, "(that of the new Secret)")
			}
			return describeChange(object, change, secrets)
		}
		changes := value.NewDict()
		if diff := release.Diff(live); diff != "" {
			changes.Set("diff", diff)
		}
		if reissued != "" {
			changes.Set("certificate", "issued, since "+reissued)
		}
		return changes
	})
}
