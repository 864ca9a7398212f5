package minion

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io/fs"
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/internal/secret"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/tree"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// link is an enrolled minion's connection to its master.
type link struct {
	id, address string
	folder      folder
	host        *grains.Host
	credential  credential
	epochs      *epochs
	tls         *tls.Config
	conn        *grpc.ClientConn
	socket      atomic.Pointer[net.Conn]
	client      hakubev1.MinionServiceClient

	facts facts
	trees cache[fs.FS]
	maps  cache[*hakubev1.ClusterMap]
}

func newLink(config Config, who identity) (l *link, err error) {
	l = &link{id: who.ID, folder: folder(config.DataDir), host: grains.NewHost(config.DataDir, config.Grains)}
	if l.address, err = masterAddress(cmp.Or(config.Master, who.Address)); err != nil {
		return nil, err
	}
	if l.tls, err = l.clientTLS(who); err != nil {
		return nil, err
	}
	if l.conn, err = dial(l.address, l.tls, grpc.WithContextDialer(l.connect)); err != nil {
		return nil, err
	}
	l.client = hakubev1.NewMinionServiceClient(l.conn)
	l.trees.link, l.trees.parse = l, tree.Unpack
	l.maps.derived = true
	l.maps.link, l.maps.parse = l, func(data []byte) (*hakubev1.ClusterMap, error) {
		cluster := new(hakubev1.ClusterMap)
		return cluster, proto.Unmarshal(data, cluster)
	}
	return l, nil
}

func (l *link) close() { _ = l.conn.Close() }

// env makes what the states and functions of one job see.
func (l *link) env(ctx context.Context, jobID, function string, given *hakubev1.JobContext) (env *state.Env, err error) {
	env = &state.Env{ID: l.id, DataDir: string(l.folder), Host: l.host, Pillar: value.NewDict(), Master: jobUplink{l, jobID}}
	if given.GetTreeDigest() != "" {
		l.outdateGrains() // what states render from must not be a heartbeat old
		if env.Tree, err = l.trees.get(ctx, given.GetTreeDigest()); err != nil {
			return nil, fmt.Errorf("cannot get the state tree: %w", err)
		}
		if err := env.Pillar.UnmarshalJSON(given.GetPillarJson()); err != nil {
			return nil, fmt.Errorf("the pillar is malformed: %w", err)
		}
		secret.MarkDecrypted(env.Pillar, given.GetDecrypted())
	}
	if given.GetMapDigest() != "" {
		if env.Cluster, err = l.maps.get(ctx, given.GetMapDigest()); err != nil {
			return nil, fmt.Errorf("cannot get the cluster map: %w", err)
		}
	}
	// A ping of a whole fleet should cost it next to nothing.
	if env.Grains = value.NewDict(); function != "test.ping" {
		env.Grains = l.grainsWithin(heartbeatInterval).Clone()
	}
	env.Grains.Set("roles", value.Strings(given.GetRoles()))
	return env, nil
}
