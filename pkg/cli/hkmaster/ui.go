package hkmaster

import (
	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/page"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (c commands) pages() []*cobra.Command {
	var listen, certFile, keyFile string
	cmd := c.client("ui", "Serve a live, read-only status page, and print a link to it", cobra.NoArgs, func(o operator, _ []string) error {
		site, err := page.NewSite(listen, certFile, keyFile)
		if err != nil {
			return exit.Usage(err)
		}
		if _, err := o.runs.ListRuns(o.Context(), &hakubev1.ListRunsRequest{}); err != nil {
			return err
		}
		return o.servePage(site)
	})
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:4510", "the `address` to serve it on, with TLS unless it is loopback; port 0 takes a free one")
	flags.StringVar(&certFile, "tls-cert", "", "a PEM `file` with the certificate, in place of a self-signed one")
	flags.StringVar(&keyFile, "tls-key", "", "a PEM `file` with its key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return []*cobra.Command{cmd}
}

// servePage returns when the command is interrupted.
func (o operator) servePage(site *page.Site) error {
	listener, err := site.Listen(o.Context())
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	door := page.NewDoor(page.New(o.Context(), o.conn), site, func(by, nextLink string) {
		o.note("Opened from %s. For another browser: %s", by, nextLink)
	})
	offer := struct {
		Link        string `json:"link"`
		Fingerprint string `json:"fingerprint,omitempty"`
	}{door.Link(), site.Fingerprint()}
	if err := o.result(offer, func() { o.say("%s", offer.Link) }); err != nil {
		return err
	}
	if offer.Fingerprint != "" {
		o.note("The certificate's SHA-256 fingerprint is %s", offer.Fingerprint)
	}
	o.note("The link lets one browser in. The page is served until Ctrl-C.")
	return site.Serve(o.Context(), listener, door)
}
