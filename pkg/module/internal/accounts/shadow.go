package accounts

import (
	"io/fs"
	"slices"
)

// Shadow is a line of /etc/shadow. The numbers are days, or "" if unset.
type Shadow struct{ Hash, Changed, Min, Max, Warn, Inactive, Expire string }

// ReadShadow gives a user's entry, which is zero if there is none.
func ReadShadow(root fs.FS, user string) (Shadow, error) {
	all, err := records(root, "etc/shadow", 9)
	if i := slices.IndexFunc(all, func(f []string) bool { return f[0] == user }); i >= 0 {
		f := all[i]
		return Shadow{f[1], f[2], f[3], f[4], f[5], f[6], f[7]}, nil
	}
	return Shadow{}, err
}
