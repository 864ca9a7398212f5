package hktest

// Output is the standard output so far.
func (p *Process) Output() string { return p.stdout.String() }
