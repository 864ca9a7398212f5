package broker

import (
	"crypto/x509"
	"errors"
	"net"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Profile is the name under which a server's certificate is listed.
const Profile = "nats"

// Among the memos, recordName is the BusRecord, and issuedPrefix + HOST the LeafRecord of a server.
const issuedPrefix = recordName + "/"

// StoredServers gives HOST:PORT of the external servers that the master last used.
func StoredServers(s *store.Store) ([]string, error) {
	var record hakubev1.BusRecord
	if err := s.Get(store.Memos, recordName, &record); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	return record.GetServers(), nil
}

// StoreServers notes those that it uses now.
func StoreServers(s *store.Store, servers []string) error {
	return s.Write(store.Put(store.Memos, recordName, &hakubev1.BusRecord{Servers: servers}))
}

// Issued gives the newest certificate of each server in use, with its host as the node. The master cannot tell whether it was installed.
func Issued(s *store.Store) ([]*hakubev1.LeafRecord, error) {
	servers, err := StoredServers(s)
	issued, listErr := store.List[hakubev1.LeafRecord](s, store.Memos, issuedPrefix)
	return slices.DeleteFunc(issued, func(leaf *hakubev1.LeafRecord) bool {
		return !slices.ContainsFunc(servers, func(address string) bool {
			host, _, _ := net.SplitHostPort(address)
			return host == leaf.GetNode()
		})
	}), errors.Join(err, listErr)
}

func (k *Keys) noteIssued(host string, cert *x509.Certificate) error {
	term := pki.TermOf(cert)
	return k.store.Write(store.Put(store.Memos, issuedPrefix+host, &hakubev1.LeafRecord{
		Node: host, Profile: Profile, Signed: &hakubev1.Validity{Issued: timestamppb.New(term.Issued), Expires: timestamppb.New(term.Expires)},
	}))
}
