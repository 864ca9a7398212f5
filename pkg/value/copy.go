package value

import "maps"

// Copy returns a dict, never nil, that shares its values with d.
func (d *Dict) Copy() *Dict {
	if d == nil {
		return NewDict()
	}
	const spare = 2 // most copies are made to add a key or two
	return &Dict{entries: append(make([]entry, 0, len(d.entries)+spare), d.entries...), index: maps.Clone(d.index)}
}
