package api

import "context"

const managedBy = "app.kubernetes.io/managed-by"

// Find tells whether the cluster has an object of o's name, and whether that is labelled as managed by another than o is.
func (c *Client) Find(ctx context.Context, o Object) (exists, foreign bool, _ error) {
	found, err := c.live(ctx, o)
	return found != nil, found != nil && found.GetLabels()[managedBy] != o.GetLabels()[managedBy], err
}
