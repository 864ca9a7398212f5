package api

import "context"

const managedBy = "app.kubernetes.io/managed-by"

// Foreign tells whether the cluster has an object of o's name that is labelled as managed by another than o is.
func (c *Client) Foreign(ctx context.Context, o Object) (bool, error) {
	found, err := c.live(ctx, o)
	return found != nil && found.GetLabels()[managedBy] != o.GetLabels()[managedBy], err
}
