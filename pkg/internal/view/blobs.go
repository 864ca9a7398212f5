package view

import (
	"slices"
	"sync"
)

// keptBlobs covers a state tree and a cluster map, and those that they replace.
const keptBlobs = 4

// sharedBlobs keeps the stored documents that were read last, so that a fleet that fetches one shares one copy.
type sharedBlobs struct {
	mu     sync.Mutex
	recent []*bundle
}

func (s *sharedBlobs) get(sum string, read func() ([]byte, error)) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.recent, func(b *bundle) bool { return b.digest == sum }); i >= 0 {
		return s.recent[i].data, nil
	}
	data, err := read()
	if err == nil {
		s.recent = append(s.recent, &bundle{digest: sum, data: data})
		s.recent = slices.Delete(s.recent, 0, max(0, len(s.recent)-keptBlobs))
	}
	return data, err
}
