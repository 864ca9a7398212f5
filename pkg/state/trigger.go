package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// trigger is a reaction that is owed, named by the requisite and the state that reacts.
type trigger string

// fileName is a digest, since a key may hold any text, secrets included.
func (t trigger) fileName() string {
	sum := sha256.Sum256([]byte(t))
	return hex.EncodeToString(sum[:16])
}

// triggerStore keeps each pending trigger as an empty file. With no folder it keeps nothing.
type triggerStore struct {
	dir string
	mu  sync.Mutex
	// files tells, for each stored trigger, whether an earlier run left it.
	files map[string]bool
}

func openTriggers(dataDir string) (*triggerStore, error) {
	store := &triggerStore{files: map[string]bool{}}
	if dataDir == "" {
		return store, nil
	}
	store.dir = filepath.Join(dataDir, "triggers")
	entries, err := os.ReadDir(store.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading pending triggers: %w", err)
	}
	for _, entry := range entries {
		store.files[entry.Name()] = true
	}
	return store, nil
}

// leftOver reports whether an earlier run stored t. What this run stores says only that a state may change.
func (s *triggerStore) leftOver(t trigger) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.files) > 0 && s.files[t.fileName()]
}

// pending needs mu, if the store is shared.
func (s *triggerStore) pending(t trigger) bool {
	if len(s.files) == 0 {
		return false
	}
	_, stored := s.files[t.fileName()]
	return stored
}

// store makes triggers survive a power cut, and returns those that were not pending before.
func (s *triggerStore) store(triggers []trigger) ([]trigger, error) {
	if s.dir == "" {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var added []trigger
	for _, t := range triggers {
		if s.pending(t) {
			continue
		}
		if err := s.create(t.fileName()); err != nil {
			return nil, fmt.Errorf("storing a trigger for the states that watch this one: %w", err)
		}
		s.files[t.fileName()] = false
		added = append(added, t)
	}
	return added, nil
}

func (s *triggerStore) create(name string) error {
	err := os.Mkdir(s.dir, 0o700)
	if err == nil {
		err = syncDir(filepath.Dir(s.dir))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, name), nil, 0o600); err != nil {
		return err
	}
	return syncDir(s.dir)
}

func (s *triggerStore) clear(triggers ...trigger) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range triggers {
		if !s.pending(t) {
			continue
		}
		if err := errors.Join(os.Remove(filepath.Join(s.dir, t.fileName())), syncDir(s.dir)); err != nil {
			return fmt.Errorf("clearing a trigger: %w", err)
		}
		delete(s.files, t.fileName())
	}
	return nil
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
