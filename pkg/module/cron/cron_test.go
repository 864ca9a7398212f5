package cron

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/state/statetest"
)

type tabs map[string]string

func (s tabs) read(_ context.Context, user string) (string, error) {
	if text, ok := s[user]; ok {
		return text, nil
	}
	return "", state.Missing("there is no user %s", user)
}

func (s tabs) write(_ context.Context, user, text string) error {
	s[user] = text
	return nil
}

// bySalt is in the form that Salt 3006 gives the states in saltStates.
const bySalt = `5 4 * * * mine
# Lines below here are managed by Salt, do not edit
MAILTO=""
# SALT_CRON_IDENTIFIER:date  >/tmp/a
5 * * * * date  >/tmp/a
# Two
# lines SALT_CRON_IDENTIFIER:7
#DISABLED#17 3 * * mon-fri old
1 1 * * * plain
# SALT_CRON_IDENTIFIER:boot
@reboot start
`

const saltStates = `
MAILTO: cron.env_present
date  >/tmp/a: {cron.present: [minute: 05, identifier: false]}
old: {cron.present: [identifier: 7, minute: random, hour: '1:4', dayweek: Mon-Fri, commented: true, comment: "Two\nlines\n"]}
start: {cron.present: [identifier: boot, special: '@reboot']}
mine: cron.absent
x: {cron.absent: [identifier: boot, special: '@daily']}
y: {cron.absent: [user: gone]}
`

func TestSaltsCrontabIsTakenOver(t *testing.T) {
	s := tabs{"root": bySalt}
	m := statetest.New(t, module(s))
	m.Apply(saltStates, "MAILTO=same date  >/tmp/a=same old=same start=same mine=same x=same y=same")

	const edits = `
new: {cron.present: [identifier: 7, special: '@daily']}
plain: {cron.present: [minute: 1, hour: 1]}
start: {cron.absent: [identifier: boot]}
PATH: {cron.env_present: [value: /bin]}
MAILTO: cron.env_absent
`
	const changed = "new=changed plain=changed start=changed PATH=changed MAILTO=changed"
	if m.Apply(edits, strings.ReplaceAll(changed, "changed", "would"), "test=True"); s["root"] != bySalt {
		t.Error("test mode wrote the crontab")
	}
	if got := m.Apply(edits, changed)[0].Changes; got != "{'root': 'new'}" {
		t.Errorf("changes: %s", got)
	}
	m.Apply(edits, strings.ReplaceAll(changed, "changed", "same"))
	want := "5 4 * * * mine\n" + managedMark + "\nPATH=/bin\n# SALT_CRON_IDENTIFIER:date  >/tmp/a\n5 * * * * date  >/tmp/a\n" +
		"# Two\n# lines SALT_CRON_IDENTIFIER:7\n@daily new\n# SALT_CRON_IDENTIFIER:plain\n1 1 * * * plain\n"
	if s["root"] != want {
		t.Errorf("the crontab is\n%s", s["root"])
	}
}

func TestRandomIsDrawnOnce(t *testing.T) {
	s := tabs{"root": ""}
	m := statetest.New(t, module(s))
	for _, outcome := range []string{"job=changed", "job=same"} {
		m.Apply("job: {cron.present: [minute: random, hour: '11:9']}", outcome)
	}
	if !regexp.MustCompile(`\n[1-5]?\d (9|10|11) \* \* \* job\n$`).MatchString(s["root"]) {
		t.Errorf("the crontab is\n%s", s["root"])
	}
}

func TestWholeFile(t *testing.T) {
	s := tabs{"root": "old\n"}
	m := statetest.New(t, module(s))
	m.Source("tab", "\ufeff@daily a\r\n@daily b")
	m.Apply("f: {cron.file: [name: 'salt://tab', replace: false]}", "f=same")
	for _, outcome := range []string{"f=changed", "f=same"} {
		m.Apply("f: {cron.file: [name: 'salt://tab']}", outcome)
	}
	if s["root"] != "@daily a\n@daily b\n" {
		t.Errorf("the crontab is %q", s["root"])
	}
}

func TestBadInput(t *testing.T) {
	m := statetest.New(t, module(tabs{}))
	for args, reason := range map[string]string{
		`name: "a\n* * * * * b"`: "one line", "minute: '1 2'": "minute must be", "minute: mon": "minute must be", "special: daily": "special must be",
		"special: '@daily', hour: 1": "hour cannot be combined", "comment: 'SALT_CRON_IDENTIFIER:x'": "must not hold",
	} {
		m.Refuse("j: {cron.present: ["+args+"]}", reason)
	}
	m.Refuse("A=B: cron.env_present", "name must be")
}

// FuzzTable checks that no line is lost, and that an added job is read back.
func FuzzTable(f *testing.F) {
	f.Add(bySalt, "a # b", "note")
	f.Fuzz(func(t *testing.T, text, command, comment string) {
		written := parse(text).String()
		for line := range strings.Lines(text) {
			if strings.TrimSpace(line) != managedMark && !strings.Contains(written, line) {
				t.Errorf("%q is lost", line)
			}
		}
		s := tabs{"root": text}
		args := &jobArgs{Name: command, userArgs: userArgs{"root"}, scheduleArgs: scheduleArgs{"1", "*", "*", "*", "*", ""}, Comment: &comment}
		if args.Validate() != nil {
			return
		}
		if plan, _ := (machine{s}).present(t.Context(), nil, args); plan.Apply != nil {
			_ = plan.Apply(t.Context())
		}
		if plan, _ := (machine{s}).present(t.Context(), nil, args); plan.Apply != nil {
			t.Errorf("a second run changes %q", s["root"])
		}
	})
}
