package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/unpacked"
)

// Commands lists what needs the user's consent: the programs that the nodes install and run and, if live is true, the
// commands that their models start and the addresses to which they send prompts.
func Commands(nodes []*lang.Node, live bool) []unpacked.Command {
	var commands []unpacked.Command
	seen := map[unpacked.Command]bool{}
	add := func(block, does string, unconfined bool) {
		if c := (unpacked.Command{Block: block, Does: does, Unconfined: unconfined}); !seen[c] {
			commands, seen[c] = append(commands, c), true
		}
	}
	for _, node := range lang.WithCalled(nodes) {
		if installer, ok := node.Stage.(stage.Installer); ok {
			if installs := installer.Installs(); installs != "" {
				add(node.Name, installs, true)
			}
		}
		if commander, ok := node.Stage.(stage.Commander); ok {
			confined, ok := node.Stage.(stage.Confined)
			for _, command := range commander.Commands() {
				add(node.Name, command, !ok || confined.Access() != "")
			}
		} else if node.Stage != nil && node.Stage.Spec().External { // the stage's own Spec, without the stages that it calls
			add(node.Name, fmt.Sprintf("runs the programs of a %s stage, with %q", node.Kind, node.Params), true)
		}
		for _, use := range node.Models {
			if c := use.Model.Config; live && c.Command != "" {
				add(use.Model.Name, "runs "+strconv.Quote(c.Command), true)
			} else if live && c.APIKeyEnv != "" {
				add(use.Model.Name, fmt.Sprintf("sends prompts and the value of %s to %q", c.APIKeyEnv, c.BaseURL), true)
			} else if live && c.BaseURL != "" {
				add(use.Model.Name, fmt.Sprintf("sends prompts to %q", c.BaseURL), true)
			}
		}
	}
	return commands
}

// askConsent asks the user before any command from an archive runs, and before an audit runs any command that is not
// fully confined or sends prompts where the pipeline says. An audit changes nothing, so it does not save the answer.
// Package models asks separately about keys, since an archive's folder may come with its consent already in it.
func (p *Project) askConsent(s *scope, execOptions ExecOptions) error {
	auditing := execOptions.Calls.Replay
	if p.archive == nil && !auditing {
		return nil
	}
	nodes := slices.DeleteFunc(slices.Clone(s.nodes), func(n *lang.Node) bool { return s.given[n] != nil })
	live := !execOptions.Offline && !execOptions.Calls.DryRun && (!auditing || execOptions.Calls.Recheck > 0)
	commands := Commands(nodes, live)
	if p.archive != nil {
		commands = p.archive.Unconsented(commands)
	} else {
		commands = slices.DeleteFunc(commands, func(c unpacked.Command) bool { return !c.Unconfined })
	}
	switch {
	case len(commands) == 0:
		return nil
	case execOptions.Consent == nil && auditing:
		return Usagef("%s needs your consent, which `flow verify` asks for", commands[0].Block)
	case execOptions.Consent == nil:
		return Usagef("this pipeline came in an archive, and %s needs your consent, which `flow run` asks for",
			commands[0].Block)
	}
	if err := execOptions.Consent(commands); err != nil || auditing {
		return err
	}
	return p.archive.Consent(commands)
}

// removeSandboxes makes every stage run its commands unconfined.
func (p *Project) removeSandboxes() {
	for _, node := range p.Pipeline.Nodes {
		if confined, ok := node.Stage.(stage.Confined); ok {
			confined.RemoveSandbox()
		}
	}
}

// noteAccess adds a note, such as "it ran with the network", to the finding of each stage that was not fully confined.
func noteAccess(report *audit.Report, nodes []*lang.Node) {
	for _, node := range nodes {
		confined, ok := node.Stage.(stage.Confined)
		i := slices.IndexFunc(report.Stages, func(f *audit.Finding) bool { return f.Name == node.Name })
		if !ok || i < 0 || confined.Access() == "" || report.Stages[i].Verdict == audit.Skipped {
			continue
		}
		f := report.Stages[i]
		f.Reason = strings.TrimSuffix("it ran "+confined.Access()+"; "+f.Reason, "; ")
	}
}
