package hkmaster

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type tokenJSON struct {
	Token   string   `json:"token,omitempty"`
	ID      string   `json:"id"`
	Roles   []string `json:"roles"`
	Minion  string   `json:"minion,omitempty"`
	Expires string   `json:"expires"`
	Uses    uint32   `json:"uses"`
	MaxUses uint32   `json:"max_uses,omitempty"`
	// UserData is set under --cloud-init.
	UserData string `json:"user_data,omitempty"`
}

func tokenOf(t *hakubev1.TokenRecord) tokenJSON {
	return tokenJSON{ID: t.GetId(), Roles: texts(t.GetRoles()), Minion: t.GetMinionId(), Expires: when(t.GetExpires()), Uses: t.GetUses(), MaxUses: t.GetMaxUses()}
}

func (c commands) token() *cobra.Command {
	return group("token", "Manage enrolment tokens",
		c.tokenCreate(),
		c.client("list", "List the tokens, without their secrets", cobra.NoArgs, listTokens),
		c.client("revoke ID", "Stop a token from admitting more minions", cobra.ExactArgs(1), revokeToken),
	)
}

func (c commands) tokenCreate() *cobra.Command {
	var (
		request   hakubev1.CreateTokenRequest
		source    sourceFlags
		cloudInit bool
	)
	ttl := duration(24 * time.Hour)
	cmd := c.client("create", "Print a new token", cobra.NoArgs, func(o operator, _ []string) (err error) {
		request.Ttl = durationpb.New(time.Duration(ttl))
		userData := func(string) (string, error) { return "", nil }
		if cloudInit {
			userData, err = source.userData(o, &request)
		} else if source != (sourceFlags{}) {
			err = exit.Usage(errors.New("--master and --minion-version are for --cloud-init"))
		}
		if err != nil {
			return err
		}
		response, err := o.fleet.CreateToken(o.Context(), &request)
		if err != nil {
			return err
		}
		created := tokenOf(response.GetRecord())
		created.Token = response.GetToken()
		if created.UserData, err = userData(created.Token); err != nil {
			return err
		}
		if cloudInit {
			o.shieldOutput("the token")
		}
		return o.result(created, func() { o.say("%s", cmp.Or(strings.TrimSpace(created.UserData), created.Token)) })
	})
	flags := cmd.Flags()
	flags.BoolVar(&cloudInit, "cloud-init", false, "print user data that installs hkminion and enrols with the token")
	source.register(flags)
	flags.StringSliceVar(&request.Roles, "roles", nil, "the `roles` of the minions that it admits")
	flags.Var(&ttl, "ttl", "how long it lasts")
	flags.Uint32Var(&request.Uses, "uses", 0, "how many minions it admits (default: any `number`)")
	flags.StringVar(&request.MinionId, "id", "", "the only minion `id` that it admits")
	return cmd
}

func listTokens(o operator, _ []string) error {
	response, err := o.fleet.ListTokens(o.Context(), &hakubev1.ListTokensRequest{})
	if err != nil {
		return err
	}
	tokens := each(response.GetTokens(), tokenOf)
	return o.result(tokens, func() {
		table(o, "ID\tROLES\tMINION\tUSES\tEXPIRES", tokens, func(t tokenJSON) []string {
			uses := fmt.Sprint(t.Uses)
			if t.MaxUses > 0 {
				uses += fmt.Sprint(" of ", t.MaxUses)
			}
			return []string{t.ID, strings.Join(t.Roles, ","), t.Minion, uses, t.Expires}
		})
	})
}

func revokeToken(o operator, args []string) error {
	if _, err := o.fleet.RevokeToken(o.Context(), &hakubev1.RevokeTokenRequest{Id: args[0]}); err != nil {
		return err
	}
	return o.result(struct {
		Revoked bool `json:"revoked"`
	}{true}, func() { o.say("revoked") })
}
