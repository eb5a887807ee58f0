package report_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lockbench/lockbench/report"
	"github.com/lockbench/lockbench/results"
)

// browser is a tab that fails its test on any console message, alert or request.
type browser struct {
	*testing.T
	ctx context.Context
}

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const reason = "neither chromium nor google-chrome is on PATH"
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
	return ""
}

func newBrowser(t *testing.T) *browser {
	const patience = 3 * time.Minute // only so that a hang ends
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)), chromedp.StartTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Porcupine's frame then shares the tab's process, and so its console.
		chromedp.Flag("disable-features", "IsolateSandboxedIframes"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // Chromium will not start as root with one.
	ctx, cancelTimeout := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
	ctx, cancelBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, cancelTab := chromedp.NewContext(ctx)
	var (
		mu       sync.Mutex
		problems []string
	)
	t.Cleanup(func() {
		cancelTab()
		cancelBrowser()
		cancelTimeout()
		mu.Lock()
		defer mu.Unlock()
		for _, problem := range problems {
			t.Error(problem)
		}
	})
	err := chromedp.Listen(ctx, func(event any) {
		if problem := problemIn(event); problem != "" {
			mu.Lock()
			defer mu.Unlock()
			problems = append(problems, problem)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return &browser{t, ctx}
}

func problemIn(event any) string {
	switch e := event.(type) {
	case *runtime.EventConsoleAPICalled:
		return fmt.Sprintf("the page called console.%s", e.Type)
	case *runtime.EventExceptionThrown:
		return "the page threw " + e.ExceptionDetails.Exception.Description
	case *log.EventEntryAdded:
		return "the browser logged: " + e.Entry.Text
	case *page.EventJavascriptDialogOpening:
		return "the page opened an alert"
	case *network.EventRequestWillBeSent:
		itself := strings.HasPrefix(e.Request.URL, "file:") && e.Type == network.ResourceTypeDocument
		if !itself && !strings.HasPrefix(e.Request.URL, "data:") {
			return "the page asked for " + e.Request.URL
		}
	}
	return ""
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// eval returns the value of a JavaScript expression, as text.
func (b *browser) eval(expression string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return text
}

func (b *browser) expect(expression, want string) {
	b.Helper()
	if got := b.eval(expression); got != want {
		b.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func (b *browser) open(r *results.Results) {
	b.Helper()
	folder := b.TempDir()
	save(b.T, folder, r, onlySVG)
	_, name := report.Names(r.Command)
	b.do(chromedp.Navigate("file:///" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(folder, name)), "/")))
}

// inFrame adds a script to porcupine's page, which is sandboxed, and returns the value of its expression.
func (b *browser) inFrame(expression string) string {
	b.Helper()
	b.eval(fmt.Sprintf(`(window.answer = null, onmessage = (e) => (window.answer = e.data),
		document.querySelector("dialog[open] iframe").srcdoc += "<script>parent.postMessage('=' + (" + %q + "), '*')</scr" + "ipt>")`, expression))
	answer, err := chromedp.Run(b.ctx, chromedp.Poll[string]("window.answer", chromedp.WithPollingTimeout(0), chromedp.WithPollingInterval(20*time.Millisecond)))
	if err != nil {
		b.Fatal(err)
	}
	return answer[1:]
}

const (
	// brokenCell is token-lua under long-pause in aRun.
	brokenCell = chromedp.CSS(".matrix tbody tr:nth-child(3) td:nth-of-type(3) button")
	openDialog = `document.querySelector("dialog[open]")`
)

func TestPageInABrowser(t *testing.T) {
	b := newBrowser(t)
	b.do(chromedp.EmulateViewport(1280, 800))

	t.Log("A click on a broken cell shows its story.")
	b.open(aRun())
	wantAll(t, b.eval("document.body.innerText"), "Only fenced and atomic kept the stock right", "round trips per sale (calm)", "held in 2 runs")
	b.expect(openDialog, "null")
	b.do(chromedp.Click(brokenCell), chromedp.WaitVisible(chromedp.CSS("dialog[open] .timeline svg")))
	wantAll(t, b.eval(openDialog+".innerText"),
		"token-lua under long-pause", "froze for 15 s", "stock is broken", "lockbench replay --strategy token-lua --scenario long-pause --seed 1")
	wantAll(t, b.eval(openDialog+`.querySelector(".timeline").textContent`), "expired", "simulated time")
	wantAll(t, b.inFrame(`document.getElementById("canvas").textContent`), "sells, leaving 4")

	t.Log("The keyboard closes it, moves to watchdog's cell and opens that.")
	b.do(chromedp.Focus(chromedp.CSS("dialog[open] form button")), chromedp.KeyEvent(kb.Escape))
	b.expect(openDialog, "null")
	b.do(chromedp.KeyEvent(kb.ArrowDown), chromedp.KeyEvent(kb.Enter))
	b.expect(openDialog+"?.ariaLabel", "watchdog under long-pause")

	t.Log("Hostile names stay text, in porcupine's tooltips too.")
	b.open(hostile(renamed(aRun(), ".w1", "<img src=x>"), script))
	b.do(chromedp.Click(brokenCell))
	wantAll(t, b.eval(openDialog+".innerText"), script+" under "+script, "on "+script)
	b.eval(openDialog + `.querySelectorAll(".window").forEach((w, i, all) => i < all.length - 1 ? w.remove() : (w.open = true))`)
	b.do(chromedp.WaitReady(chromedp.CSS("dialog[open] iframe")))
	tooltips := b.inFrame(`[...document.querySelectorAll(".target-rect")].map((rect) => {
		for (const type of ["mouseover", "mousemove"]) rect.dispatchEvent(new MouseEvent(type));
		return document.querySelector(".tooltip").textContent + " images: " + document.images.length;
	}).join()`)
	if !strings.Contains(tooltips, "held by s") || !strings.Contains(tooltips, "<img src=x>") || strings.Contains(tooltips, "images: 1") {
		t.Errorf("porcupine's tooltips say %q", tooltips)
	}
	b.expect("document.images.length", "0")

	t.Log("A story that stands in the page has porcupine's view from the start.")
	b.open(aReplay())
	b.expect(`document.querySelectorAll(".window[open] iframe").length`, "3")

	t.Log("No kind of page is wider than a phone.")
	b.do(chromedp.EmulateViewport(375, 700))
	for _, sample := range everyKind {
		b.open(sample())
		b.expect("document.documentElement.scrollWidth <= innerWidth", "true")
	}
}
