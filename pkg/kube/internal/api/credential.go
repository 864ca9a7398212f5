package api

import (
	"context"
	"encoding/json"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
)

// SecretData gives nil if there is no such Secret.
func (c *Client) SecretData(ctx context.Context, namespace, name string) (map[string][]byte, error) {
	var secret corev1.Secret
	err := c.once(http.MethodGet).Namespace(namespace).Resource("secrets").Name(name).Do(ctx).Into(&secret)
	return secret.Data, ignoreNotFound(err)
}

// TokenRefusal gives the server's reason not to accept a bearer token.
func (c *Client) TokenRefusal(ctx context.Context, token string) (string, error) {
	review := authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	review.APIVersion, review.Kind = authenticationv1.SchemeGroupVersion.String(), "TokenReview"
	body, err := json.Marshal(review)
	if err != nil {
		return "", err
	}
	err = c.once(http.MethodPost).AbsPath("/apis/authentication.k8s.io/v1/tokenreviews").SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Into(&review)
	return review.Status.Error, err
}
