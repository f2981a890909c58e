package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// sumCommand is words.hcl's last command, on the folder in which the peers keep their counts.
const sumCommand = `find words -type f -exec cat {} + | awk '{s += $1} END {print s}' > total.txt`

// A peer is another workflow tool, set up to do the work of words.hcl.
type peer struct {
	name    string
	command []string
	prepare func(*wordsProject) error
}

// An outcome holds the costs of a cold run, an unchanged run and a run after an edit. Each list has flow's cost and
// then the peer's.
type outcome struct{ cold, unchanged, edited []cost }

func besideNinja(s *runner) error {
	o, err := s.compareWithPeer(
		s.size(10_000),
		s.repeats,
		peer{"ninja", []string{"ninja", "-j", strconv.Itoa(s.jobs)}, writeNinjaFile},
	)
	if err != nil {
		return err
	}
	s.checkTargets(
		atMost("cold: flow's time over ninja's", ratio(o.cold[0].wall, o.cold[1].wall), 1),
		atLeast("nothing changed: ninja's time over flow's", ratio(o.unchanged[1].wall, o.unchanged[0].wall), 3),
		atMost("one file edited: flow's time over ninja's", ratio(o.edited[0].wall, o.edited[1].wall), 1))
	return nil
}

func besideSnakemake(s *runner) error {
	o, err := s.compareWithPeer(
		s.size(1000),
		min(s.repeats, 5),
		peer{"Snakemake", []string{"snakemake", "--quiet", "--cores", strconv.Itoa(s.jobs)}, writeSnakefile},
	)
	if err != nil {
		return err
	}
	s.checkTargets(
		atLeast("nothing changed: Snakemake's time over flow's", ratio(o.unchanged[1].wall, o.unchanged[0].wall), 50),
	)
	return nil
}

func besideDVC(s *runner) error {
	_, err := s.compareWithPeer(
		s.size(100),
		min(s.repeats, 5),
		peer{"DVC", []string{"dvc", "repro", "--quiet"}, func(p *wordsProject) error {
			for _, command := range []string{"dvc init --no-scm --quiet", "dvc config core.check_update false"} {
				if _, _, err := s.measure(p.dir, strings.Fields(command)...); err != nil {
					return err
				}
			}
			return writeDVCFile(p)
		}},
	)
	return err
}

// compareWithPeer times flow and a peer on identical folders, and checks every total.
func (s *runner) compareWithPeer(files, repeats int, other peer) (o outcome, err error) {
	if _, err := exec.LookPath(other.command[0]); err != nil {
		return o, fmt.Errorf("%w: %s is not on PATH", errSkipped, other.command[0])
	}
	_, version, err := s.measure(".", other.command[0], "--version")
	if err != nil {
		return o, err
	}
	var ours, theirs *wordsProject
	projects := 0
	newProject := func() (*wordsProject, error) {
		projects++
		return newWordsProject(filepath.Join(s.dir, strconv.Itoa(projects)), files)
	}
	runOurs := func(tasks int) func() (cost, error) {
		return func() (cost, error) { return s.runWords(ours, tasks) }
	}
	runTheirs := func() (cost, error) {
		took, _, err := s.measure(theirs.dir, other.command...)
		if err != nil {
			return cost{}, err
		}
		return took, theirs.checkTotal()
	}
	s.header()
	rows := func(name string, costs []cost) {
		s.row("flow, "+name, costs[0])
		s.row(other.name+" "+strings.TrimSpace(string(version))+", "+name, costs[1])
	}

	o.cold, err = compare(s.coldRepeats, func() (_ cost, err error) {
		if ours, err = newProject(); err != nil {
			return cost{}, err
		}
		s.waitForDisk()
		return s.runWords(ours, 2*files+1)
	}, func() (_ cost, err error) {
		if theirs, err = newProject(); err != nil {
			return cost{}, err
		}
		if err := other.prepare(theirs); err != nil {
			return cost{}, err
		}
		s.waitForDisk()
		return runTheirs()
	})
	if err != nil {
		return o, err
	}
	rows("cold", o.cold)

	s.waitForDisk()
	if o.unchanged, err = compare(repeats, runOurs(0), runTheirs); err != nil {
		return o, err
	}
	rows("nothing changed", o.unchanged)

	o.edited, err = compare(repeats, func() (cost, error) { return s.editAndRunWords(ours) }, func() (cost, error) {
		if err := theirs.edit(); err != nil {
			return cost{}, err
		}
		return runTheirs()
	})
	if err != nil {
		return o, err
	}
	rows("one file edited", o.edited)
	return o, nil
}

func writeNinjaFile(p *wordsProject) error {
	var b, counts strings.Builder
	b.WriteString("rule lower\n  command = tr A-Z a-z < $in > $out\nrule words\n  command = wc -w < $in > $out\n")
	fmt.Fprintf(&b, "rule total\n  command = %s\n", strings.ReplaceAll(sumCommand, "$", "$$"))
	for i := range p.files {
		fmt.Fprintf(&b, "build lower/%d: lower in/%[1]d.txt\nbuild words/%[1]d: words lower/%[1]d\n", i)
		fmt.Fprintf(&counts, " words/%d", i)
	}
	fmt.Fprintf(&b, "build total.txt: total%s\n", counts.String())
	return writeFile(filepath.Join(p.dir, "build.ninja"), b.String())
}

func writeSnakefile(p *wordsProject) error {
	return writeFile(filepath.Join(p.dir, "Snakefile"), fmt.Sprintf(`IDS = glob_wildcards("in/{id}.txt").id

rule total:
    input: expand("words/{id}", id=IDS)
    output: "total.txt"
    shell: %q

rule lower:
    input: "in/{id}.txt"
    output: "lower/{id}"
    shell: "tr A-Z a-z < {input} > {output}"

rule words:
    input: "lower/{id}"
    output: "words/{id}"
    shell: "wc -w < {input} > {output}"
`, strings.NewReplacer("{", "{{", "}", "}}").Replace(sumCommand)))
}

func writeDVCFile(p *wordsProject) error {
	var b strings.Builder
	var counts []string
	b.WriteString("stages:\n")
	stage := func(name, command, inputs, output string) {
		fmt.Fprintf(&b, "  %s:\n    cmd: %q\n    deps: [%s]\n    outs: [%s]\n", name, command, inputs, output)
	}
	for i := range p.files {
		in, lower, words := fmt.Sprintf("in/%d.txt", i), fmt.Sprint("lower/", i), fmt.Sprint("words/", i)
		stage(fmt.Sprint("lower", i), "tr A-Z a-z < "+in+" > "+lower, in, lower)
		stage(fmt.Sprint("words", i), "wc -w < "+lower+" > "+words, lower, words)
		counts = append(counts, words)
	}
	stage("total", sumCommand, strings.Join(counts, ", "), "total.txt")
	return errors.Join(os.Mkdir(filepath.Join(p.dir, "lower"), 0o777), os.Mkdir(filepath.Join(p.dir, "words"), 0o777),
		writeFile(filepath.Join(p.dir, "dvc.yaml"), b.String()))
}
