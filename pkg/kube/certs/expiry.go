package certs

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/broker"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Due gives the nodes that have a leaf to renew, in order, with the one that ends first.
func (v *Vault) Due(c *hakubev1.ClusterMap, lifetime time.Duration, now time.Time) (due []Leaf, _ error) {
	leaves, err := v.Leaves(c)
	if err != nil {
		return nil, err
	}
	for _, leaf := range leaves {
		authority, err := v.Authority(profiles[leaf.Profile].authority)
		if err != nil {
			return nil, err
		}
		// No leaf outlasts its authority, so one that ends with it would gain nothing.
		last := leaf.Expires.Equal(authority.Certificates()[0].NotAfter)
		// A node judges by its own clock, and its leaves are seconds apart. By now it finds them all due.
		late := now.After(leaf.Renewal().Add(min(leaf.Life()/50, 10*time.Minute)))
		switch end := len(due) - 1; {
		case !leaf.Exceeds(lifetime) && (!late || last):
		case end < 0 || due[end].Node != leaf.Node:
			due = append(due, leaf)
		case leaf.Expires.Before(due[end].Expires):
			due[end] = leaf
		}
	}
	return due, nil
}

func overdue(term pki.Term, now time.Time) bool {
	return now.After(term.Renewal().Add(min(term.Life()/6, 24*time.Hour)))
}

// Expiries lists the authorities, the fleet's too, dex's, the nodes' and the bus's leaves and the
// minions' own certificates, the soonest to end first. It makes no authority.
func (v *Vault) Expiries(c *hakubev1.ClusterMap, minions []*hakubev1.Minion, lifetime time.Duration, now time.Time) ([]*hakubev1.Certificate, error) {
	all, authorityErr := v.authorityExpiries(now)
	ofDex, dexErr := v.dexExpiry(now)
	all = append(all, ofDex...)
	leaves, leafErr := v.Leaves(c)
	for _, leaf := range leaves {
		all = append(all, &hakubev1.Certificate{
			Holder: leaf.Node, Name: leaf.Profile, Kind: hakubev1.CertificateKind_CERTIFICATE_KIND_LEAF,
			Expires: timestamppb.New(leaf.Expires), Overdue: overdue(leaf.Term, now),
		})
	}
	servers, busErr := broker.Issued(v.store)
	for _, server := range servers {
		term := pki.Term{Issued: server.GetSigned().GetIssued().AsTime(), Expires: server.GetSigned().GetExpires().AsTime()}
		all = append(all, &hakubev1.Certificate{
			Holder: server.GetNode(), Name: server.GetProfile(), Kind: hakubev1.CertificateKind_CERTIFICATE_KIND_LEAF,
			Expires: timestamppb.New(term.Expires), Overdue: overdue(term, now),
		})
	}
	for _, minion := range minions {
		if expires := minion.GetCertificateExpires(); expires != nil {
			all = append(all, &hakubev1.Certificate{
				Holder: minion.GetId(), Name: "minion", Kind: hakubev1.CertificateKind_CERTIFICATE_KIND_MINION,
				Expires: expires, Overdue: overdue(pki.Term{Issued: expires.AsTime().Add(-lifetime), Expires: expires.AsTime()}, now),
			})
		}
	}
	slices.SortFunc(all, func(a, b *hakubev1.Certificate) int {
		return cmp.Or(a.GetExpires().AsTime().Compare(b.GetExpires().AsTime()), cmp.Compare(a.GetHolder(), b.GetHolder()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all, errors.Join(authorityErr, dexErr, leafErr, busErr)
}

// authorityExpiries counts one as overdue once it can no longer sign for a whole year.
func (v *Vault) authorityExpiries(now time.Time) (all []*hakubev1.Certificate, _ error) {
	for _, name := range append([]string{"fleet"}, authorities...) {
		record := new(hakubev1.AuthorityRecord)
		if err := v.store.Get(store.Authorities, name, record); err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		for _, pair := range record.GetPairs() {
			cert, err := x509.ParseCertificate(pair.GetCertificateDer())
			if err != nil {
				return nil, fmt.Errorf("the authority %s is damaged: %w", name, err)
			}
			all = append(all, &hakubev1.Certificate{
				Name: name, Kind: hakubev1.CertificateKind_CERTIFICATE_KIND_AUTHORITY,
				Expires: timestamppb.New(cert.NotAfter), Overdue: cert.NotAfter.Sub(now) < pki.LeafLifetime,
			})
		}
	}
	return all, nil
}
