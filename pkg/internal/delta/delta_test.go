package delta

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func encode(t testing.TB, version uint64, nodes []*hakubev1.ClusterNode) []byte {
	data, err := proto.Marshal(&hakubev1.ClusterMap{Version: version, Uid: "uid", Nodes: nodes, Settings: &hakubev1.ClusterSettings{DnsDomain: "cluster.local"}})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func someNodes(n int) (nodes []*hakubev1.ClusterNode) {
	for i := range n {
		nodes = append(nodes, &hakubev1.ClusterNode{Id: fmt.Sprint("w", i), Roles: []string{"kube-minion"}})
	}
	return nodes
}

func TestAChangeToOneNodeCostsLittle(t *testing.T) {
	nodes := someNodes(5000)
	base, other := encode(t, 1, nodes), &hakubev1.ClusterNode{Id: "new"}
	for name, changed := range map[string][]*hakubev1.ClusterNode{
		"added":    slices.Insert(slices.Clone(nodes), 2000, other),
		"removed":  slices.Delete(slices.Clone(nodes), 0, 1),
		"replaced": slices.Replace(slices.Clone(nodes), 4999, 5000, other),
	} {
		next := encode(t, 2, changed)
		pieces := Between(base, next)
		if got, err := Apply(base, pieces); err != nil || !bytes.Equal(got, next) {
			t.Errorf("%s: the result differs: %v", name, err)
		}
		if size := proto.Size(&hakubev1.MapChangesResponse{Pieces: pieces}); size > 64 {
			t.Errorf("%s: %d bytes", name, size)
		}
	}
}

func TestPiecesOutsideTheBaseAreRefused(t *testing.T) {
	for _, piece := range []*hakubev1.MapPiece{{Offset: 5}, {Offset: 2, Length: 3}, {Offset: 1, Length: 1<<64 - 1}} {
		if got, err := Apply([]byte("base"), []*hakubev1.MapPiece{piece}); err == nil {
			t.Errorf("%v gave %q", piece, got)
		}
	}
}

func FuzzBetween(f *testing.F) {
	f.Add(encode(f, 1, someNodes(3)), encode(f, 2, someNodes(4)))
	f.Add([]byte("no message"), []byte{})
	f.Add([]byte{8, 1, 8, 1, 8, 2}, []byte{8, 2, 8, 1, 8, 1, 0xff})
	f.Fuzz(func(t *testing.T, base, next []byte) {
		if got, err := Apply(base, Between(base, next)); err != nil || !bytes.Equal(got, next) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
