package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"image/png"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/report/chart"
	"github.com/lockbench/lockbench/report/internal/sheet"
	"github.com/lockbench/lockbench/results"
	"github.com/lockbench/lockbench/strategies"
)

// picture is what the tests read back from an SVG.
type picture struct {
	ViewBox string `xml:"viewBox,attr"`
	Texts   []struct {
		X      float64 `xml:"x,attr"`
		Y      float64 `xml:"y,attr"`
		Length float64 `xml:"textLength,attr"`
		Size   float64 `xml:"font-size,attr"`
		Weight string  `xml:"font-weight,attr"`
		Text   string  `xml:",chardata"`
	} `xml:"g>text"`
}

func draw(t *testing.T, c *chart.Chart, size chart.Size) picture {
	t.Helper()
	var svg bytes.Buffer
	var p picture
	if err := c.Write(&svg, chart.SVG, size); err != nil {
		t.Fatal(err)
	} else if err := xml.Unmarshal(svg.Bytes(), &p); err != nil {
		t.Fatalf("%s is not XML: %v", c.Name, err)
	}
	return p
}

func (p picture) words() []string {
	var all []string
	for _, text := range p.Texts {
		all = append(all, text.Text)
	}
	return all
}

// flaws lists the labels that leave the picture, touch another, or are too small to read.
func (p picture) flaws() (flaws []string) {
	var width, height float64
	_, _ = fmt.Sscanf(p.ViewBox, "0 0 %g %g", &width, &height)
	boxes := make([]sheet.Box, len(p.Texts))
	for i, text := range p.Texts {
		font := sheet.Font{Size: text.Size, Bold: text.Weight == "bold"}
		b := sheet.Box{Left: text.X, Right: text.X + font.Width(text.Text), Top: text.Y - 0.72*font.Size, Bottom: text.Y + 0.2*font.Size}
		if boxes[i] = b; b.Left < 0 || b.Top < 0 || b.Right > width || b.Bottom > height {
			flaws = append(flaws, fmt.Sprintf("%q leaves the picture", text.Text))
		}
		if math.Abs(text.Length-b.Width()) > 0.1+b.Width()/1000 {
			flaws = append(flaws, fmt.Sprintf("%q is not held to its width in another font", text.Text))
		}
		if font.Size < min(width, height)/80 {
			flaws = append(flaws, fmt.Sprintf("%q is only %.1f high", text.Text, font.Size))
		}
		for j, other := range boxes[:i] {
			if b.Left < other.Right && other.Left < b.Right && b.Top < other.Bottom && other.Top < b.Bottom {
				flaws = append(flaws, fmt.Sprintf("%q touches %q", text.Text, p.Texts[j].Text))
			}
		}
	}
	return flaws
}

// allCharts is the overview, and the timelines of the first few stories.
func allCharts(r *results.Results) []*chart.Chart {
	charts, timelines := chart.Overview(r), 0
	for i := range r.Cells {
		if c := chart.Timeline(&r.Cells[i]); c != nil && timelines < 6 {
			charts, timelines = append(charts, c), timelines+1
		}
	}
	return charts
}

func TestLabelsNeitherTouchNorLeaveTheChart(t *testing.T) {
	t.Parallel()
	catalogue := strategies.Builtin().Names()
	crowds := map[string][]string{"one": catalogue[:1], "six": catalogue[:6], "all": catalogue, "long": longNames(6), "two pages": longNames(30)}
	for kind, sample := range everyKind {
		for crowd, names := range crowds {
			r := withStrategies(sample(), names...)
			sizes := []string{"1920x1080", "1024x768"}
			if crowd == "long" {
				r = renamed(renamed(r, "long-pause", longNames(1)[0]), "s2.w1", strings.Repeat("worker-", 9))
			}
			if len(names) <= 6 {
				sizes = append(sizes, "16x10cm", "1000x1400")
			}
			for _, c := range allCharts(r) {
				for _, size := range sizes[:testenv.Size(len(sizes), len(sizes), 1)] {
					if flaws := draw(t, c, must(chart.ParseSize(size))).flaws(); flaws != nil {
						t.Errorf("%s with %s strategies: %s at %s: %s", kind, crowd, c.Name, size, strings.Join(flaws[:min(3, len(flaws))], "; "))
					}
				}
			}
		}
	}
}

