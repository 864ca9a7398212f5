package hktest

import "path/filepath"

// Program is the path of hkmaster or hkminion, for a test that must start it in its own way.
func Program(name string) string { return filepath.Join(binDir, name) }
