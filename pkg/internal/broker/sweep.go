package broker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	sweepEvery = time.Minute
	// answerPatience is how long a sweep waits for one more server.
	answerPatience = 2 * time.Second
	// pageSize keeps a list of connections within a few MiB.
	pageSize = 2000
)

// sweeper compares the connections of external servers with the fleet. They outlast
// the master that admitted them, and a server may be cut off when a minion is deleted.
type sweeper struct {
	*Broker
	warden *nats.Conn
}

func (b *Broker) sweepSoon() {
	select {
	case b.doubt <- struct{}{}:
	default:
	}
}

func (s sweeper) serve(ctx context.Context) {
	for {
		select {
		case <-s.doubt:
		case <-time.After(sweepEvery):
		case <-ctx.Done():
			return
		}
		if !s.warden.IsConnected() {
			continue // connecting again starts a sweep
		}
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.warn("cannot list the connections of the bus", "error", err)
		}
	}
}

// sweep asks all servers at once, and each again for as long as it has more.
func (s sweeper) sweep(ctx context.Context) error {
	answers, err := s.warden.SubscribeSync(nats.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = answers.Unsubscribe() }()
	ask := func(whom string, offset int) error {
		request, err := json.Marshal(server.ConnzOptions{Account: s.account, Username: true, Offset: offset, Limit: pageSize})
		return errors.Join(err, s.warden.PublishRequest("$SYS.REQ.SERVER."+whom+".CONNZ", answers.Subject, request))
	}
	heard := map[string]bool{}
	for err = ask("PING", 0); err == nil; {
		var page *server.Connz
		if page, err = nextPage(ctx, answers); err == nil {
			s.judge(page)
			if heard[page.ID] = true; page.Offset+pageSize < page.Total {
				// Pages overlap, since connections that end meanwhile move the later ones up.
				err = ask(page.ID, page.Offset+pageSize*9/10)
			}
		}
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if len(heard) < len(s.addresses) {
		s.warn("some servers of the bus are down, or have no route to the others", "answered", len(heard), "servers", s.Address())
	}
	return nil
}

func nextPage(ctx context.Context, answers *nats.Subscription) (*server.Connz, error) {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	m, err := answers.NextMsgWithContext(ctx)
	if err != nil {
		return nil, err
	}
	var answer server.ServerAPIConnzResponse
	if err := json.Unmarshal(m.Data, &answer); err != nil {
		return nil, err
	}
	if answer.Error != nil {
		return nil, fmt.Errorf("a server refused: %w", answer.Error)
	} else if answer.Data == nil {
		return nil, errors.New("a server's answer is empty")
	}
	return answer.Data, nil
}

func (s sweeper) judge(page *server.Connz) {
	for _, conn := range page.Conns {
		c := client{page.ID, conn.Cid}
		if who, isMinion := identityOf(conn.AuthorizedUser); isMinion && (s.fleet.Check(who) != nil || s.keep(who, c) != nil) {
			s.disconnect(c)
		}
	}
}
