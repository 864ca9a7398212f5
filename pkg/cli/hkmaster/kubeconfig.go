package hkmaster

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"
	"sigs.k8s.io/yaml"

	clientconfig "k8s.io/client-go/tools/clientcmd/api/v1"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (c commands) kubeconfig() *cobra.Command {
	var (
		request hakubev1.IssueCredentialRequest
		server  string
		oidc    bool
	)
	ttl := duration(30 * 24 * time.Hour)
	cmd := c.client("kubeconfig", "Print a kubeconfig with a new key; by default an administrator's", cobra.NoArgs, func(o operator, _ []string) error {
		var config *clientconfig.Config
		var err error
		if request.Ttl = durationpb.New(time.Duration(ttl)); oidc {
			config, err = o.loginKubeconfig(server)
		} else {
			o.shieldOutput("the key")
			config, err = o.issueKubeconfig(&request, server)
		}
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(config)
		if err != nil {
			return err
		}
		text, err := yaml.JSONToYAML(encoded)
		if err != nil {
			return err
		}
		return o.result(config, func() { _, _ = o.OutOrStdout().Write(text) })
	})
	cmd.Example = "  (umask 077; hkmaster kubeconfig > ~/.kube/config)\n  hkmaster kubeconfig --oidc > login.kubeconfig"
	flags := cmd.Flags()
	flags.StringVar(&request.User, "user", "admin", "the user's `name` in Kubernetes")
	flags.StringSliceVar(&request.Groups, "groups", nil, "the user's `groups`, in place of the administrators'")
	flags.Var(&ttl, "ttl", "how long it lasts; it cannot be revoked")
	flags.StringVar(&server, "server", "", "the API's `URL`, in place of the cluster's own")
	flags.BoolVar(&oidc, "oidc", false, "print one with no key, for anyone who can log in through dex with kubelogin")
	return cmd
}

// issueKubeconfig makes the key here, so that the master never sees it.
func (o operator) issueKubeconfig(request *hakubev1.IssueCredentialRequest, server string) (*clientconfig.Config, error) {
	key, err := pki.NewKey()
	if err != nil {
		return nil, err
	}
	keyPEM, err := pki.EncodeKey(key)
	if err != nil {
		return nil, err
	}
	if request.Csr, err = pki.NewRequest(key); err != nil {
		return nil, err
	}
	issued, err := o.cluster.IssueCredential(o.Context(), request)
	if err != nil {
		return nil, err
	}
	o.note("this kubeconfig expires at %s", when(issued.GetExpires()))
	// An authority that is not the newest of its bundle is on its way out.
	if trusted, _ := pki.ParseCertificates(issued.GetTrustPem()); len(trusted) > 1 && trusted[0].NotBefore.Before(trusted[1].NotBefore) {
		o.note("the authorities are being replaced, and it ends with the old one: issue another once the rotation has paused")
	}
	return kubeconfigOf(request.GetUser(), cmp.Or(server, issued.GetServer()), issued.GetTrustPem(), clientconfig.AuthInfo{
		ClientCertificateData: issued.GetCertificatePem(), ClientKeyData: keyPEM,
	}), nil
}

func (o operator) loginKubeconfig(server string) (*clientconfig.Config, error) {
	for _, flag := range []string{"user", "groups", "ttl"} {
		if o.Flags().Changed(flag) {
			return nil, exit.Usage(fmt.Errorf("--%s does not go with --oidc: dex says who the user is, and for how long", flag))
		}
	}
	login, err := hakubev1.NewLoginServiceClient(o.conn).DescribeLogin(o.Context(), &hakubev1.DescribeLoginRequest{})
	if err != nil {
		return nil, err
	}
	args := []string{"oidc-login", "get-token", "--oidc-issuer-url=" + login.GetIssuer(), "--oidc-client-id=" + login.GetClientId()}
	for _, scope := range login.GetScopes() {
		args = append(args, "--oidc-extra-scope="+scope)
	}
	return kubeconfigOf("oidc", cmp.Or(server, login.GetServer()), login.GetTrustPem(), clientconfig.AuthInfo{Exec: &clientconfig.ExecConfig{
		// Every kubelogin answers in this version, and only the later ones in v1.
		APIVersion: "client.authentication.k8s.io/v1beta1", InteractiveMode: clientconfig.IfAvailableExecInteractiveMode,
		Command: "kubectl", Args: append(args, "--certificate-authority-data="+base64.StdEncoding.EncodeToString(login.GetTrustPem())),
	}}), nil
}

func kubeconfigOf(user, server string, trustPEM []byte, credential clientconfig.AuthInfo) *clientconfig.Config {
	const cluster = "hakube"
	user += "@" + cluster
	return &clientconfig.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: user,
		Clusters:  []clientconfig.NamedCluster{{Name: cluster, Cluster: clientconfig.Cluster{Server: server, CertificateAuthorityData: trustPEM}}},
		AuthInfos: []clientconfig.NamedAuthInfo{{Name: user, AuthInfo: credential}},
		Contexts:  []clientconfig.NamedContext{{Name: user, Context: clientconfig.Context{Cluster: cluster, AuthInfo: user}}},
	}
}