func TestEveryStrategyOfTheCatalogueIsNamedInFull(t *testing.T) {
	catalogue := strategies.Builtin().Names()
	for kind, sample := range everyKind {
		named := map[string][]string{}
		for _, c := range chart.Overview(withStrategies(sample(), catalogue...)) {
			name, _, _ := strings.Cut(c.Name, ".")
			named[name] = append(named[name], draw(t, c, chart.Slide).words()...)
		}
		for name, words := range named {
			for _, strategy := range catalogue {
				if !slices.Contains(words, strategy) {
					t.Errorf("%s: %s does not name %s", kind, name, strategy)
				}
			}
		}
	}
}

// The findings follow from the scenarios. A pause of 15 s beats any shorter TTL,
// only fenced and atomic survive it, and aBench's figures are made up.
func TestTitlesStateTheFinding(t *testing.T) {
	want := map[string]string{
		"matrix":                         `^Only fenced and atomic kept the stock right and kept selling across 4 scenarios$`,
		"timeline_tutorial":              `^Only watchdog and fenced kept the stock right and kept selling under tutorial$`,
		"trade-off_ttl_long-pause":       `^Under long-pause, token-lua kept the stock only at ttl 20s to 30s; at 20s, a crash stalls sales for 2[01](\.\d)? s$`,
		"heat-map_ttl_pause_worst-pause": `^Only fenced kept the stock at every ttl and pause tried under worst-pause$`,
		"turned-away_wait_overload":      `^token-lua turned away \d\d% of buyers at wait 0, and 0% at forever$`,
		"round-trips":                    `^A sale took \d\.\d round trips to Redis with atomic, and `,
		"throughput":                     `^With 16 workers, atomic sold 27,000 items a second and kept the stock right; fenced sold 333$`,
		"latency":                        `^With 16 workers, the p99 wait was 2.96 ms with atomic, and >200 ms with fenced$`,
		"safety-speed":                   `^The fastest of the safest here is atomic, at 27,000 sales a second$`,
	}
	drawn := map[string]bool{}
	for kind, sample := range everyKind {
		for _, c := range chart.Overview(sample()) {
			if drawn[c.Name] = true; want[c.Name] == "" || !regexp.MustCompile(want[c.Name]).MatchString(c.Title) {
				t.Errorf("%s: %s has the title %q, want %s", kind, c.Name, c.Title, want[c.Name])
			}
			if kind != "bench" && !strings.Contains(strings.Join(draw(t, c, chart.Slide).words(), " "), "simulated") {
				t.Errorf("%s does not say that its time is simulated", c.Name)
			}
		}
	}
	if len(drawn) != len(want) {
		t.Errorf("drew %v, want %d kinds of chart", drawn, len(want))
	}
}

func TestAnUnknownVerdictIsNoPartOfTheAnswer(t *testing.T) {
	title := chart.Overview(withUnknown(aRun(), "fenced", "crash"))[0].Title
	if want := "atomic kept the stock right and kept selling across 4 scenarios; 1 had no verdict"; title != want {
		t.Errorf("the title is %q, want %q", title, want)
	}
}

func TestTimelineIsToScale(t *testing.T) {
	// token-lua's key expires at 10 s, and the slow holder writes at 15 s.
	p := draw(t, chart.Timeline(aReplay().Cell("token-lua", "tutorial")), chart.Slide)
	font := sheet.Font{Size: 14}
	centre, right := map[string]float64{}, map[string]float64{}
	for _, text := range slices.Backward(p.Texts) {
		centre[text.Text] = text.X + font.Width(text.Text)/2
		right[text.Text] = text.X + sheet.Font{Size: 16, Bold: text.Text == "expired"}.Width(text.Text)
	}
	second := (centre["10"] - centre["0"]) / 10
	for label, want := range map[string]float64{"expired": 10, "wrote 4": 15} {
		if at := (right[label] - centre["0"]) / second; !(want-0.3 < at && at <= want+0.05) {
			t.Errorf("%q ends at %.2f s on the axis, want just before %v s", label, at, want)
		}
	}
	for _, label := range []string{"two inside", "stock wrong", "read 5, worked for 15 s", "simulated time (s)", "A", "B", "C"} {
		if !slices.Contains(p.words(), label) {
			t.Errorf("the timeline lacks %q: it has %q", label, p.words())
		}
	}
}

