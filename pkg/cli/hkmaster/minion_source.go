package hkmaster

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/install"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// sourceFlags say which hkminion new machines get, and where they find the master.
type sourceFlags struct{ master, version string }

func (f *sourceFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.master, "master", "", "the `HOST[:PORT]` at which machines reach the master (default: one of its own addresses)")
	flags.StringVar(&f.version, "minion-version", "", "a `version` of hkminion in the artifact store (default: the one installed with the master)")
}

// offer has the master keep hkminion at hand for so long. master is empty unless the flag was given.
func (f *sourceFlags) offer(o operator, keep time.Duration) (offer *hakubev1.OfferMinionResponse, master string, err error) {
	request := &hakubev1.OfferMinionRequest{Version: f.version, Keep: durationpb.New(keep)}
	if offer, err = hakubev1.NewDeploymentServiceClient(o.conn).OfferMinion(o.Context(), request); err != nil || f.master == "" {
		return offer, "", err
	}
	master, err = install.MasterAddress(f.master, offer)
	return offer, master, exit.Usage(err)
}

// userData gives what makes a token into user data. All that can fail does so before there is a token.
func (f *sourceFlags) userData(o operator, request *hakubev1.CreateTokenRequest) (func(token string) (string, error), error) {
	offer, master, err := f.offer(o, request.GetTtl().AsDuration())
	if err != nil {
		return nil, err
	}
	if master == "" {
		if master, err = install.GuessMaster(offer, ""); err != nil {
			return nil, exit.Usage(err)
		}
	}
	return func(token string) (string, error) {
		archs := slices.Sorted(maps.Keys(offer.GetPrograms().GetByArch()))
		o.note("This is for %s machines that reach the master at %s; --master names another address.", strings.Join(archs, " and "), master)
		return install.UserData(offer.GetPrograms(), master, request.GetMinionId(), token)
	}, nil
}
