package hktest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Pipe runs an hkmaster command that must succeed with input as its standard input, and gives its standard output.
func (m *Master) Pipe(input string, args ...string) string {
	m.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(filepath.Join(binDir, "hkmaster"), args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "HK_DATA_DIR="+m.DataDir, "GORACE=atexit_sleep_ms=0"), strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		m.t.Fatalf("hkmaster %s: %v\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return string(output)
}

// ServeWith is Serve with more flags.
func (m *Master) ServeWith(flags ...string) {
	m.t.Helper()
	m.Process = m.Start(append([]string{
		"serve", "--listen", m.Address, "--nats-listen", m.BusAddress, "--file-root", m.Path("states"), "--pillar-root", m.Path("pillar"),
	}, flags...)...)
	m.AwaitLog("msg=serving")
}
