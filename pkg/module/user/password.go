package user

import (
	"cmp"
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/accounts"
	"github.com/hakube/hakube/pkg/module/internal/tool"
)

const (
	// hidden stands for a password in changes.
	hidden = "XXX-REDACTED-XXX"
	// maxPassword is the longest that crypt(3) takes.
	maxPassword = 511
)

type passwordArgs struct {
	Password        string `arg:"password" doc:"The password's hash."`
	HashPassword    bool   `arg:"hash_password" doc:"password is plain text, to be hashed with SHA-512."`
	EnforcePassword bool   `arg:"enforce_password" default:"true" doc:"false sets the password only if the user has none."`
	EmptyPassword   bool   `arg:"empty_password" doc:"Let the user log in with no password."`
	Lock            *bool  `arg:"password_lock" doc:"Whether the password is locked; left alone if unset."`
	Date            *int32 `arg:"date" doc:"The day of the last change of password, counted from 1970."`
	MinDays         *int32 `arg:"mindays" doc:"The days that must pass between changes."`
	MaxDays         *int32 `arg:"maxdays" doc:"The days that a password lasts."`
	InactDays       *int32 `arg:"inactdays" doc:"The days after that until the account is locked."`
	WarnDays        *int32 `arg:"warndays" doc:"The days of warning before a password expires."`
	Expire          *int32 `arg:"expire" doc:"The day on which the account expires, counted from 1970; -1 is never."`
}

func (a *passwordArgs) check() error {
	switch {
	case a.EmptyPassword && a.Password != "":
		return errors.New("password cannot be combined with empty_password")
	case a.HashPassword && (len(a.Password) > maxPassword || strings.ContainsAny(a.Password, "\x00\r\n")):
		return errors.New("password must be one line of at most 511 bytes")
	case !a.HashPassword && strings.ContainsAny(a.Password, ": \t\x00\r\n"):
		return errors.New("password must be a hash, with no colon or white space")
	case a.Expire != nil && *a.Expire == 0:
		return errors.New("expire must not be 0, which programs read differently; -1 is never, and 1 is long past")
	}
	return nil
}

// field gives what /etc/shadow should have in place of current.
func (a *passwordArgs) field(current string) string {
	wanted, bare := current, strings.TrimLeft(current, "!")
	switch unset := bare == "" || bare == "*"; {
	case a.EmptyPassword:
		wanted = ""
	case a.Password == "" || !a.EnforcePassword && !unset:
	case a.HashPassword:
		wanted = hashOf(a.Password, bare)
	default:
		wanted = a.Password
	}
	switch bare = strings.TrimLeft(wanted, "!"); {
	case a.Lock == nil:
	case *a.Lock && bare == wanted:
		return "!" + wanted
	case !*a.Lock && bare != "": // unlocking no password would let anyone in
		return bare
	}
	return wanted
}

// compare adds the commands that settle the user's line in /etc/shadow. Only root can read that.
func (a *passwordArgs) compare(root fs.FS, name string, d *difference) error {
	if *a == (passwordArgs{EnforcePassword: a.EnforcePassword, HashPassword: a.HashPassword}) {
		return nil
	}
	have, err := accounts.ReadShadow(root, name)
	if err != nil {
		return err
	}
	if d.isNew {
		have = accounts.Shadow{Hash: "!"}
	}
	run := func(program string, args ...string) {
		d.later = append(d.later, tool.Command{Program: program, Args: append(args, name)})
	}
	stale := d.isNew
	switch wanted := a.field(have.Hash); {
	case wanted == have.Hash:
	case wanted == "!"+have.Hash:
		run("usermod", "--lock")
		d.changes.Set("password_lock", true)
	case wanted == "":
		run("usermod", "--password", "")
		d.changes.Set("password", "")
		stale = true
	case "!"+wanted == have.Hash:
		run("usermod", "--unlock")
		d.changes.Set("password_lock", false)
	default:
		// On standard input, where other users cannot see it.
		d.later = append(d.later, tool.Command{Program: "chpasswd", Args: []string{"--encrypted"}, Input: name + ":" + wanted + "\n"})
		d.changes.Set("password", hidden)
		stale = true
	}
	if options := a.ageing(have, stale, d); len(options) > 0 {
		run("chage", options...)
	}
	return nil
}

// ageing gives chage's options. With stale, earlier commands overwrite what have says.
func (a *passwordArgs) ageing(have accounts.Shadow, stale bool, d *difference) (options []string) {
	for _, field := range []struct {
		key, option, have string
		wanted            *int32
	}{
		{"date", "--lastday", have.Changed, a.Date}, {"mindays", "--mindays", have.Min, a.MinDays},
		{"maxdays", "--maxdays", have.Max, a.MaxDays}, {"inactdays", "--inactive", have.Inactive, a.InactDays},
		{"warndays", "--warndays", have.Warn, a.WarnDays}, {"expire", "--expiredate", have.Expire, a.Expire},
	} {
		if field.wanted == nil {
			continue
		}
		days := max(-1, int64(*field.wanted))
		text := strconv.FormatInt(days, 10)
		differs := text != cmp.Or(field.have, "-1")
		if differs {
			d.changes.Set(field.key, days)
		}
		if differs || stale {
			options = append(options, field.option+"="+text)
		}
	}
	return options
}
