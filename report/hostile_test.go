package report_test

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"html"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/results"
)

const script = "<script>alert(1)</script>"

var hostileNames = []string{script, "=1+1", "a|b", "../x", "```", "[a](b) *c* &lt;", `"]]>--><img src=x>`}

// hostile gives one name to a strategy, to the scenarios that break it, to the key and to a worker.
func hostile(r *results.Results, name string) *results.Results {
	for _, from := range []string{"token-lua", "sku-1", "s2.w1"} {
		r = renamed(r, from, name)
	}
	scenario := "long-pause"
	if r.Command == "replay" {
		scenario = "tutorial"
	}
	return requiring(renamed(r, scenario, name), checker.Stock)
}

func TestHostileNamesStayTextInFiles(t *testing.T) {
	t.Parallel()
	safeName := regexp.MustCompile(`^out/(\.lockbench-files|(charts/(timelines/)?)?[a-z0-9_-]+(\.\d)?\.(svg|csv|html))$`)
	for _, name := range hostileNames {
		for _, sample := range []func() *results.Results{aRun, aReplay, aGrid, aBench}[:testenv.Size(4, 4, 1)] {
			parent := t.TempDir()
			save(t, filepath.Join(parent, "out"), hostile(sample(), name), onlySVG)
			for path, text := range filesIn(t, parent) {
				if !safeName.MatchString(path) {
					t.Errorf("%q led to the file %s", name, path)
				}
				switch filepath.Ext(path) {
				case ".svg":
					checkSVG(t, path, text)
				case ".csv":
					checkCSV(t, path, text)
				case ".html":
					if strings.Contains(text, script) || strings.Contains(text, "<img") {
						t.Errorf("%s holds %q as markup", path, name)
					}
				}
			}
		}
		if words := draw(t, chart.Overview(hostile(aRun(), name))[0], chart.Slide).words(); !slices.Contains(words, name) {
			t.Errorf("the matrix does not show %q: it has %q", name, words)
		}
	}
}

func checkSVG(t *testing.T, path, text string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(text)); ; {
		token, err := decoder.Token()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				t.Errorf("%s: %v", path, err)
			}
			return
		}
		if start, ok := token.(xml.StartElement); ok && !slices.Contains([]string{"svg", "title", "g", "path", "text"}, start.Name.Local) {
			t.Errorf("%s has a %s element", path, start.Name.Local)
		}
	}
}

func checkCSV(t *testing.T, path, text string) {
	t.Helper()
	for _, field := range slices.Concat(must(csv.NewReader(strings.NewReader(text)).ReadAll())...) {
		if strings.HasPrefix(field, "=") {
			t.Errorf("%s has the formula %s", path, field)
		}
	}
}

func TestHostileNamesStayTextInFormats(t *testing.T) {
	t.Parallel()
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	tags := regexp.MustCompile(`</?([a-z0-9]+)`)
	ours := strings.Fields("h2 h3 p strong pre code table thead tbody tr th td ul li details summary")
	for _, name := range hostileNames[:testenv.Size(len(hostileNames), len(hostileNames), 4)] {
		for kind, sample := range everyKind {
			r := hostile(sample(), name)
			checkCSV(t, kind, printed(t, "csv", r))
			if j := readJUnit(t, r); !strings.Contains(j.Cases[slices.IndexFunc(r.Cells, func(c results.Cell) bool { return c.Strategy == name })].Class, name) {
				t.Errorf("%s: JUnit lost the name %q", kind, name)
			}
			var rendered strings.Builder
			if err := markdown.Convert([]byte(printed(t, "markdown", r)), &rendered); err != nil {
				t.Fatal(err)
			}
			for _, tag := range tags.FindAllStringSubmatch(rendered.String(), -1) {
				if !slices.Contains(ours, tag[1]) {
					t.Errorf("%s: %q put a %s element into the Markdown", kind, name, tag[1])
				}
			}
			if kind != "replay" && !strings.Contains(html.UnescapeString(rendered.String()), "<td>"+name+"</td>") {
				t.Errorf("%s: %q is not one cell of the Markdown's table", kind, name)
			}
		}
	}
}
