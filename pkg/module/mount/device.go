package mount

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/hakube/hakube/pkg/module/internal/mounts"
)

// fusePrefix is the old way to name a FUSE program, as in sshfs#host:/path.
var fusePrefix = regexp.MustCompile(`^\w+#`)

// isOf tells whether a mount is of a device as an fstab names it: a disk, a tag,
// an image, what is bound, or a server's share.
func isOf(ctx context.Context, live *mountinfo.Info, device string) (bool, error) {
	if strings.TrimRight(fusePrefix.ReplaceAllString(device, ""), "/") == strings.TrimRight(live.Source, "/") {
		return true, nil
	} else if !mounts.IsTag(device) && (!filepath.IsAbs(device) || strings.HasPrefix(device, "//")) {
		return false, nil
	}
	image, _ := os.ReadFile(fmt.Sprintf("/sys/dev/block/%d:%d/loop/backing_file", live.Major, live.Minor)) // only a loop device has one
	if sameFile(device, live.Mountpoint) || sameFile(device, strings.TrimSuffix(string(image), "\n")) {
		return true, nil
	}
	return mounts.IsOf(ctx, live, device)
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
