package minion

import (
	"context"
	"errors"
	"fmt"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/uplink"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// ErrNotEnrolled is a data folder that knows of no master.
var ErrNotEnrolled = errors.New("no minion has enrolled")

// Client speaks for an enrolled minion, from another process on its machine.
type Client struct {
	uplink.Master
	ID   string
	link *link
}

// Dial does not wait for the master.
func Dial(config Config) (*Client, error) {
	f := folder(config.DataDir)
	who, err := f.readIdentity()
	if err = errors.Join(err, f.checkFormat()); err != nil {
		return nil, err
	}
	if !who.enrolled() {
		return nil, fmt.Errorf("%w from %s", ErrNotEnrolled, f)
	}
	l, err := newLink(config, who)
	if err != nil {
		return nil, err
	}
	return &Client{Master: jobUplink{link: l}, ID: l.id, link: l}, nil
}

// Close ends the connection.
func (c *Client) Close() { c.link.close() }

// Attach gives the surroundings for one call made on an enrolled minion's own
// machine: its roles, pillar and files, as the master has them now.
func Attach(ctx context.Context, config Config, function string) (env *state.Env, detach func(), err error) {
	c, err := Dial(config)
	if errors.Is(err, ErrNotEnrolled) {
		return nil, nil, refusal.BadInput("%w: add --local to do without a master", err)
	} else if err != nil {
		return nil, nil, err
	}
	response, err := c.link.client.Context(ctx, &hakubev1.ContextRequest{Function: function})
	if err != nil {
		err = fmt.Errorf("the master at %s: %w", c.link.address, explain(err))
	} else if env, err = c.link.env(ctx, "", function, response.GetContext()); err == nil {
		return env, c.Close, nil
	}
	c.Close()
	return nil, nil, err
}
