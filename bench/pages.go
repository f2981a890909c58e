package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// pagesPipeline measures a story under all of the Atlas's schemes.
const pagesPipeline = `corpus "story" {
  files = %q
}

stage "segment" "cut" {
  for_each = {
    bins40    = { scheme = "bins", bins = 40, words = null }
    bins20    = { scheme = "bins", bins = 20, words = null }
    paragraph = { scheme = "paragraph", bins = null, words = null }
    sentence  = { scheme = "sentence", bins = null, words = null }
    window200 = { scheme = "window", bins = null, words = 200 }
    window400 = { scheme = "window", bins = null, words = 400 }
  }

  input  = corpus.story
  scheme = each.value.scheme
  bins   = each.value.bins
  words  = each.value.words
}

stage "feature" "cut" {
  for_each = segment.cut

  input = each.value
}

stage "rate" "cut" {
  for_each = segment.cut

  input    = each.value
  features = feature.cut[each.key]
  rater    = "lexicon"
}

corpus "rows" {
  table = "rows.csv"
  whole = true
}
`

// pages times two pages of flow serve, on the first request after the server starts and on later ones.
func pages(s *runner) error {
	story, err := s.longestStory()
	if err != nil {
		return err
	}
	rows := s.size(100_000)
	var csv strings.Builder
	csv.WriteString("word,count,share,group,note\n")
	for i := range rows {
		fmt.Fprintf(
			&csv,
			"word%d,%d,%.6f,g%d,a few words on row %d\n",
			i*7919%rows,
			i*31%1000,
			float64(i*104729%rows)/float64(rows),
			i%7,
			i,
		)
	}
	if err := writeFile(filepath.Join(s.dir, "rows.csv"), csv.String()); err != nil {
		return err
	}
	if err := writeFile(filepath.Join(s.dir, "pages.hcl"), fmt.Sprintf(pagesPipeline, "texts/"+story+".txt")); err != nil {
		return err
	}
	if _, err := s.runFlow(s.dir, "pages.hcl", anyTasks); err != nil {
		return err
	}
	s.waitForDisk()
	s.printf("| page | first request | its CPU time | later requests |\n|---|--:|--:|--:|\n")
	var targets []target
	for _, page := range []struct{ name, path, wantText string }{
		{story, "stories/" + story, `id="reading"`},
		{"the middle of the table", "tables/corpus.rows?page=500", "a few words on row"},
		{"the table, sorted", "tables/corpus.rows?sort=share", `aria-sort="ascending"`},
		{"the table, filtered", "tables/corpus.rows?q=g3", "<td>g3"},
	} {
		first, later, err := s.timePage(page.path, page.wantText)
		if err != nil {
			return fmt.Errorf("%s: %w", page.path, err)
		}
		s.printf("| %s | %s | %s | %s |\n", page.name, seconds(first.wall), seconds(first.cpu), seconds(later))
		targets = append(
			targets,
			atMost(page.name+", first, in ms", 1000*first.wall.Seconds(), 100),
			atMost(page.name+", later, in ms", 1000*later.Seconds(), 100),
		)
	}
	s.checkTargets(targets...)
	return nil
}

func (s *runner) longestStory() (id string, _ error) {
	stories, err := s.exportStories()
	var largest int64
	for _, story := range stories {
		if info, err := os.Stat(story); err == nil && info.Size() > largest {
			id, largest = strings.TrimSuffix(filepath.Base(story), ".txt"), info.Size()
		}
	}
	return id, err
}

// timePage returns the median cost of a first request after the server starts, and the median time of later ones.
func (s *runner) timePage(path, wantText string) (first cost, later time.Duration, _ error) {
	pipeline := filepath.Join(s.dir, "pages.hcl")
	firsts, err := compare(s.repeats, func() (cost, error) {
		_, startupCPU, startErr := s.request(pipeline, path, wantText, 0)
		times, cpu, err := s.request(pipeline, path, wantText, 1)
		return cost{wall: times[0], cpu: cpu - startupCPU}, cmp.Or(startErr, err)
	})
	if err != nil {
		return cost{}, 0, err
	}
	times, _, err := s.request(pipeline, path, wantText, 1+s.repeats)
	return firsts[0], median(times[1:]), err
}

// request starts a server, and requests one page n times. It pauses between requests so that the server closes the
// store, as it would between a reader's clicks.
func (s *runner) request(pipeline, path, wantText string, n int) (times []time.Duration, cpu time.Duration, _ error) {
	times = make([]time.Duration, n)
	cmd := exec.CommandContext(s.ctx, s.flow, "serve", filepath.Base(pipeline), "--json", "--addr", "127.0.0.1:0")
	cmd.Dir = filepath.Dir(pipeline)
	cmd.Env = append(cmd.Environ(), "FLOW_STORE=", "FLOW_TOKEN=")
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return times, 0, err
	}
	var announced struct{ URL string }
	err = json.NewDecoder(stdout).Decode(&announced)
	for i := 0; i < n && err == nil; i++ {
		time.Sleep(100 * time.Millisecond)
		began := time.Now()
		err = fetch(announced.URL+path, wantText)
		times[i] = time.Since(began)
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait() // The server was killed, so Wait returns an error.
	return times, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), err
}

func fetch(url, wantText string) error {
	reply, err := http.Get(url)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil && !strings.Contains(string(body), wantText) {
		err = fmt.Errorf("the page lacks %q: %.500s", wantText, body)
	}
	return err
}
