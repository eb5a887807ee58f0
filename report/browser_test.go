package report_test

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	reportpage "github.com/lockbench/lockbench/report/page"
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
	const patience = 5 * time.Minute // only so that a hang ends
	// These leave out chromedp's usual flags, some of which change how a page is drawn.
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findChromium(t)), chromedp.StartTimeout(patience), chromedp.Headless, chromedp.NoFirstRun,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-dev-shm-usage", true),   // A container's is too small.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium will not start as root with one.
	}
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
		if !itself && !strings.HasPrefix(e.Request.URL, "data:") && !strings.HasPrefix(e.Request.URL, "blob:") {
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

// await returns once a JavaScript expression is true.
func (b *browser) await(expression string) {
	b.Helper()
	for b.eval("Boolean("+expression+")") != "true" {
		time.Sleep(20 * time.Millisecond)
	}
}

// open shows the page of results, at an address that ends in fragment.
func (b *browser) open(r *results.Results, fragment string) {
	b.Helper()
	var html bytes.Buffer
	if err := reportpage.Write(&html, r); err != nil {
		b.Fatal(err)
	}
	path := filepath.Join(b.TempDir(), "index.html")
	if err := os.WriteFile(path, html.Bytes(), 0o666); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.Navigate("file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") + fragment))
	// A sandboxed frame is a process of its own, so the test talks to it as the page does.
	b.eval(`porcupine.Tail += "<script>onmessage = (e) => document.head.append(Object.assign(document.createElement('script'), {text: e.data}))</scr" + "ipt>",
		addEventListener("message", (e) => (window.answer = e.data.answer ?? window.answer))`)
}

// inFrame scrolls down to porcupine's view in the open cell, and returns the value of an expression there.
func (b *browser) inFrame(expression string) string {
	b.Helper()
	b.await(openFrame)
	b.await("(" + openFrame + ".scrollIntoView(), " + openFrame + ".style.height)")
	b.eval(fmt.Sprintf(`window.answer = null, %s.contentWindow.postMessage(%q, "*")`, openFrame, `parent.postMessage({answer: String(`+expression+`)}, "*")`))
	b.await("window.answer !== null")
	return b.eval("window.answer")
}

const (
	openDialogs = `[...document.querySelectorAll("dialog[open]")].map((each) => each.ariaLabel)`
	openDialog  = `document.querySelector("dialog[open]")`
	openFrame   = `document.querySelector("dialog[open] iframe")`
	// brokenCell is token-lua under long-pause in aRun.
	brokenCell = chromedp.CSS(".matrix tbody tr:nth-child(3) td:nth-of-type(3) button")
)

// TestPageInABrowser shares one browser between its parts, since that takes seconds to start.
func TestPageInABrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.do(chromedp.EmulateViewport(1280, 800))
	b.open(aRun(), "")
	b.readsACell()
	b.savesAndCopies()
	b.goesBackAndFollowsLinks()
	b.usesTheKeyboard()
	b.keepsHostileNamesAsText()
	b.fitsAPhoneAndPaper()
}

func (b *browser) readsACell() {
	wantAll(b.T, b.eval("document.body.innerText"), "Only fenced and atomic kept the stock right", "use atomic", "held in 2 runs", ". Not for production")
	b.expect(openDialogs, "")
	// Whether porcupine's frame has a layout before its script runs is a race. This makes it lose.
	b.eval(`window.hiding = document.head.appendChild(Object.assign(document.createElement("style"), {textContent: "iframe { display: none }"})),
		document.addEventListener("load", (e) => e.target.tagName === "IFRAME" && hiding.remove(), true)`)
	b.do(chromedp.Click(brokenCell), chromedp.WaitVisible(chromedp.CSS("dialog[open] .timeline svg")))
	wantAll(b.T, b.eval(openDialog+".innerText"),
		"token-lua under long-pause", "froze for 15 s", "stock is broken", "lockbench replay --strategy token-lua --scenario long-pause --seed 1")
	wantAll(b.T, b.eval(openDialog+`.querySelector(".timeline").textContent`), "expired", "simulated time")
	wantAll(b.T, b.inFrame(`document.getElementById("canvas").textContent`), "sells, leaving 4")
	// Porcupine makes each box as wide as it has measured the text to be.
	const overflowing = `[...document.querySelectorAll(".history-text")].filter((text) =>
		text.getBBox().width > text.parentNode.querySelector(".history-rect").getBBox().width).map((text) => text.textContent)`
	if texts := b.inFrame(overflowing); texts != "" {
		b.Errorf("in porcupine's view, these are wider than their boxes: %s", texts)
	}
	// A font that is far wider than the one for which the chart was laid out still stays inside it.
	b.expect(`[...document.querySelectorAll("dialog[open] svg text")].filter((text) => {
		text.style.fontFamily = "monospace";
		return text.getBoundingClientRect().right > text.ownerSVGElement.getBoundingClientRect().right;
	}).length`, "0")
}

func (b *browser) savesAndCopies() {
	folder := b.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	if err != nil {
		b.Fatal(err)
	}
	saved := func(format string) []byte {
		b.do(chromedp.Click(chromedp.CSS("dialog[open] [data-saves=" + format + "]")))
		for b.ctx.Err() == nil {
			// The file gets its name when it is complete.
			if file, _ := os.ReadFile(filepath.Join(folder, "token-lua_long-pause."+format)); len(file) > 0 {
				return file
			}
			time.Sleep(20 * time.Millisecond)
		}
		return nil
	}
	svg := string(saved("svg"))
	checkSVG(b.T, "the saved chart", svg)
	wantAll(b.T, svg, `xmlns="http://www.w3.org/2000/svg"`, "expired")
	if size, err := png.DecodeConfig(bytes.NewReader(saved("png"))); err != nil || size.Width != 1920 || size.Height != 1080 {
		b.Errorf("the saved PNG has %dx%d pixels (error: %v)", size.Width, size.Height, err)
	}

	b.eval(`window.labels = [], new MutationObserver((changes) => labels.push(changes[0].target.textContent))
		.observe(document.querySelector("dialog[open] [data-copies]"), {childList: true})`)
	b.do(chromedp.Click(chromedp.CSS("dialog[open] [data-copies]")))
	b.await("labels.length === 2")
	b.expect("labels", "Copied,Copy")
}

