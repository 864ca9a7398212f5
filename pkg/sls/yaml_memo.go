package sls

import (
	"sync"

	"go.yaml.in/yaml/v4"
)

const (
	memoSize = 512 << 10 // bytes of YAML
	// memoTexts bounds small texts, whose nodes take many times their size.
	memoTexts = 128
)

// recentYAML remembers parsed text, since most pillar and top files render the
// same for every minion. Nodes are never changed, so renders can share them.
var recentYAML nodeMemo

type nodeMemo struct {
	mu    sync.Mutex
	nodes map[string]*yaml.Node
	size  int
}

func (m *nodeMemo) compose(text string, locate locator) (*yaml.Node, error) {
	m.mu.Lock()
	root, known := m.nodes[text]
	m.mu.Unlock()
	if known {
		return root, nil
	}
	root, err := compose(text, locate)
	if err != nil || len(text) > memoSize/2 {
		return root, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.nodes == nil || len(m.nodes) >= memoTexts || m.size+len(text) > memoSize {
		m.nodes, m.size = map[string]*yaml.Node{}, 0
	}
	m.nodes[text] = root
	m.size += len(text)
	return root, nil
}
