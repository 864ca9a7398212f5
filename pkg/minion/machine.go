package minion

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
)

const machineFile = "machine.json"

// machine tells one machine from another. What cannot be read is empty.
type machine struct {
	ID   string `json:"machine_id"`
	UUID string `json:"uuid"`
	Name string `json:"host_name"`
}

func thisMachine() machine {
	read := func(path string) string {
		text, _ := os.ReadFile(path)
		return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(string(text))), "uninitialized")
	}
	name, _ := os.Hostname()
	return machine{ID: read("/etc/machine-id"), UUID: read("/sys/class/dmi/id/product_uuid"), Name: name}
}

func (m machine) differsFrom(other machine) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	return differ(m.ID, other.ID) || differ(m.UUID, other.UUID)
}

// isCloneOf takes two signs, since a real machine may get a new board or a new machine id, or be renamed:
// it is another machine, and it goes by another name. id is the configured one, if any.
func (m machine) isCloneOf(original machine, have identity, id string) bool {
	renamed := id != "" || m.Name != original.Name
	return m.differsFrom(original) && (!have.enrolled() || renamed && cmp.Or(id, m.Name) != have.ID)
}

// owner is the machine that the folder's key belongs to. A record that cannot be read binds it to none.
func (f folder) owner() (owner machine) {
	if text, err := os.ReadFile(f.path(machineFile)); err != nil || json.Unmarshal(text, &owner) != nil {
		return machine{}
	}
	return owner
}

func (f folder) bind(to machine) error {
	if f.owner() == to {
		return nil
	}
	text, err := json.Marshal(to)
	if err != nil {
		return err
	}
	return f.write(text, machineFile)
}

// leaveIfCloned sets aside an identity that came with a copied disk, so that the minion enrols as itself.
func (m *minion) leaveIfCloned(here machine) error {
	have, err := m.folder.readIdentity()
	if err != nil {
		return err
	}
	switch owner := m.folder.owner(); {
	case here.isCloneOf(owner, have, m.config.ID):
		place, err := m.folder.setAside(have)
		if err != nil {
			return fmt.Errorf("setting aside the identity that this machine was cloned with: %w", err)
		}
		m.log.Warn("this machine is a clone, and enrols afresh", "of", owner.Name, "former_identity", place)
	case here.differsFrom(owner):
		m.log.Warn("the machine has changed, but keeps its identity; a clone needs a host name or an id of its own", "id", have.ID)
		return nil
	case owner != machine{}:
		return nil
	}
	return m.folder.bind(here)
}

// setAside deletes nothing, and keeps the master pinned. The identity goes last, so that after a crash it all happens again.
func (f folder) setAside(have identity) (place string, err error) {
	if err := os.MkdirAll(f.path("former"), 0o700); err != nil {
		return "", err
	}
	if place, err = os.MkdirTemp(f.path("former"), time.Now().UTC().Format("20060102T150405Z-")); err != nil {
		return "", err
	}
	former := folder(place)
	for _, name := range []string{keyFile, nextKeyFile, "results"} {
		if err := os.Rename(f.path(name), former.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if err := errors.Join(os.Mkdir(f.path("results"), 0o700), former.writeIdentity(have)); err != nil {
		return "", err
	}
	return place, f.writeIdentity(identity{Master: have.Master})
}

// welcomed is called whenever the master has accepted a session. The machine, as it is now, is then the key's owner:
// changes that come one at a time never add up to a clone.
func (m *minion) welcomed() {
	if err := m.folder.bind(thisMachine()); err != nil {
		m.log.Warn("cannot record which machine this is", "error", err)
	}
}
