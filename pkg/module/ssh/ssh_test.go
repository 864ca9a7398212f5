package ssh

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/state/statetest"
)

const (
	keysFile = "home/.ssh/authorized_keys"
	// ssh-keygen made these, printed the first's fingerprint, and hashed the name [a.test]:2222.
	one         = "AAAAC3NzaC1lZDI1NTE5AAAAIJ5cZbzfayFxyaIvSjhUvNzN0ceaa0h+Xj+7fuOSFHI2"
	two         = "AAAAC3NzaC1lZDI1NTE5AAAAIOPDzHXBI5oziWTi981A2f0pyr6A5eQ6QVy2hJ5JHVF9"
	fingerprint = "SHA256:xPBL6FHelEI++tZ3Xm2t3i3KkYK0Nx+LtEY+cg9fDIs"
	hashed      = "|1|rGtoNJyuKRq1Wg+DfDmCMOM8xHE=|Lvw/16vGFa0MQc4wXaS68/z/HC8="
)

// newMinion has a user ann, who is the test's own, with the home folder "home".
func newMinion(t *testing.T) *statetest.Minion {
	m := statetest.New(t)
	m.Write("home/.profile", "", 0o644)
	m.Registry = state.NewRegistry(machine{fstest.MapFS{
		"etc/passwd": {Data: fmt.Appendf(nil, "ann:x:%d:%d::%s:/bin/sh\nlost:x:7:7::%[3]s/none:/bin/sh\n", os.Geteuid(), os.Getegid(), m.Path("home"))},
		"etc/group":  {},
	}}.module())
	return m
}

func converge(m *statetest.Minion, function, args string) string {
	sls := "s: {" + function + ": [user: ann, " + args + "]}"
	m.Apply(sls, "s=would", "test=True")
	changes := m.Apply(sls, "s=changed")[0].Changes
	m.Apply(sls, "s=same")
	return changes
}

func TestAuthorizedKeys(t *testing.T) {
	m := newMinion(t)
	if got := converge(m, "ssh_auth.present", "name: "+one+" ann at home"); got != "{'"+one+"': 'New'}" {
		t.Errorf("changes: %s", got)
	}
	m.WantFile(keysFile, "ssh-ed25519 "+one+" ann at home\n")

	const mine = "# ssh-ed25519 " + one + "\r\n" + `command="echo \" ssh-ed25519 ` + one + `" ssh-ed25519 ` + two + "\r\n"
	m.Write(keysFile, "ssh-ed25519 "+one+"\n"+mine+"pty\tssh-ed25519  "+one, 0o640)
	converge(m, "ssh_auth.present", "name: "+one+`, enc: ed25519, comment: c, options: [no-pty, 'from="a, b"']`)
	m.WantFile(keysFile, `no-pty,from="a, b" ssh-ed25519 `+one+" c\n"+mine)
	if info, err := os.Stat(m.Path(keysFile)); err != nil || info.Mode() != 0o640 {
		t.Errorf("the mode is not kept: %v", err)
	}
	converge(m, "ssh_auth.absent", "name: 'ssh-ed25519 "+one+" other'")
	m.WantFile(keysFile, mine)

	m.Source("keys", "\ufeff# team\r\nssh-ed25519 "+one+" one\r\n\r\n")
	if got := converge(m, "ssh_auth.manage", "ssh_keys: [], source: 'salt://keys', options: restrict"); got != "{'"+two+"': 'Removed', '"+one+"': 'New'}" {
		t.Errorf("changes: %s", got)
	}
	m.WantFile(keysFile, "# ssh-ed25519 "+one+"\r\nrestrict ssh-ed25519 "+one+" one\n")
	converge(m, "ssh_auth.present", "name: "+two+", config: '@DIR@/keys/%u%%'")
	m.WantFile("keys/ann%", "ssh-ed25519 "+two+"\n")
	m.Apply("a: {ssh_auth.absent: [user: lost, name: "+one+"]}\nb: {ssh_auth.present: [user: lost, name: "+one+"]}", "a=same b=failed")
}

func TestBadKeys(t *testing.T) {
	m := newMinion(t)
	for args, reason := range map[string]string{
		"name: '!!'": "not a public key", "name: " + one + ", enc: rsa": "of the type ssh-ed25519", "name: " + one + ", enc: x": "type of key",
		`name: "` + one + `\n` + two + `"`: "on one line", "name: " + one + `, comment: "a\nb"`: "must fit", "name: " + one + ", options: a b": "must fit",
		"name: " + one + ", config: '%x'": "percent sign", "source: 'http://keys.test'": "anyone on the way",
	} {
		m.Refuse("s: {ssh_auth.present: [user: ann, "+args+"]}", reason)
	}
	m.Source("private", "-----BEGIN OPENSSH PRIVATE KEY-----\n")
	statetest.Contains(t, m.Apply("s: {ssh_auth.present: [user: ann, source: 'salt://private']}", "s=failed")[0].Comment, "private, line 1")
}

