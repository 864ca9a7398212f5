package view

import "path/filepath"

// PillarRoots gives the folders of the pillar as absolute paths.
func (l *Library) PillarRoots() (roots []string, _ error) {
	for _, root := range l.roots.Pillar {
		absolute, err := filepath.Abs(root)
		if err != nil {
			return nil, err
		}
		roots = append(roots, absolute)
	}
	return roots, nil
}
