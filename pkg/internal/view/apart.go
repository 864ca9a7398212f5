package view

import "github.com/hakube/hakube/pkg/pillar"

// ReadApart takes the files on disk with no master, and so with no key: each
// encrypted value reads as pillar.Mask.
func ReadApart(roots Roots, override string) (*Files, error) {
	files, err := (&Library{roots: roots}).Read(override)
	if err != nil {
		return nil, err
	}
	files.source.Vault = pillar.Keyless()
	return files, nil
}