func TestWhatAUserPlantsIsNotFollowed(t *testing.T) {
	for reason, plant := range map[string]func(guarded, ssh string) error{
		".ssh is a symbolic link":            func(guarded, ssh string) error { _ = os.Remove(ssh); return os.Symlink(guarded, ssh) },
		"authorized_keys is a symbolic link": func(guarded, ssh string) error { return os.Symlink(guarded+"/authorized_keys", ssh+"/authorized_keys") },
		"another hard link":                  func(guarded, ssh string) error { return os.Link(guarded+"/authorized_keys", ssh+"/authorized_keys") },
		"not a regular file":                 func(_, ssh string) error { return syscall.Mkfifo(ssh+"/authorized_keys", 0o600) },
	} {
		m := newMinion(t)
		m.Write("guarded/authorized_keys", "kept\n", 0o600)
		// Whoever runs the test, these folders are not root's alone.
		ssh := m.Path("home/.ssh")
		for _, err := range []error{os.Mkdir(ssh, 0o700), os.Chmod(ssh, 0o770), os.Chmod(m.Path("home"), 0o770), plant(m.Path("guarded"), ssh)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		statetest.Contains(t, m.Apply("s: {ssh_auth.present: [user: ann, name: "+one+"]}", "s=failed")[0].Comment, reason)
		m.WantFile("guarded/authorized_keys", "kept\n")
	}
}

func TestKnownHosts(t *testing.T) {
	m := newMinion(t)
	const file, others = "home/.ssh/known_hosts", "@revoked a.test ssh-ed25519 " + two + "\n*.test ssh-ed25519 " + two + "\n"
	m.Write(file, others+hashed+" ssh-ed25519 "+one+"\nA.test,b.test ssh-ed25519 "+two+" note\n", 0o600)
	m.Write("bin/ssh-keyscan", "#!/bin/sh\necho c.test ssh-ed25519 "+two+"; echo c.test ssh-ed25519 "+one, 0o755)
	t.Setenv("PATH", m.Path("bin"))
	m.Apply("a.test: {ssh_known_hosts.present: [user: ann, port: 2222, fingerprint: '"+fingerprint+"']}\nb.test: {ssh_known_hosts.present: [user: ann]}",
		"a.test=same b.test=same")
	converge(m, "ssh_known_hosts.absent", "name: '[a.test]:2222'")
	converge(m, "ssh_known_hosts.present", "name: a.test, hash_known_hosts: false, key: "+one)
	converge(m, "ssh_known_hosts.present", "name: c.test, hash_known_hosts: false, fingerprint: '"+hashType("md5").fingerprint(key{blob: one})+"'")
	m.WantFile(file, others+"b.test ssh-ed25519 "+two+" note\na.test ssh-ed25519 "+one+"\nc.test ssh-ed25519 "+one+"\n")
	m.Apply("d.test: {ssh_known_hosts.present: [user: ann, enc: rsa]}", "d.test=failed")
	for args, reason := range map[string]string{
		"name: -f/etc/hosts": "one host", "name: 10.0.0.0/8": "one host", "config: x": "absolute path", "key: a, fingerprint: b": "only one of",
		"fingerprint: '" + fingerprint + "', fingerprint_hash_type: md5": "fingerprint must be",
	} {
		m.Refuse("h: {ssh_known_hosts.present: ["+args+"]}", reason)
	}
}

func FuzzLines(f *testing.F) {
	f.Add(`no-pty,command="a \" b" ssh-ed25519 ` + one + " a comment")
	f.Add(hashed + ",a.test ssh-rsa AAAA")
	f.Fuzz(func(t *testing.T, line string) {
		k, ok := parseKey(line)
		if !ok || strings.Contains(line, "\ufeff") {
			return
		}
		if again, _ := parseKey(k.String()); again != k {
			t.Errorf("%+v reads as %+v", k, again)
		}
		_, _ = keyType("").kindOf(k.blob)
		kept, _ := forget([]string{line}, "a.test", func(key) bool { return true })
		if _, again := forget(kept, "a.test", func(key) bool { return true }); len(again) > 0 {
			t.Errorf("the host is still in %q", kept)
		}
	})
}
