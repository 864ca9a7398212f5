package install

import (
	"errors"
	"strings"
)

// surveyScript changes nothing. It prints a line for each fact, and then the configuration.
const surveyScript = `
survey
echo "$arch"
echo "$packaged"
echo "$(digest_of $program)"
echo "${SSH_CONNECTION-}"
if [ -f /var/lib/hkminion/key.pem ]; then echo true; else echo false; fi
echo "$(sed -n 's/^ *"id": "\(.*\)",$/\1/p' /var/lib/hkminion/identity.json 2>/dev/null)"
if [ -f $config ]; then cat $config; fi
`

// machine is what a host has before it is touched.
type machine struct {
	arch, digest, connection string
	packaged, hasKey         bool
	// enrolledAs is the id of the identity that it holds, if any.
	enrolledAs string
	// config is to be edited; configText stays as it was found.
	config     config
	configText string
}

func parseSurvey(output string) (m machine, err error) {
	lines := strings.SplitN(output, "\n", 7)
	if len(lines) < 7 {
		return m, errors.New("its shell gave only part of an answer")
	}
	m = machine{arch: lines[0], packaged: lines[1] == "true", digest: lines[2], connection: lines[3], hasKey: lines[4] == "true", enrolledAs: lines[5]}
	m.configText = lines[6]
	m.config, err = parseConfig(m.configText)
	return m, err
}
