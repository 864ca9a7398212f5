package install

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/hakube/hakube/pkg/internal/sshrun"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	fetchName = "hkminion-fetch.service"
	fetchPath = "/etc/hakube/fetch-minion.sh"
	// Nothing waits for a unit of the default type, and it stays enabled until it has succeeded.
	fetchUnit = `[Unit]
Description=Fetch the hakube minion
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/sh ` + fetchPath + `
Restart=on-failure
RestartSec=3

[Install]
WantedBy=multi-user.target
`
	fetchScript = `
survey
case $arch in
%s*) fail "the master had no hkminion for $arch when this user data was made" ;;
esac
if ! $packaged && [ "$(digest_of $program)" != $digest ]; then
  download %s$digest | put $program 755 $digest
fi
%ssync
systemctl disable --quiet ` + fetchName + "\n"
)

type cloudFile struct {
	Path        string `yaml:"path"`
	Permissions string `yaml:"permissions"`
	Content     string `yaml:"content"`
}

// UserData gives a cloud-config that fetches one of programs from master, and enrols with token. id may be empty.
func UserData(programs *hakubev1.MinionPrograms, master, id, token string) (string, error) {
	settings := newConfig()
	settings.set("master", master)
	settings.set("id", id)
	settings.set("token", token)
	settingsText, settingsErr := settings.text()
	start, startErr := startCommand()

	var digests string
	for _, arch := range slices.Sorted(maps.Keys(programs.GetByArch())) {
		digests += fmt.Sprintf("%s) digest=%s ;;\n", arch, programs.GetByArch()[arch].GetDigest())
	}
	text, err := yaml.Marshal(struct {
		Files    []cloudFile `yaml:"write_files"`
		Commands []string    `yaml:"runcmd"`
	}{
		[]cloudFile{
			{configPath, "0600", settingsText},
			{fetchPath, "0644", functions + fmt.Sprintf(fetchScript, digests, sshrun.Quote("http://"+master+"/hkminion/"), start)},
			{"/etc/systemd/system/" + fetchName, "0644", fetchUnit},
		},
		[]string{"systemctl enable --now --no-block " + fetchName},
	})
	return "#cloud-config\n" + string(text), errors.Join(settingsErr, startErr, err)
}
