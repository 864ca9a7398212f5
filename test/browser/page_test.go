//go:build browser

package browser

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hakube/hakube/test/hktest"
)

const focused = "document.activeElement.querySelector('.name')?.textContent ?? document.activeElement.textContent"

// shell is a step that runs a command on every minion.
func shell(id, command string, more ...string) string {
	return id + ":\n  salt.function:\n    - " + strings.Join(append(more, "tgt: '*'", "name: cmd.run", "arg: ['"+command+"']"), "\n    - ") + "\n"
}

func TestARunIsFollowedToItsEnd(t *testing.T) {
	m := hktest.StartMaster(t, "a", "b")
	gate := m.Gate("slow")
	m.Write("states/orch/ship.sls", shell("Prepare", "echo prepared")+shell("Aside", "true", "parallel: true")+shell("Slow", gate.Command())+shell("Finish", "true"))
	b := open(t, m, "#runs")
	b.sees("main", "No run yet")

	m.Must("orch", "run", "ship", "--detach")
	gate.Await(2)
	b.lists(".step.running > .row .name", "Slow")
	b.lists(".of-nodes .row:has(.span.running) .name", "a,b")
	b.lists(".step.pending .name", "Finish")
	gate.Let(1)
	b.finds("document.querySelectorAll('.of-nodes .span.running').length", "1")

	// What the reader has done outlasts the updates.
	do(b, chromedp.EmulateViewport(1280, 300))
	b.press("j" + kb.Enter)
	b.sees(".step.open", "Prepare", "prepared")
	eval[any](b, "scrollTo(0, 150); getSelection().selectAllChildren(document.querySelector('.detail dd')); null")
	gate.Open()
	b.sees("article [role=status]", "succeeded")
	b.finds(focused, "Prepare")
	b.finds("[scrollY > 0, getSelection()]", "true,prepared")
	b.lists(".step.open > button .name", "Prepare")

	b.lists(".step > button:has(.critical-mark) .name", "Prepare,Slow,Finish")
	m.Must("orch", "show", "--timeline").Exits(0, "* ✓ Prepare", "  ✓ Aside", "* ✓ Slow", "* ✓ Finish")
}

// breakRun fails a run in a step that has changed a file. The secret is in its diffs, its output and its error.
func breakRun(m *hktest.Master, secret string) {
	m.Write("pillar/top.sls", "base: {'*': [common]}")
	m.Write("pillar/common.sls", "db: {password: "+secret+"}")
	m.Write("app.conf", "port = 80\n")
	m.Write("db.conf", "none\n")
	m.Write("states/app.sls", `
$DIR/app.conf:
  file.managed:
    - contents: port = 8080
$DIR/db.conf:
  file.managed:
    - contents: uses {{ pillar.db.password }}
restart:
  cmd.run:
    - name: echo refused {{ pillar.db.password }} >&2; test -e $DIR/mended
`)
	m.Write("states/orch/ship.sls", shell("Tell", "echo told {{ pillar.db.password }}")+
		"Configure:\n  salt.state:\n    - tgt: '*'\n    - sls: app\n    - failhard: true\n"+shell("Later", "true"))
	m.Run("orch", "run", "ship").Exits(1)
}

func TestAFailedStepOpensOnItsErrorAndDiffButOnNoSecret(t *testing.T) {
	const secret = "marker-5d1c9e7a"
	m := hktest.StartMaster(t, "a")
	breakRun(m, secret)
	b := open(t, m, "#runs")
	b.sees("article", `step "Configure" failed`)
	b.sees(".step.failed .detail", "cmd.run", "restart", "refused")
	b.sees(".step.failed .diff .removed", "-port = 80")
	b.sees(".step.failed .diff .added", "+port = 8080")
	b.click(".step.failed > button")
	b.lists(".detail", "")
	b.click(".step.failed > button")
	b.sees(".step.failed .error", "failed")
	b.click(".step.succeeded > button")
	b.sees(".step.succeeded .detail", "told")

	m.Write("mended", "")
	m.Must("orch", "resume")
	b.lists(".step.succeeded > button .name", "Tell,Configure,Later")

	b.press("1")
	b.sees("main", "1 of 1 minion connected")
	b.pressSlash()
	b.sees(".grains", "kernelrelease")
	b.press("I@db:password:marker*")
	b.sees("#found", "cannot test the pillar")
	if !strings.Contains(m.Read("db.conf"), secret) || !strings.Contains(b.responses(), "+port = 8080") {
		t.Fatal("the secret was not used, or the responses were not recorded")
	}
	if strings.Contains(b.responses(), secret) {
		t.Errorf("the secret reached the browser:\n%s", b.responses())
	}
}

