//go:build services

package browser

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/flow/flow/internal/eipetest"
	"github.com/flow/flow/internal/llm/llmtest"
)

// linkToPassage points at the curve, clicks it, wanders off, and opens the address as someone else would.
func linkToPassage(b *tab, dir, site string) {
	const place = `(box => [box.left, box.top, box.width])(document.querySelector("#curve").getBoundingClientRect())`
	b.Go(site + "/stories/tide")
	box := eval[[3]float64](b, place)
	for _, segment := range []int{6, 8, 1, 5} {
		b.MoveTo(box[0]+box[2]*(float64(segment)-0.5)/8, box[1]+40)
		b.Shows("#readout", fmt.Sprintf("segment %d of 8", segment))
		b.Wait(`(box => box.top >= 0 && box.top < innerHeight)(document.querySelector("#text .here").getBoundingClientRect())`)
		if now := eval[[3]float64](b, place); math.Abs(now[1]-box[1]) > 1 {
			b.t.Errorf("pointing at segment %d moved the curve from %v to %v", segment, box, now)
		}
	}
	b.ClickAt("#curve", 4.5/8)
	b.Point("#curve", 0.1)
	b.MoveTo(300, 700)
	b.Click(`label:has([name=sigma][value="2"])`)
	eval[bool](b, `(scrollTo(0, 0), new Promise(done => requestAnimationFrame(() => done(true))))`)
	b.MoveTo(300, 0)
	b.Shows("#readout", "segment 5 of 8")

	link := eval[string](b, "location.href")
	b.Go("about:blank")
	b.Go(link)
	b.MoveTo(300, 760)
	b.Keep("a-link-to-a-passage")
	lit := eval[string](b, `[...document.querySelectorAll("#text .here")].map(s => s.textContent).join(" ")`)
	if !slices.Equal(strings.Fields(lit), strings.Fields(column(b, dir, `segment.cut["bins"]`, "text")[4])) {
		b.t.Errorf("%s opens %q", link, lit)
	}
	b.Press(kb.Escape)
	b.Point("#curve", 0.1)
	b.Shows("#readout", "segment 1 of 8")
	b.Wait(`!location.hash.includes("segment")`)
}

func changeScheme(b *tab, site string) {
	b.Go(site + "/stories/tide")
	b.choose("scheme", "paragraphs")
	b.Shows("#changed", "There is no suspense from scripted <b>model</b> for paragraphs", "suspense from word counts")
	b.Keep("another-scheme")
	for _, link := range [][3]string{
		{"#scheme=paragraphs&segment=3", "#readout", "segment 3 of " + strconv.Itoa(eval[int](b, `document.querySelectorAll("#text p").length`))},
		{"#scheme=sentences&segment=3", "#changed", "segment 3 of sentences, which this text does not have"},
	} {
		b.Go("about:blank")
		b.Go(site + "/stories/tide" + link[0])
		b.Shows(link[1], link[2])
	}
	b.Wait(`!document.querySelector("#text .here")`)
}

func searchStories(b *tab, site string) {
	const shown = `document.querySelectorAll(".story:not([hidden])").length`
	b.Go(site)
	// A page with this handler is loaded again after Back, and is not kept as it was.
	eval[bool](b, `(addEventListener("unload", () => {}), true)`)
	b.Click("[data-filters]")
	b.Press("tide")
	b.Follow(".story:not([hidden])")
	eval[bool](b, `!!setTimeout(() => history.back())`)
	b.Wait(`document.querySelector("[data-filters]")?.value == "tide" && ` + shown + ` == 1`)
	b.Click("[data-filters]")
	b.Press("zzz")
	b.Shows("main", "No story on this page matches.")
}

func TestTheStarterHasOneNameForItsMeasure(t *testing.T) {
	dir := t.TempDir()
	flow(t, dir, "init", ".")
	flow(t, dir, "run")
	site := serve(t, dir)
	b := open(t)
	b.Go(site)
	b.Shows(".intro", "suspense from word counts")
	b.Follow(".story")
	b.Shows("#drawn", "suspense from word counts")
	b.Shows("[aria-label=Shape]", "suspense from word counts")
	b.Keep("a-starter-story")
	for _, page := range []string{eval[string](b, "location.href"), site + "/atlas"} {
		b.Go(page)
		if found := regexp.MustCompile(`.{0,40}(composite|\de-1\d).{0,40}`).FindString(eval[string](b, `document.body.innerText`)); found != "" {
			t.Errorf("%s says %q", page, found)
		}
	}
}

