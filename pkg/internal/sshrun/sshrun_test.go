package sshrun

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// loginHere is an ssh that runs the remote command on this machine, after a greeting.
const loginHere = `for last; do :; done; printf 'Welcome'; exec sh -c "$last"`

var node = &hakubev1.ListedHost{Id: "n1"}

func standIn(t *testing.T, programs map[string]string) {
	dir := t.TempDir()
	for name, text := range programs {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+text+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestScriptAndInputArriveWhole(t *testing.T) {
	const text, input = "it's \\n \\c $HOME `id` %s\n\"x\"", "\x00\xff\nrest"
	for uid, want := range map[string]string{"0": "", "1000": "-n"} {
		standIn(t, map[string]string{"ssh": loginHere, "id": "echo " + uid, "sudo": `export through=$1; shift; exec "$@"`})
		got, err := Client{}.Run(t.Context(), node, Script{Text: `printf %s "$through"` + Quote(text) + "\ncat", Input: strings.NewReader(input), AsRoot: true})
		if err != nil || got != want+text+input {
			t.Errorf("as user %s: got %q, %v", uid, got, err)
		}
	}
}

func TestFailuresAreNamed(t *testing.T) {
	for _, c := range []struct {
		ssh, want   string
		unreachable bool
	}{
		{"echo 'ssh: connect to host n1 port 22: No route to host' >&2; exit 255", "No route to host", true},
		{"echo 'Host key verification failed.' >&2; exit 255", "is not known", true},
		{"echo 'REMOTE HOST IDENTIFICATION HAS CHANGED! Host key verification failed.' >&2; exit 255", "has changed", true},
		{"echo 'me@n1: Permission denied (publickey).' >&2; exit 255", "login was refused", true},
		{"echo 'Please login as the user debian'", "login as the user debian", false},
		{"export uid=1000; " + loginHere, "sudo wants a password", false},
		{"export uid=0; " + loginHere, `disk\x1b full`, false},
	} {
		standIn(t, map[string]string{"ssh": c.ssh, "id": "echo $uid", "sudo": "echo 'sudo: a password is required' >&2; exit 1"})
		_, err := Client{}.Run(t.Context(), node, Script{Text: `printf 'disk\033 full' >&2; exit 255`, AsRoot: true})
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, ErrUnreachable) != c.unreachable {
			t.Errorf("%s: got %v", c.ssh, err)
		}
	}
}

func TestDeadline(t *testing.T) {
	standIn(t, map[string]string{"ssh": "sleep 600"})
	if _, err := (Client{}).Run(t.Context(), node, Script{Limit: 50 * time.Millisecond}); err == nil || !strings.Contains(err.Error(), "waited 50ms for ssh") {
		t.Errorf("got %v", err)
	}
}

func TestNoNameBecomesAnOption(t *testing.T) {
	for _, target := range []*hakubev1.SSHTarget{
		{Host: "-v"}, {Host: "a b"}, {Host: "a\n"}, {Host: "$a"}, {User: "-v"}, {User: "a;b"}, {Jump: "-v"}, {Jump: "a,-v"}, {Jump: "a@-v"}, {Port: 70000},
	} {
		if args, err := (Client{}).arguments(&hakubev1.ListedHost{Id: "n1", Ssh: target}); err == nil {
			t.Errorf("%v gave %q", target, args)
		}
	}
	args, err := Client{}.arguments(&hakubev1.ListedHost{Ssh: &hakubev1.SSHTarget{Host: "2001:db8::1", User: "me", Port: 2222, KeyFile: "my key", Jump: "a,you@[2001:db8::2]:22"}})
	if want := `'-i' 'my key' '-J' 'a' -W '[%h]:%p' 'ssh://you@[2001:db8::2]:22' -l me -p 2222 -- 2001:db8::1`; err != nil || !strings.HasSuffix(strings.Join(args, " "), want) {
		t.Errorf("got %q, %v", args, err)
	}
}