func TestAReadOnlyOperatorHasThePageUntilRevoked(t *testing.T) {
	m := hktest.StartMaster(t, "a")
	breakRun(m, "unimportant")
	m.Write("viewer.pem", m.Must("operator", "add", "viewer", "--read-only", "--address", m.Address).Stdout)
	hktest.Check(t, os.Chmod(m.Path("viewer.pem"), 0o600))
	b := open(t, m, "", "--credential", m.Path("viewer.pem"))
	b.sees("main", "1 of 1 minion connected")
	b.press("3")
	b.sees(".grains", "kernelrelease")
	b.press("2")
	b.sees(".step.failed", "Configure", "withheld")
	b.lists(".of-nodes .name", "a")
	if strings.Contains(b.responses(), "8080") {
		t.Error("a read-only operator was sent a diff")
	}
	m.Must("operator", "revoke", "viewer")
	b.sees("[role=alert]", "The master refuses", "revoked")
}

func TestThePageSaysWhatItHasLostAndRecovers(t *testing.T) {
	m := hktest.StartMaster(t, "a")
	gate := m.Gate("slow")
	m.Write("states/orch/ship.sls", shell("Slow", gate.Command()))
	m.Must("orch", "run", "ship", "--detach")
	gate.Await(1)
	b := open(t, m, "#runs")
	b.lists(".step.running .name", "Slow")

	m.Kill()
	b.sees("[role=alert]", "Lost the master", "What you see is from")
	b.lists(".step.running .name", "Slow")
	m.Serve()
	b.lists("[role=alert]", "")
	gate.Open()
	b.sees("article [role=status]", "succeeded")

	b.cut.Store(true)
	b.relay.CloseClientConnections()
	b.sees("[role=alert]", "Lost the page's server")
	m.Must("orch", "run", "ship")
	b.cut.Store(false)
	b.sees("article .summary", "Run 2")
	b.lists("[role=alert]", "")

	b.ui.Stop()
	b.sees("[role=alert]", "Lost the page's server")
	m.Start("ui", "--listen", b.address)
	b.sees("[role=alert]", "This session has ended")
}

func TestHTMLShowsAsText(t *testing.T) {
	const html = `<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>bold</b>`
	m := hktest.StartMaster(t)
	m.NewMinion("a", "grains: {note: '"+html+"', '<i>key</i>': \"left\\u202eright\"}").Serve("--token", m.Token()).Connected()
	m.Write("output", html)
	m.Write("states/orch/ship.sls", shell("<u>Print</u>", "cat $DIR/output; exit 1"))
	m.Run("orch", "run", "ship").Exits(1)
	const made = "[document.querySelectorAll('main :is(img, script, b, i, u)').length, window.ran]"

	b := open(t, m, "#runs")
	b.sees(".step.failed", "<u>Print</u>", html)
	b.finds(made, "0,")
	b.press("3")
	b.sees(".grains", html, "<i>key</i>", `left\u202eright`)
	b.finds(made, "0,")
	b.finds("(() => { try { document.body.innerHTML = '<b>' } catch (refusal) { return refusal.name } })()", "TypeError")
}

func TestTheKeyboardAloneWillDo(t *testing.T) {
	m := hktest.StartMaster(t, "db1", "web1", "web2")
	b := open(t, m, "")
	b.sees("main", "All is well", "3 of 3 minions connected")
	b.press(kb.Tab + kb.Tab + kb.Enter)
	b.sees("main", "No run yet")
	b.finds(focused, "Runs")

	b.pressSlash()
	b.press("web1 or web2")
	b.lists(".opener", "web1,web2")
	b.press(" or G@")
	b.sees("#found", "nothing follows G@")
	b.press("id:db*")
	b.sees("#found", "3 of 3 minions")
	b.press(kb.ArrowDown + "jjk" + kb.Enter)
	b.finds(focused, "web1")
	b.sees(".grains", "web1", "kernelrelease")

	m.Enrol("db2")
	b.lists(".opener", "db1,db2,web1,web2")
	b.finds(focused, "web1")
	b.press(kb.Enter)
	b.lists(".grains", "")
	b.press("1")
	b.sees("main", "4 of 4 minions connected")
}

func TestManyMinionsComeAPageAtATime(t *testing.T) {
	var ids []string
	for i := range 52 {
		ids = append(ids, fmt.Sprintf("w%02d", i))
	}
	b := open(t, hktest.StartMaster(t, ids...), "#minions")
	b.sees(".found", "52 minions", "1 to 50")
	b.click(".found a:last-of-type")
	b.lists(".opener", "w50,w51")
	b.lists(".found a[aria-disabled]", "Next")
	b.click(".found a:first-of-type")
	b.lists(".opener", strings.Join(ids[:50], ","))
}

func TestThePageFitsAPhoneAndFollowsTheDarkSetting(t *testing.T) {
	m := hktest.StartMaster(t, "a-"+strings.Repeat("long", 12))
	breakRun(m, "unimportant")
	b := open(t, m, "")
	do(b, chromedp.EmulateViewport(360, 700))
	for key, shown := range map[string]string{"1": "All is well", "2": "+port = 8080", "3": "kernelrelease"} {
		b.press(key)
		b.sees("main", shown)
		b.finds("document.documentElement.scrollWidth <= 360", "true")
	}
	for scheme, bright := range map[string]string{"light": "true", "dark": "false"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		hktest.Check(t, err)
		b.finds(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] > 128`, bright)
	}
}
