package state

import "github.com/hakube/hakube/pkg/sls"

// CheckState gives the problems that would keep a state from running, and looks at no machine.
func (r *Registry) CheckState(state *sls.State) error {
	_, problems := r.decode(state)
	return problems.Err()
}
