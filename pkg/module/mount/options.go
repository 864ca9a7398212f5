package mount

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/module/internal/mounts"
	"github.com/hakube/hakube/pkg/state"
)

type comparisonArgs struct {
	Hidden        []string            `arg:"hidden_opts" doc:"Options that never cause a remount."`
	Invisible     []string            `arg:"extra_mount_invisible_options" doc:"The same."`
	InvisibleKeys []string            `arg:"extra_mount_invisible_keys" doc:"The same, whatever value they are given."`
	IgnoredKeys   map[string][]string `arg:"extra_mount_ignore_fs_keys" doc:"The same, by kind of file system."`
	Translations  map[string]string   `arg:"extra_mount_translate_options" doc:"Options, and how the kernel shows them."`
	CopyOptions   bool                `arg:"bind_mount_copy_active_opts" doc:"Has no effect: a bind mount's line holds only the options given."`
}

var (
	// flags are shown by the kernel when set; each has the option that clears it.
	flags = map[string]string{"ro": "rw", "nosuid": "suid", "nodev": "dev", "noexec": "exec", "noatime": "atime", "nodiratime": "diratime"}
	// forTools are read by mount or systemd, and never reach the kernel as they are.
	forTools = []string{"defaults", "auto", "noauto", "nofail", "_netdev", "bind", "rbind", "loop", "comment", "user", "users", "nouser", "owner", "group", "nobootwait", "bg", "fg", "retry"}
)

// split keeps a comma within double quotes, as in an SELinux context.
func split(texts ...string) (options []string) {
	for _, text := range texts {
		quoted := false
		for _, option := range strings.FieldsFunc(text, func(r rune) bool {
			quoted = quoted != (r == '"')
			return r == ',' && !quoted
		}) {
			if option = strings.TrimSpace(option); option != "" {
				options = append(options, option)
			}
		}
	}
	return options
}

func isBind(options []string) bool {
	return slices.Contains(options, "bind") || slices.Contains(options, "rbind")
}

// settings gives the options that matter to a live mount, sorted and spelt as the kernel does.
func (c comparisonArgs) settings(e mounts.Entry) (options []string) {
	ignored := slices.Concat(split(c.Hidden...), c.Invisible, c.InvisibleKeys, c.IgnoredKeys[e.Type])
	for _, option := range split(e.Options) {
		key, _, _ := strings.Cut(option, "=")
		// To cifs, user=NAME is a login.
		forTool := slices.Contains(forTools, key) && (key != "user" || key == option) || strings.HasPrefix(strings.ToLower(key), "x-")
		if !forTool && !slices.Contains(ignored, option) && !slices.Contains(ignored, key) {
			options = append(options, canonical(cmp.Or(c.Translations[option], option)))
		}
	}
	slices.Sort(options)
	return options
}

func canonical(option string) string {
	key, text, _ := strings.Cut(option, "=")
	switch key {
	case "tcp", "udp":
		return "proto=" + key
	case "mode":
		return "mode=" + strings.TrimLeft(text, "0")
	case "size":
		digits := strings.TrimRight(strings.ToLower(text), "kmgt")
		if n, err := strconv.ParseUint(digits, 10, 32); err == nil && len(text) == len(digits)+1 {
			return "size=" + strconv.FormatUint(n<<(10*strings.Index("kmgt", strings.ToLower(text[len(digits):]))), 10) + "k"
		}
	}
	return option
}

// difference says why a mount's options are not the wanted ones, or gives "". The kernel
// shows flags faithfully, but drops or respells other options. So those are held against what
// was last mounted here, else against the fstab, and only with neither against the kernel's.
func (c comparisonArgs) difference(want mounts.Entry, live *mountinfo.Info, note note, listed []mounts.Entry) string {
	shown := split(live.Options, live.VFSOptions)
	for i, option := range shown {
		shown[i] = canonical(option)
	}
	wanted, unseen := c.settings(want), false
	for _, option := range wanted {
		_, isFlag := flags[option]
		cleared := ""
		for flag, opposite := range flags {
			if option == opposite {
				cleared = flag
			}
		}
		if isFlag && !slices.Contains(shown, option) && !slices.Contains(wanted, flags[option]) ||
			slices.Contains(shown, cleared) && !slices.Contains(wanted, cleared) {
			return "it is not mounted " + option
		}
		unseen = unseen || !isFlag && cleared == "" && !slices.Contains(shown, option)
	}
	differs := unseen
	if last := note.read(); last != "" {
		differs = last != fingerprint(wanted)
	} else if i := slices.IndexFunc(listed, func(e mounts.Entry) bool { return e.Point == want.Point }); i >= 0 {
		differs = !slices.Equal(c.settings(listed[i]), wanted)
	}
	if differs {
		return "its options changed"
	}
	return ""
}

// remountOptions spells out what a remount would otherwise keep.
func remountOptions(want mounts.Entry, live *mountinfo.Info) string {
	options, added := split(want.Options), []string{"remount"}
	if !slices.Contains(options, "ro") {
		added = append(added, "rw")
	}
	if slices.Contains(split(live.Options), "noatime") && !slices.Contains(options, "noatime") && !slices.Contains(options, "strictatime") {
		added = append(added, "relatime")
	}
	return strings.Join(append(added, options...), ",")
}

// note is the file that tells with which options a folder was last mounted; "" if the minion has no folder.
type note string

func noteOf(env *state.Env, point string) note {
	if env.DataDir == "" {
		return ""
	}
	return note(filepath.Join(env.DataDir, "mounts", digest.Of([]byte(point))))
}

// fingerprint keeps a password among the options off the disk.
func fingerprint(options []string) string { return digest.Of([]byte(strings.Join(options, ","))) }

func (n note) read() string {
	text, _ := os.ReadFile(string(n)) // none is as good as no note
	return string(text)
}

func (n note) write(options []string) error {
	if n == "" {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Dir(string(n)), 0o700), os.WriteFile(string(n), []byte(fingerprint(options)), 0o600))
}

func (n note) remove() error {
	if err := os.Remove(string(n)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
