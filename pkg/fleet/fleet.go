// Package fleet is the master's knowledge of its minions: who they are, which
// roles they have, what they report, and the live session of each.
package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Bus is the fleet's use of the message bus.
type Bus interface {
	Emit(tag string, data any)
	// Kick closes a minion's connections to the bus.
	Kick(id string)
}

// Fleet is safe for concurrent use.
type Fleet struct {
	store     *store.Store
	authority *pki.Authority
	bus       Bus
	started   time.Time
	catalogs  catalogs
	tunnels   sync.Map
	lifetime  atomic.Pointer[func() time.Duration]

	mu      sync.RWMutex
	minions map[string]*minion
	tokens  map[string]*hakubev1.TokenRecord
	// listed is the inventory. It is replaced, never changed.
	listed map[string]*hakubev1.ListedHost
}

// minion is guarded by Fleet.mu. Its record and grains are replaced, never changed.
type minion struct {
	record       *hakubev1.MinionRecord
	grains       *value.Dict
	grainsDigest string
	heartbeat    time.Time
	// askedToRenew is when the master last asked it to.
	askedToRenew time.Time
	// clash is where another process last claimed this identity, and clashed when.
	clash   string
	clashed time.Time
	// enrolment ends once the minion is deleted.
	enrolment context.Context
	revoke    context.CancelFunc

	session *session
	// left is when the last session ended, or the master started.
	left time.Time
	// sessionChanged is closed and replaced when session is.
	sessionChanged chan struct{}
	awaited        map[string]chan *hakubev1.JobResult
}

// Open loads the fleet from the store.
func Open(s *store.Store, authority *pki.Authority, bus Bus) (*Fleet, error) {
	f := &Fleet{
		store: s, authority: authority, bus: bus, started: time.Now(),
		minions: map[string]*minion{}, tokens: map[string]*hakubev1.TokenRecord{},
	}
	records, err := store.List[hakubev1.MinionRecord](s, store.Minions, "")
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		if f.minions[record.GetId()], err = f.newMinion(record); err != nil {
			return nil, fmt.Errorf("minion %s: %w", record.GetId(), err)
		}
	}
	if err := f.loadInventory(); err != nil {
		return nil, err
	}
	tokens, err := store.List[hakubev1.TokenRecord](s, store.Tokens, "")
	for _, token := range tokens {
		f.tokens[token.GetId()] = token
	}
	return f, err
}

func (f *Fleet) newMinion(record *hakubev1.MinionRecord) (*minion, error) {
	grains, err := parseGrains(record.GetGrainsJson())
	if err != nil {
		return nil, err
	}
	m := &minion{
		record: record, grains: grains, grainsDigest: digest.Of(record.GetGrainsJson()),
		left: f.started, sessionChanged: make(chan struct{}), awaited: map[string]chan *hakubev1.JobResult{},
	}
	m.enrolment, m.revoke = context.WithCancel(context.Background())
	return m, nil
}

func (m *minion) accepted() bool {
	return m != nil && m.record.GetState() == hakubev1.MinionState_MINION_STATE_ACCEPTED
}

func (m *minion) roles() []string {
	return sortedSet(slices.Concat(m.record.GetRoles(), m.record.GetAssignedRoles()))
}

func (m *minion) describe() *hakubev1.Minion {
	d := &hakubev1.Minion{
		Id: m.record.GetId(), State: m.record.GetState(), Roles: m.roles(),
		KeyFingerprint: m.record.GetKeyFingerprint(), CertificateExpires: m.record.GetCertificateExpires(),
	}
	if m.session != nil && time.Since(m.clashed) < clashMemory {
		d.Clash = m.clash
	}
	if s := m.session; s != nil {
		d.Connected, d.Version, d.RemoteAddress = true, s.version, s.address
	}
	if !m.heartbeat.IsZero() {
		d.LastHeartbeat = timestamppb.New(m.heartbeat)
	}
	return d
}

// List describes every minion, accepted or not, in order of id.
func (f *Fleet) List() []*hakubev1.Minion {
	f.mu.RLock()
	defer f.mu.RUnlock()
	list := make([]*hakubev1.Minion, 0, len(f.minions))
	for _, id := range slices.Sorted(maps.Keys(f.minions)) {
		list = append(list, f.minions[id].describe())
	}
	return list
}

// Describe gives one minion, and its grains.
func (f *Fleet) Describe(id string) (*hakubev1.Minion, *value.Dict, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	m := f.minions[id]
	if m == nil {
		return nil, nil, errUnknown(id)
	}
	return m.describe(), m.member().Grains(), nil
}

// Check refuses a certificate unless its key is the one on record for an
// accepted minion. Deleting a minion so revokes its certificate.
func (f *Fleet) Check(who pki.Identity) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.checkLocked(who)
}

// Hold is Check for a call that lasts: the context that it gives ends when the
// minion is deleted. The caller must release it.
func (f *Fleet) Hold(ctx context.Context, who pki.Identity) (held context.Context, release func(), err error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if err := f.checkLocked(who); err != nil {
		return nil, nil, err
	}
	held, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(f.minions[who.ID].enrolment, func() { cancel(errDeleted(who.ID)) })
	return held, func() {
		stop()
		cancel(nil)
	}, nil
}

func (f *Fleet) checkLocked(who pki.Identity) error {
	if m := f.minions[who.ID]; !m.accepted() || m.record.GetKeyFingerprint() != who.Fingerprint {
		return errDeleted(who.ID)
	}
	return nil
}

func errDeleted(id string) error {
	return refusal.Denied("the identity of %s was deleted on the master: enrol it again with a new token", id)
}

func errUnknown(id string) error { return refusal.NoMatch("there is no minion %q", id) }

// change collects edits made under Fleet.mu, so that they reach the store in
// the order in which they were made, and can be taken back if they do not.
type change struct {
	ops  []store.Op
	undo []func()
}

// update runs edit under the lock, and returns once its edits are durable.
// edit must not fail after its first edit.
func (f *Fleet) update(edit func(*change) error) error {
	var c change
	f.mu.Lock()
	err := edit(&c)
	durable := f.store.Submit(c.ops...)
	f.mu.Unlock()
	if err != nil {
		return err
	}
	if err = durable(); err != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, undo := range slices.Backward(c.undo) {
			undo()
		}
	}
	return err
}

func (c *change) editRecord(m *minion, edit func(*hakubev1.MinionRecord)) {
	before, after := m.record, proto.CloneOf(m.record)
	edit(after)
	m.record = after
	c.ops = append(c.ops, store.Put(store.Minions, after.GetId(), after))
	c.undo = append(c.undo, func() { m.record = before })
}

// setEntry replaces an entry of one of the fleet's maps; nil deletes it.
func setEntry[T any](c *change, entries map[string]*T, key string, entry *T, op store.Op) {
	set := func(entry *T) {
		if entries[key] = entry; entry == nil {
			delete(entries, key)
		}
	}
	before := entries[key]
	set(entry)
	c.ops = append(c.ops, op)
	c.undo = append(c.undo, func() { set(before) })
}

func sortedSet(s []string) []string {
	return slices.Compact(slices.SortedFunc(slices.Values(s), strings.Compare))
}

type minionEvent struct {
	ID      string   `json:"id"`
	Roles   []string `json:"roles,omitempty"`
	Address string   `json:"address,omitempty"`
}

func (f *Fleet) emit(what string, event minionEvent) { f.bus.Emit("minion/"+event.ID+"/"+what, event) }