// The curves have one peak each, at evenly spread positions, so they form a continuum and no families.
func TestTheAtlasGivesEachClaimItsOwnP(t *testing.T) {
	dir := project(t, `
-- flow.hcl --
corpus "rows" {
  table = "rows.csv"
  whole = true
}
stage "split" "texts" {
  input = corpus.rows
  id    = "story"
}
stage "curve" "suspense" {
  input = split.texts
  bins  = 20
}
stage "cluster" "shapes" {
  input = curve.suspense
  k     = [2, 3]
  draws = 99
}
output "verdict" {
  value = cluster.shapes.verdict
  path  = "verdict.json"
}
`)
	b, r := open(t), rand.New(rand.NewPCG(1, 1))
	b.write(dir, "rows.csv", numbered("story,suspense", 60*20, func(i int) string {
		story, bin := (i-1)/20, float64((i-1)%20)
		return fmt.Sprintf("%d,%.3f", story, 0.1*r.NormFloat64()+math.Exp(-math.Pow(bin-3-float64(story)*13/59, 2)/18))
	}))
	flow(t, dir, "run")
	data, err := os.ReadFile(filepath.Join(dir, "verdict.json"))
	b.check("verdict", err)
	var verdict []struct {
		Verdict  string
		P        float64
		PShifted float64 `json:"p_shifted"`
	}
	b.check("verdict", json.Unmarshal(data, &verdict))
	if verdict[0].Verdict != "continuum" {
		t.Fatalf("the corpus is not a continuum: %s", data)
	}
	b.Go(serve(t, dir) + "/atlas")
	b.Shows(".finding", fmt.Sprintf("shifted curves do (p\u00a0=\u00a0%.3f)", verdict[0].PShifted),
		fmt.Sprintf("without families (p\u00a0=\u00a0%.3f)", verdict[0].P))
}

func TestARequestedCurveIsDrawnOnTheMeasuredAxis(t *testing.T) {
	model := llmtest.Start(t, func(c llmtest.Call) llmtest.Answer {
		if c.Schema.Get("properties.cue").Exists() {
			return llmtest.Answer{Content: fmt.Sprintf(`{"suspense": %d, "intensity": 2, "confidence": 0.5, "cue": "x"}`, 2+len(c.Question)%3)}
		}
		if scenes := map[string]string{}; c.Schema.Get("properties.cast").Exists() {
			for name := range c.Schema.Get("properties").Map() {
				scenes[name] = "The keeper lives through " + name[:1] + "."
			}
			plan, _ := json.Marshal(scenes)
			return llmtest.Answer{Content: string(plan)}
		} else if c.Schema.Exists() {
			return llmtest.Answer{}
		}
		return llmtest.Answer{Content: eipetest.Reply(c.Question, c.Schema.Raw, c.Body.Get("temperature").Raw)}
	})
	archive, err := os.ReadFile("testdata/steered.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := project(t, strings.ReplaceAll(string(archive), "MODEL_URL", model.URL))
	flow(t, dir, "run")
	site := serve(t, dir)
	b := open(t)
	const colours = `[".main.line", ".dashed.line"].map(s => getComputedStyle(document.querySelector(".plot " + s)).stroke)`
	b.Go(site + "/generated")
	listed := eval[[]string](b, colours)
	b.Follow(".story")
	b.Click(`label:has([name=sigma][value="0"])`)
	b.Keep("requested-and-measured")
	// The top of the requested curve, as a reader would read it off the axis on the left.
	top := eval[float64](b, `(([a, b]) => {
		const y = Math.min(...[...document.querySelector("#other").getAttribute("d").matchAll(/ ([-\d.]+)/g)].map(m => m[1] / 10));
		return a[1] + (y - a[0]) / (b[0] - a[0]) * (b[1] - a[1]);
	})([...document.querySelectorAll("#curve .y text")].map(t => [parseFloat(t.getAttribute("y")), +t.textContent]))`)
	if math.Abs(top-7) > 0.05 {
		t.Errorf("a requested 7 is drawn at %.2f", top)
	}
	if own := eval[[]string](b, colours); !slices.Equal(own, listed) {
		t.Errorf("measured and requested are %q in the list, and %q beside the story", listed, own)
	}
	b.choose("measure", "intensity from scripted")
	b.Shows("#compared", "requested (right axis)")
	b.Wait(`document.querySelector("#other-axis text")`)

	// The judge read the stories, whatever measure steered them.
	b.Go(site + "/pairs")
	if page := b.Text("main"); strings.Contains(page, "Rests on") || !strings.Contains(page, "Judged by scripted") {
		t.Errorf("the tallies say:\n%s", page)
	}
}
