package sshrun

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/harmless"
)

// sshFailed is the exit status of ssh's own failures.
const sshFailed = 255

var (
	// ErrUnreachable marks a host that ssh could not log in to.
	ErrUnreachable = errors.New("unreachable")
	// ErrUnknownKey marks a host, or its jump host, whose key ssh has yet to learn. It is also ErrUnreachable.
	ErrUnknownKey = fmt.Errorf("%w: its host key, or its jump host's, is not known", ErrUnreachable)
	// ErrLoginRefused marks a host that took none of the user's keys. It is also ErrUnreachable.
	ErrLoginRefused = fmt.Errorf("%w: the login was refused", ErrUnreachable)
)

func loginFailure(stderr capture) error {
	switch {
	case stderr.has("IDENTIFICATION HAS CHANGED"), stderr.has("REVOKED HOST KEY"):
		return fmt.Errorf("%w: its host key, or its jump host's, has changed or is revoked; run ssh by hand to see which", ErrUnreachable)
	case stderr.has("Host key verification failed"):
		return ErrUnknownKey
	case stderr.has("Permission denied ("), stderr.has("Too many authentication failures"):
		return fmt.Errorf("%w: %s", ErrLoginRefused, stderr.lastLines())
	}
	return fmt.Errorf("%w: %s", ErrUnreachable, cmp.Or(stderr.lastLines(), "ssh gave no reason"))
}

func sudoFailure(stderr capture) error {
	if stderr.has("password is required") || stderr.has("authentication is required") {
		return errors.New("sudo wants a password: give the user a NOPASSWD rule on the host, or log in as root")
	}
	return fmt.Errorf("the user is not root, and sudo failed: %s", stderr.lastLines())
}

// capture keeps the first mebibyte that is written to it.
type capture []byte

func (c *capture) Write(p []byte) (int, error) {
	*c = append(*c, p[:min(len(p), 1<<20-len(*c))]...)
	return len(p), nil
}

func (c capture) has(text string) bool { return bytes.Contains(c, []byte(text)) }

// lastLines gives the end of the text as one line that is safe to print.
func (c capture) lastLines() string {
	lines := strings.FieldsFunc(string(c), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "Warning: Permanently added") || strings.Contains(line, "UNKNOWN port 65535")
	})
	return harmless.Text(fmt.Sprintf("%.600s", strings.Join(lines[max(0, len(lines)-3):], "; ")))
}
