package api

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PublishesRoot gives nil if every namespace hands its pods a bundle with that certificate.
func (c *Client) PublishesRoot(ctx context.Context, certificatePEM []byte) error {
	list, err := c.core.ConfigMaps(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=kube-root-ca.crt"})
	if err != nil {
		return err
	}
	for _, published := range list.Items {
		if !strings.Contains(published.Data["ca.crt"], string(certificatePEM)) {
			return fmt.Errorf("that of the namespace %s lacks it", published.Namespace)
		}
	}
	return nil
}

// SetExtensionTrust replaces the authorities whose clients extension API servers
// accept. API servers only add to that list, and drop none before it expires.
func (c *Client) SetExtensionTrust(ctx context.Context, clientsPEM, frontProxyPEM []byte) error {
	patch := fmt.Appendf(nil, `{"data": {"client-ca-file": %q, "requestheader-client-ca-file": %q}}`, clientsPEM, frontProxyPEM)
	return c.mergePatch(patch).Namespace(metav1.NamespaceSystem).Resource("configmaps").Name("extension-apiserver-authentication").Do(ctx).Error()
}

// RestartSystemDeployment is RestartDeployment in kube-system.
func (c *Client) RestartSystemDeployment(ctx context.Context, name, cause string) error {
	return c.RestartDeployment(ctx, metav1.NamespaceSystem, name, cause)
}
