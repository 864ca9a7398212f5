package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/sshrun"
	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// installLimit bounds the session that carries the program.
const installLimit = 10 * time.Minute

// Deployment installs and enrols minions over ssh. It is safe for concurrent use.
type Deployment struct {
	SSH      func(context.Context, *hakubev1.ListedHost, sshrun.Script) (string, error)
	Fleet    hakubev1.FleetServiceClient
	Programs hakubev1.DeploymentServiceClient
	Offer    *hakubev1.OfferMinionResponse
	// Master is the HOST:PORT that minions are to dial. Empty has it chosen for each host.
	Master string
	// Reinstall takes hosts whose minions are connected too.
	Reinstall bool
	// Patience is how long a minion has to connect.
	Patience time.Duration

	mu       sync.Mutex
	contents map[string][]byte
}

// Deploy brings one host to the point that its minion is connected. It gives the
// address that the minion dials, or nothing if it left the host alone.
func (d *Deployment) Deploy(ctx context.Context, host *hakubev1.ListedHost) (master string, _ error) {
	id := host.GetId()
	known, err := d.minion(ctx, id)
	if err != nil || known.GetConnected() && !d.Reinstall {
		return "", err
	}
	output, err := d.SSH(ctx, host, sshrun.Script{Text: functions + surveyScript, AsRoot: true})
	if err != nil {
		return "", err
	}
	m, err := parseSurvey(output)
	enrolled := known.GetState() == hakubev1.MinionState_MINION_STATE_ACCEPTED
	switch {
	case err != nil:
		return "", err
	case m.enrolledAs != "" && m.enrolledAs != id:
		return "", fmt.Errorf("it is enrolled as %.64q: list it under that id, or empty its /var/lib/hkminion", m.enrolledAs)
	case enrolled && !m.hasKey:
		return "", fmt.Errorf(`the id is enrolled with a key that this host lacks: if it was reinstalled, run "hkmaster minion delete %s" first`, id)
	}
	if master = d.Master; master == "" && enrolled {
		master = m.config.get("master")
	}
	if master == "" {
		if master, err = GuessMaster(d.Offer, m.connection); err != nil {
			return "", err
		}
	}
	m.config.set("master", master)
	m.config.set("id", id)
	if !enrolled {
		token, err := d.Fleet.CreateToken(ctx, &hakubev1.CreateTokenRequest{MinionId: id, Uses: 1, Ttl: durationpb.New(installLimit + d.Patience)})
		if err != nil {
			return "", refusal.Plain(err)
		}
		defer d.revoke(ctx, token.GetRecord().GetId())
		m.config.set("token", token.GetToken())
		m.config.set("master_fingerprint", "") // the token has it
	}
	script, err := d.installScript(ctx, m)
	if err != nil {
		return "", err
	}
	if _, err = d.SSH(ctx, host, script); err == nil {
		err = d.await(ctx, id, master)
	}
	if err != nil {
		if err = d.withLog(ctx, host, err); m.enrolledAs != "" && m.configText != "" {
			err = d.restore(ctx, host, m, err)
		}
	}
	return master, err
}

// restore keeps a failure, or Ctrl-C, from cutting off a minion that may have been working.
func (d *Deployment) restore(ctx context.Context, host *hakubev1.ListedHost, m machine, failure error) error {
	script := sshrun.Script{Text: functions + putConfig(m.configText) + "systemctl restart hkminion.service\n", AsRoot: true}
	if _, err := d.SSH(context.WithoutCancel(ctx), host, script); err != nil {
		return fmt.Errorf("%w; going back to its former configuration failed too: %w", failure, err)
	}
	return fmt.Errorf("%w; it has its former configuration again", failure)
}

// putConfig uses printf, which is built into the shell, so that the token is no process's argument.
func putConfig(text string) string { return "printf %s " + sshrun.Quote(text) + " | put $config 600\n" }

// minion gives nil for an id that the master does not know.
func (d *Deployment) minion(ctx context.Context, id string) (*hakubev1.Minion, error) {
	response, err := d.Fleet.GetMinion(ctx, &hakubev1.GetMinionRequest{Id: id})
	if status.Code(err) == codes.NotFound {
		return nil, nil
	}
	return response.GetMinion(), refusal.Plain(err)
}

// revoke works after Ctrl-C too. If it fails, the token soon expires.
func (d *Deployment) revoke(ctx context.Context, token string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_, _ = d.Fleet.RevokeToken(ctx, &hakubev1.RevokeTokenRequest{Id: token})
}

func (d *Deployment) installScript(ctx context.Context, m machine) (sshrun.Script, error) {
	script := sshrun.Script{Text: functions + "survey\n", AsRoot: true, Limit: installLimit}
	if digest := d.Offer.GetPrograms().GetByArch()[m.arch].GetDigest(); digest == "" && !m.packaged {
		return script, fmt.Errorf(`the master has no hkminion for %.16q: run "hkmaster artifact add hkminion VERSION FILE --arch ARCH"`, m.arch)
	} else if digest != m.digest && !m.packaged {
		content, err := d.content(ctx, digest)
		if err != nil {
			return script, err
		}
		script.Text, script.Input = script.Text+"put $program 755 "+sshrun.Quote(digest)+"\n", bytes.NewReader(content)
	}
	settings, settingsErr := m.config.text()
	start, startErr := startCommand()
	script.Text += putConfig(settings) + start
	return script, errors.Join(settingsErr, startErr)
}

func (d *Deployment) content(ctx context.Context, digest string) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.contents[digest] == nil {
		response, err := d.Programs.ReadMinion(ctx, &hakubev1.ReadMinionRequest{Digest: digest})
		if err != nil {
			return nil, refusal.Plain(err)
		}
		if d.contents == nil {
			d.contents = map[string][]byte{}
		}
		d.contents[digest] = response.GetContent()
	}
	return d.contents[digest], nil
}

func (d *Deployment) await(ctx context.Context, id, master string) error {
	return wait.For(ctx, "its minion to connect to "+master+" (--master names another address)", d.Patience, nil, func(ctx context.Context) error {
		m, err := d.minion(ctx, id)
		switch {
		case err != nil || m.GetConnected():
			return err
		case m == nil:
			return errors.New("it has not enrolled")
		}
		return fmt.Errorf("it is %s, and not connected", m.GetState().Word())
	})
}

// withLog adds the minion's own last word to a failure, if it can be had.
func (d *Deployment) withLog(ctx context.Context, host *hakubev1.ListedHost, failure error) error {
	log, err := d.SSH(ctx, host, sshrun.Script{Text: "journalctl --quiet --identifier hkminion --lines 1 --output cat", AsRoot: true})
	if err != nil {
		return failure
	}
	return fmt.Errorf("%w; the minion last logged: %.600s", failure, cmp.Or(strings.TrimSpace(log), "nothing"))
}
