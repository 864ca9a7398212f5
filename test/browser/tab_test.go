//go:build browser

package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/hakube/hakube/test/hktest"
)

func TestMain(m *testing.M) { os.Exit(hktest.Main(m)) }

// tab is a browser on the page. It goes through a relay, as it would with ssh -L.
type tab struct {
	t       *testing.T
	ctx     context.Context
	ui      *hktest.Process
	address string
	relay   *httptest.Server
	// cut makes the relay drop connections.
	cut atomic.Bool

	mu sync.Mutex
	// received is every body that the page's server has sent.
	received bytes.Buffer
}

func (b *tab) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.received.Write(data)
}

func (b *tab) responses() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.received.String()
}

// open starts "hkmaster ui", and follows its link to a place such as "#runs".
func open(t *testing.T, m *hktest.Master, place string, flags ...string) *tab {
	t.Helper()
	b := &tab{t: t, address: hktest.Reserve(t, "127.0.0.1:0")}
	b.ui = m.Start(append([]string{"ui", "--listen", b.address, "--out", "json"}, flags...)...)
	b.ui.AwaitLog("until Ctrl-C")
	var offer struct{ Link string }
	hktest.Await(t, "the link", func() error { return json.Unmarshal([]byte(b.ui.Output()), &offer) })
	link, err := url.Parse(offer.Link)
	hktest.Check(t, err)
	b.startRelay(&url.URL{Scheme: link.Scheme, Host: link.Host})
	b.startBrowser()
	// The page drops the token by loading itself again, so this does not wait for a load.
	eval[any](b, "location.href = %q; null", b.relay.URL+link.RequestURI()+place)
	b.sees("header", "Live")
	return b
}

func (b *tab) startRelay(to *url.URL) {
	proxy := httputil.NewSingleHostReverseProxy(to)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.ModifyResponse = func(response *http.Response) error {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(response.Body, b), response.Body}
		return nil
	}
	b.relay = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.cut.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	b.t.Cleanup(b.relay.Close)
}

func (b *tab) startBrowser() {
	program, err := exec.LookPath("chromium")
	hktest.Check(b.t, err)
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(program), chromedp.WindowSize(1280, 800), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, flag := range []string{"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync", "no-proxy-server"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	options = append(options, chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), append(options, chromedp.WSURLReadTimeout(hktest.Deadline))...)
	b.t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			b.t.Errorf("the page threw %+v", thrown.ExceptionDetails.Exception)
		}
	}))
	b.t.Cleanup(closeTab)
	b.ctx = ctx
	hktest.Check(b.t, chromedp.Do(ctx))
}

func try[T any](b *tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, hktest.Deadline)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func do[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := try(b, action)
	hktest.Check(b.t, err)
	return result
}

func eval[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	return do(b, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
}

// sees waits until the visible text of what selector finds holds each of parts.
func (b *tab) sees(selector string, parts ...string) {
	b.t.Helper()
	hktest.Await(b.t, selector, func() error {
		text, err := try(b, chromedp.Evaluate[string](fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText).join('\\n')", selector)))
		return errors.Join(err, hktest.Contains(text, parts...))
	})
}

// finds waits until an expression has the value want.
func (b *tab) finds(expression, want string) {
	b.t.Helper()
	hktest.Await(b.t, expression+" to be "+want, func() error {
		if got, err := try(b, chromedp.Evaluate[string]("String("+expression+")")); err != nil || got != want {
			return errors.Join(err, fmt.Errorf("%q", got))
		}
		return nil
	})
}

// lists waits until selector finds just these texts, with commas between them.
func (b *tab) lists(selector, want string) {
	b.t.Helper()
	b.finds(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent)", selector), want)
}

func (b *tab) click(selector string) {
	b.t.Helper()
	do(b, chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) press(keys string) {
	b.t.Helper()
	do(b, chromedp.KeyEvent(keys))
}

// pressSlash sends one event, as a keyboard does. press would type the character even if the page had taken the key.
func (b *tab) pressSlash() {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	hktest.Check(b.t, err)
}
