// Package journal reads the end of a unit's log from systemd's journal.
package journal

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// MaxBytes is the most that Tail gives.
const MaxBytes = 256 << 10

// Tail gives a unit's last lines, of any boot, each with its time. It never starts within a line.
func Tail(ctx context.Context, unit string, lines int) (string, error) {
	var log, complaint tail
	cmd := exec.CommandContext(ctx, "journalctl", "--unit="+unit, fmt.Sprint("--lines=", lines), "--output=short-iso-precise", "--utc", "--no-pager", "--quiet")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &complaint, time.Second
	if err := cmd.Run(); ctx.Err() != nil {
		return "", fmt.Errorf("journalctl: %w", context.Cause(ctx))
	} else if said := strings.TrimSpace(complaint.text()); err != nil && said != "" {
		return "", fmt.Errorf("journalctl: %w: %.500s", err, said)
	} else if err != nil {
		return "", err
	}
	return log.text(), nil
}

// tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(data []byte) (int, error) {
	if t.data = append(t.data, data...); len(t.data) > 2*MaxBytes {
		t.data = bytes.Clone(t.data[len(t.data)-MaxBytes-1:])
	}
	return len(data), nil
}

// text drops a line that the limit cuts, since half a secret would not be known for one.
func (t *tail) text() string {
	kept := t.data
	if len(kept) > MaxBytes {
		_, kept, _ = bytes.Cut(kept[len(kept)-MaxBytes-1:], []byte("\n"))
	}
	return strings.ToValidUTF8(string(kept), "?")
}