func TestOnlyThoseInsideAreMarkedAsInside(t *testing.T) {
	// In the tutorial, A and B hold token-lua's lock together while C waits.
	var svg bytes.Buffer
	c := chart.Timeline(aReplay().Cell("token-lua", "tutorial"))
	if err := c.Write(&svg, chart.SVG, chart.Slide); err != nil {
		t.Fatal(err)
	}
	marked := map[string]bool{}
	for _, box := range regexp.MustCompile(`d="M[\d.]+,([\d.]+)L[\d.]+,[\d.]+L[\d.]+,([\d.]+)[^"]*" fill="#fbcdb0`).FindAllStringSubmatch(svg.String(), -1) {
		top, bottom := must(strconv.ParseFloat(box[1], 64)), must(strconv.ParseFloat(box[2], 64))
		for _, text := range draw(t, c, chart.Slide).Texts {
			if strings.Contains("ABC", text.Text) && top < text.Y && text.Y < bottom {
				marked[text.Text] = true
			}
		}
	}
	if diff := cmp.Diff(map[string]bool{"A": true, "B": true}, marked); diff != "" {
		t.Errorf("the lanes that are marked (-want +got):\n%s", diff)
	}
}

func TestEveryChartOfABenchmarkMarksAFlawedStrategy(t *testing.T) {
	// A lone worker with no lock gets the stock right, and setnx does at every level.
	lone := aBench()
	lone.Cells = slices.DeleteFunc(lone.Cells, func(c results.Cell) bool { return c.Bench.Workers > 1 })
	lone.Cells[0].Properties = lone.Cell("atomic", "calm").Properties
	for want, r := range map[string]*results.Results{"none flawed": lone, "none stock wrong": aBench()} {
		charts := chart.Overview(r)
		for _, c := range charts {
			wantAll(t, strings.Join(draw(t, c, chart.Slide).words(), " "), want, "setnx flawed")
		}
		if len(charts) != 4 {
			t.Errorf("got %d charts, want 4", len(charts))
		}
	}
}

func TestChartData(t *testing.T) {
	var data bytes.Buffer
	if err := chart.Overview(aGrid())[0].WriteCSV(&data); err != nil {
		t.Fatal(err)
	}
	rows := must(csv.NewReader(&data).ReadAll())
	var got []string
	for _, row := range rows[1:] {
		field := func(name string) string { return row[slices.Index(rows[0], name)] }
		if field("stock_broken_share") == "1" {
			got = append(got, field("strategy")+" "+field("set_ttl")+" "+field("set_pause"))
		}
	}
	if diff := cmp.Diff([]string{"token-lua 5s 15s", "token-lua 5s 30s", "token-lua 20s 30s"}, got); diff != "" {
		t.Errorf("the points at which the pause outlasts the TTL (-want +got):\n%s", diff)
	}
}

func TestSizes(t *testing.T) {
	c := chart.Timeline(aReplay().Cell("fenced", "tutorial"))
	for size, want := range map[string][2]int{"640x360": {640, 360}, "2x1.5in": {600, 450}} {
		var file bytes.Buffer
		if err := c.Write(&file, chart.PNG, must(chart.ParseSize(size))); err != nil {
			t.Fatal(err)
		}
		if got := must(png.DecodeConfig(&file)); [2]int{got.Width, got.Height} != want {
			t.Errorf("a PNG of %s has %dx%d pixels, want %v", size, got.Width, got.Height, want)
		}
	}
	var pdf bytes.Buffer
	if err := c.Write(&pdf, chart.PDF, must(chart.ParseSize("7x4in"))); err != nil || !bytes.Contains(pdf.Bytes(), []byte("/MediaBox [0 0 504.00 288.00]")) {
		t.Errorf("a PDF of 7x4in has no page of 504x288 points (error: %v)", err)
	}
	for _, bad := range []string{"", "big", "1920", "0x0", "-1x5", "99999x99999", "100x100", "4000x400", "16x9pt", strings.Repeat("9", 400) + "x9cm"} {
		if _, err := chart.ParseSize(bad); err == nil {
			t.Errorf("ParseSize(%q) gave no error", bad)
		}
	}
}
