package alternatives

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
)

const (
	debian = `editor - manual mode
  link best version is /bin/nano
  link currently points to /opt/my vi
  link editor is /usr/bin/editor
  slave editor.1.gz is /usr/share/man/man1/editor.1.gz
/bin/nano - priority 40
  slave editor.1.gz: /usr/share/man/man1/nano.1.gz
/opt/my vi - priority -100
`
	redHat = `java - status is auto.
 link currently points to /jvm/17/java
/jvm/17/java - family java-17-openjdk.x86_64 priority 17
 slave jre: /jvm/17
`
)

func TestDisplay(t *testing.T) {
	for text, want := range map[string]string{
		debian: "{false /usr/bin/editor /opt/my vi map[/bin/nano:40 /opt/my vi:-100]}",
		redHat: "{true  /jvm/17/java map[/jvm/17/java:17]}",
	} {
		if got := fmt.Sprint(parseDisplay(text)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBadInput(t *testing.T) {
	m := statetest.New(t, Module())
	m.Refuse("--all: alternatives.auto", "not the name")
	m.Refuse("a: {alternatives.install: [link: --force, path: b, priority: 1]}", "link must be an absolute path", "path must be")
}

func FuzzDisplay(f *testing.F) {
	f.Add(debian)
	f.Add(redHat)
	f.Fuzz(func(t *testing.T, text string) {
		for path, priority := range parseDisplay(text).priorities {
			if !strings.Contains(text, path+" - ") || !strings.Contains(text, "priority "+priority) {
				t.Errorf("got %q at %q", path, priority)
			}
		}
	})
}