func (b *browser) goesBackAndFollowsLinks() {
	b.expect("location.hash", "#token-lua/long-pause")
	b.eval("history.back()")
	b.await("!" + openDialog)
	b.expect("location.protocol + location.hash", "file:")

	// The link of a cell finds it among other cells too, and a second link replaces the first.
	fewer := aRun()
	fewer.Cells = slices.DeleteFunc(fewer.Cells, func(c results.Cell) bool { return c.Scenario == "calm" })
	b.open(fewer, "#token-lua/long-pause")
	b.expect(openDialogs, "token-lua under long-pause")
	b.eval(`location.hash = "setnx/crash"`)
	b.await(`document.getElementById("setnx/crash").open`)
	b.expect(openDialogs, "setnx under crash")
	b.do(chromedp.Click(chromedp.CSS("dialog[open] form button")))
	b.await(`location.hash === ""`)
	b.expect(openDialogs, "")
}

func (b *browser) usesTheKeyboard() {
	const stops = `[...document.querySelectorAll(".verdicts, .verdicts *")].filter((each) => each.tabIndex >= 0).map((each) => each.ariaLabel)`
	b.expect(stops+".length", "1")
	b.do(chromedp.Focus(chromedp.CSS(`[data-opens="token-lua/long-pause"]`)), chromedp.KeyEvent(kb.ArrowDown))
	b.expect(stops, "watchdog under long-pause: oversold in 2 of 2 runs, 1 sold twice")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.expect(openDialogs, "watchdog under long-pause")

	// Escape closes the cell even from inside porcupine's frame.
	for b.inFrame("document.hasFocus()") != "true" {
		b.do(chromedp.Click(chromedp.CSS("dialog[open] iframe")))
	}
	b.do(chromedp.KeyEvent(kb.Escape))
	b.await(`location.hash === ""`)
	b.expect(openDialogs, "")
	b.expect("document.activeElement.dataset.opens", "watchdog/long-pause")
}

func (b *browser) keepsHostileNamesAsText() {
	b.open(hostile(renamed(aRun(), ".w1", "<img src=x>"), script), "")
	b.do(chromedp.Click(brokenCell))
	wantAll(b.T, b.eval(openDialog+".innerText"), script+" under "+script, "on "+script)
	b.eval(openDialog + `.querySelectorAll(".window").forEach((w, i, all) => i < all.length - 1 ? w.remove() : (w.open = true))`)
	tooltips := b.inFrame(`[...document.querySelectorAll(".target-rect")].map((rect) => {
		for (const type of ["mouseover", "mousemove"]) rect.dispatchEvent(new MouseEvent(type));
		return document.querySelector(".tooltip").textContent + " images: " + document.images.length;
	}).join()`)
	if !strings.Contains(tooltips, "held by s") || !strings.Contains(tooltips, "<img src=x>") || strings.Contains(tooltips, "images: 1") {
		b.Errorf("porcupine's tooltips say %q", tooltips)
	}
	b.expect("document.images.length", "0")
}

func (b *browser) fitsAPhoneAndPaper() {
	const fits = "document.documentElement.scrollWidth <= innerWidth"
	b.do(chromedp.EmulateViewport(375, 600))
	for kind, sample := range everyKind {
		b.open(sample(), "")
		b.expect(fits, "true")
		b.expect(`document.querySelectorAll("figure:not(:has([data-saves=svg]):has([data-saves=png]))").length`, "0")
		if kind == "replay" {
			b.expect(`document.querySelectorAll(".window[open] iframe").length`, "3")
		}
	}

	wide := aRun()
	cell := *wide.Cell("token-lua", "long-pause")
	wide.Cells, cell.Story = nil, nil
	for i := range 12 * 24 {
		cell.Strategy, cell.Scenario = fmt.Sprint("java-redisson-fenced-", i/24), fmt.Sprint("lost-release-reply-", i%24)
		wide.Cells = append(wide.Cells, cell)
	}
	b.open(wide, "")
	// With the last cell in view, its strategy and its scenario are what is seen at the edges of the table.
	b.expect(`(() => {
		const box = document.querySelector(".verdicts"), last = box.querySelector("tr:last-child td:last-child");
		box.scrollIntoView();
		box.scrollTo(1e6, 1e6);
		const edges = box.getBoundingClientRect(), cell = last.getBoundingClientRect();
		return [[edges.left + 5, cell.top + 9], [cell.left + 9, edges.top + 5]].map(([x, y]) => document.elementFromPoint(x, y).textContent);
	})()`, "java-redisson-fenced-11,lost-release-reply-11")

	const a4 = 718 // the pixels between margins of 1 cm
	b.do(chromedp.EmulateViewport(a4, 1000))
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		b.Fatal(err)
	}
	b.expect(fits, "true")
	b.expect(`[...document.querySelectorAll(".matrix button, .scroll")].filter((each) => each.scrollWidth > each.clientWidth).length`, "0")
	b.open(aBench(), "")
	b.expect(fits, "true")
}
