package fleet

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/hakube/hakube/test/hktest"
)

const (
	enter     = "\r"
	down      = "\x1b[B"
	clearLine = "\x15"
	ctrlC     = "\x03"
)

// terminal is an hkmaster command on a pseudo-terminal of 80 by 24, whose screen can be read.
type terminal struct {
	t     *testing.T
	cmd   *exec.Cmd
	pty   *os.File
	ended chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	raw    strings.Builder
}

// atTerminal runs a command in the master's Dir, with the programs in its bin/ first.
func atTerminal(t *testing.T, m *hktest.Master, args ...string) *terminal {
	t.Helper()
	const width, height = 80, 24
	term := &terminal{t: t, cmd: exec.Command(hktest.Program("hkmaster"), args...), screen: vt.NewEmulator(width, height), ended: make(chan struct{})}
	term.cmd.Dir = m.Dir
	term.cmd.Env = append(os.Environ(), "TERM=xterm-256color", "HK_DATA_DIR="+m.DataDir, "SUDO_USER=", "PATH="+m.Path("bin")+":"+os.Getenv("PATH"))
	term.pty = must(pty.StartWithAttrs(term.cmd, &pty.Winsize{Cols: width, Rows: height}, &syscall.SysProcAttr{Setsid: true, Setctty: true}))
	go func() { _, _ = io.Copy(term.pty, term.screen) }() // the answers to queries
	go func() {
		defer close(term.ended)
		_, _ = io.Copy(term, term.pty) // fails once the command has gone
		_ = term.cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = term.cmd.Process.Kill()
		<-term.ended
		_ = term.screen.InputPipe().(io.Closer).Close()
		_ = term.pty.Close()
	})
	return term
}

func (term *terminal) Write(data []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw.Write(data)
	return term.screen.Write(data)
}

func (term *terminal) text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String()
}

// sees waits until the screen shows each of parts, wherever its lines break.
func (term *terminal) sees(parts ...string) *terminal {
	term.t.Helper()
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	hktest.Await(term.t, "the screen", func() error {
		shown := term.text()
		for _, part := range parts {
			if !strings.Contains(squeeze(shown), squeeze(part)) {
				return fmt.Errorf("no %q on:\n%s", part, shown)
			}
		}
		return nil
	})
	term.t.Logf("the screen:\n%s", strings.TrimRight(term.text(), "\n "))
	return term
}

func (term *terminal) press(keys string) *terminal {
	must(io.WriteString(term.pty, keys))
	return term
}

// answer waits until a question has the cursor, and types keys and Enter.
func (term *terminal) answer(question, keys string) *terminal {
	term.t.Helper()
	return term.sees("┃ " + question).press(keys + enter)
}

// exits waits for the command's end.
func (term *terminal) exits(status int, parts ...string) {
	term.t.Helper()
	select {
	case <-term.ended:
	case <-time.After(hktest.Deadline):
		term.t.Fatalf("the command has not ended:\n%s", term.text())
	}
	if got := term.cmd.ProcessState.ExitCode(); got != status {
		term.t.Fatalf("the exit status is %d, not %d:\n%s", got, status, term.text())
	}
	term.sees(parts...)
}

// printed checks for text that may have left the screen by now.
func (term *terminal) printed(text string) *terminal {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	hktest.Check(term.t, hktest.Contains(term.raw.String(), text))
	return term
}
