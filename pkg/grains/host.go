package grains

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/hakube/hakube/pkg/value"
)

// Host is the machine as its minion sees it: with the grains that users gave it, and its need of a reboot.
// It is safe for concurrent use.
type Host struct {
	// Root is the machine's file system.
	Root fs.FS
	// Changed gets a signal, if it has room, when this process has changed a grain or learnt of a change.
	Changed chan struct{}

	dataDir string
	static  *value.Dict
	probe   probe
}

// NewHost gives this machine. With no dataDir, no grain can be stored.
func NewHost(dataDir string, static *value.Dict) *Host {
	return &Host{Root: os.DirFS("/"), Changed: make(chan struct{}, 1), dataDir: dataDir, static: static}
}

// Collect is the function Collect, with stored grains over the static ones, and with reboot_required.
func (h *Host) Collect(id string) *value.Dict {
	given := h.given()
	grains := Collect(id, given)
	grains.Set(rebootRequired, len(h.reasons(given)) > 0)
	return grains
}

// Signs is cheap, and differs whenever the stored grains or reboot_required do.
func (h *Host) Signs() string {
	given := h.given()
	return fmt.Sprint(len(h.reasons(given)) > 0, value.Repr(given))
}

// Inherent reports whether the machine or the configuration file gives a grain, so that Delete cannot remove it.
func (h *Host) Inherent(name string) bool {
	_, found := Collect("", h.static).Get(name)
	return found || name == rebootRequired
}

// given leaves out the stored grains if they cannot be read: Set and Delete report that.
func (h *Host) given() *value.Dict {
	given := value.NewDict()
	for key, v := range h.static.All() {
		given.SetAt(key, v, h.static.Origin(key))
	}
	stored, _ := h.load()
	for _, grain := range stored {
		if v, err := value.FromJSON(grain.Value); err == nil && (grain.BootID == "" || grain.BootID == h.BootID()) {
			given.Set(grain.Name, v)
		}
	}
	return given
}

func (h *Host) announce() {
	select {
	case h.Changed <- struct{}{}:
	default:
	}
}
