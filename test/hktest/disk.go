package hktest

import "golang.org/x/sys/unix"

// FillDisk makes every write of the process to a file fail, until makeRoom is called.
// It lowers the limit on file size, which unlike a small filesystem needs no privilege.
func (p *Process) FillDisk() (makeRoom func()) {
	p.t.Helper()
	pid, before := p.cmd.Process.Pid, new(unix.Rlimit)
	Check(p.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, before))
	Check(p.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: before.Max}, nil))
	return func() {
		p.t.Helper()
		Check(p.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, before, nil))
	}
}
