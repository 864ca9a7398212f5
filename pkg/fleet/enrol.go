package fleet

import (
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// maxPending bounds what callers with no token can make the master store.
const maxPending = 1000

const (
	pending  = hakubev1.MinionState_MINION_STATE_PENDING
	accepted = hakubev1.MinionState_MINION_STATE_ACCEPTED
	rejected = hakubev1.MinionState_MINION_STATE_REJECTED
)

// Enrol admits a minion that has a token or was accepted, and otherwise lists
// it as pending. Repeating it with the same key does not use the token again.
func (f *Fleet) Enrol(request *hakubev1.EnrolRequest) (*hakubev1.EnrolResponse, error) {
	id := request.GetId()
	if err := checkMinionID(id); err != nil {
		return nil, err
	}
	key, err := pki.RequestKey(request.GetCsr())
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	if request.GetRenew() {
		return f.certify(id, key)
	}
	applicant, err := f.newMinion(&hakubev1.MinionRecord{
		Id: id, State: pending, KeyFingerprint: pki.Fingerprint(key),
		GrainsJson: request.GetGrainsJson(), FirstSeen: timestamppb.Now(),
	})
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	var record *hakubev1.MinionRecord
	var isNew bool
	err = f.update(func(c *change) error {
		if err := f.admit(c, applicant, request.GetToken()); err != nil {
			return err
		}
		record, isNew = f.minions[id].record, f.minions[id] == applicant
		return nil
	})
	if err != nil {
		return nil, err
	}
	if record.GetState() == pending {
		if isNew {
			f.emit("pending", minionEvent{ID: id})
		}
		return &hakubev1.EnrolResponse{Pending: true}, nil
	}
	if isNew {
		f.emit("accepted", minionEvent{ID: id, Roles: record.GetRoles()})
	}
	return f.certify(id, key)
}

func (f *Fleet) admit(c *change, applicant *minion, tokenText string) error {
	id := applicant.record.GetId()
	holder := f.minions[id]
	sameKey := holder != nil && holder.record.GetKeyFingerprint() == applicant.record.GetKeyFingerprint()
	switch {
	case holder.accepted() && sameKey:
		return nil
	case sameKey && holder.record.GetState() == rejected:
		return refusal.Denied(`an operator rejected %s: "hkmaster minion delete %[1]s" lets it apply again`, id)
	case sameKey && tokenText == "":
		return nil
	}

	var token *hakubev1.TokenRecord
	if tokenText != "" {
		var err error
		if token, err = f.usableToken(tokenText, id); err != nil {
			return err
		}
	}
	// A token outranks an application that no operator has accepted.
	if holder.accepted() || holder != nil && token == nil {
		return refusal.Denied(`the id %s belongs to another key: choose another id, or have an operator run "hkmaster minion delete %[1]s"`, id)
	}
	if token != nil {
		token = proto.CloneOf(token)
		token.Uses++
		f.putToken(c, token)
		applicant.record.State, applicant.record.Roles = accepted, token.GetRoles()
		// Whoever holds a general token chooses the id, and so must gain nothing by it.
		if token.GetMinionId() == id {
			applicant.record.Roles = sortedSet(slices.Concat(token.GetRoles(), f.listed[id].GetRoles()))
		}
	} else if f.countPending() >= maxPending {
		return status.Errorf(codes.ResourceExhausted, "%d minions are already waiting to be accepted", maxPending)
	}
	setEntry(c, f.minions, id, applicant, store.Put(store.Minions, id, applicant.record))
	return nil
}

func (f *Fleet) countPending() (n int) {
	for _, m := range f.minions {
		if m.record.GetState() == pending {
			n++
		}
	}
	return n
}

// Accept admits a pending or rejected minion with roles, and those that the
// inventory lists for it. A fingerprint, if given, must be that of its key.
func (f *Fleet) Accept(id string, roles []string, fingerprint string) error {
	if err := checkRoles(roles...); err != nil {
		return err
	}
	err := f.update(func(c *change) error {
		m := f.minions[id]
		if m == nil {
			return errUnknown(id)
		}
		if found := m.record.GetKeyFingerprint(); fingerprint != "" && fingerprint != found {
			return refusal.NotNow("the key of %s has the fingerprint %s, not %s", id, found, fingerprint)
		}
		if !m.accepted() {
			roles = sortedSet(slices.Concat(roles, f.listed[id].GetRoles()))
		}
		c.editRecord(m, func(r *hakubev1.MinionRecord) {
			r.State, r.Roles = accepted, sortedSet(append(r.Roles, roles...))
		})
		return nil
	})
	if err == nil {
		f.emit("accepted", minionEvent{ID: id, Roles: roles})
	}
	return err
}

// Reject refuses a pending minion's key until its record is deleted.
func (f *Fleet) Reject(id string) error {
	err := f.update(func(c *change) error {
		m := f.minions[id]
		if m == nil {
			return errUnknown(id)
		}
		if m.accepted() {
			return refusal.NotNow(`%s is already accepted: "hkmaster minion delete %[1]s" cuts it off`, id)
		}
		c.editRecord(m, func(r *hakubev1.MinionRecord) { r.State = rejected })
		return nil
	})
	if err == nil {
		f.emit("rejected", minionEvent{ID: id})
	}
	return err
}

// Delete forgets a minion, ends its connections and frees its id.
func (f *Fleet) Delete(id string) error {
	var m *minion
	err := f.update(func(c *change) error {
		if m = f.minions[id]; m == nil {
			return errUnknown(id)
		}
		setEntry(c, f.minions, id, nil, store.Delete(store.Minions, id))
		if m.session != nil {
			m.session.end(errDeleted(id))
		}
		m.setSession(nil)
		return nil
	})
	if err == nil {
		m.revoke()
		f.bus.Kick(id)
		f.emit("deleted", minionEvent{ID: id})
	}
	return err
}

func checkMinionID(id string) error {
	if err := pki.CheckID(id); err != nil {
		return refusal.BadInput("the minion id %w", err)
	}
	return nil
}
