package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/output"
)

func init() {
	extract := func(language, separator string) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) {
			code := strings.Join(codeBlocks(ts.ReadFile(args[0]), language), separator)
			ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(code), 0o666))
		}
	}
	commands["shell-blocks"], commands["hcl-blocks"] = extract("sh", ""), extract("hcl", "\n")
}

// manual returns each page's text by its path.
func manual(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../docs/*.md")
	must(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md", "../CONTRIBUTING.md", "../CHANGELOG.md", "../examples/README.md") {
		text, err := os.ReadFile(path)
		must(t, err)
		pages[filepath.ToSlash(path)] = string(text)
	}
	return pages
}

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func codeBlocks(page, language string) (blocks []string) {
	for _, match := range fence.FindAllStringSubmatch(page, -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	const index = "../docs/README.md"
	pages := manual(t)
	for path, page := range pages {
		name, inDocs := strings.CutPrefix(path, "../docs/")
		if inDocs && path != index && !strings.Contains(pages[index], "("+name+")") {
			t.Errorf("the manual's index does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), match[1]))
			}
			_, err := os.Stat(target)
			if err != nil || match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(pages[target], -1), func(title []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
			}) {
				t.Errorf("%s: nothing is at %s", path, match[0])
			}
		}
	}
}

func TestTheManualsBlocksUseArgumentsThatExist(t *testing.T) {
	known := map[string]bool{}
	language := config()
	language.OutputOptions = output.NewOptions
	for _, reference := range lang.References(language) {
		for _, argument := range reference.Arguments {
			known[reference.Name+"."+argument.Name] = true
		}
	}
	for path, page := range manual(t) {
		for _, source := range codeBlocks(page, "hcl") {
			file, diags := hclsyntax.ParseConfig([]byte(source), path, hcl.InitialPos)
			if diags.HasErrors() {
				t.Errorf("%v in\n%s", diags, source)
				continue
			}
			for _, block := range file.Body.(*hclsyntax.Body).Blocks {
				kind := block.Type
				if kind == "stage" {
					kind = block.Labels[0]
				} else if !slices.Contains([]string{"corpus", "model", "output"}, kind) {
					continue
				}
				for name := range block.Body.Attributes {
					if !known[kind+"."+name] && !known[block.Type+"."+name] && name != "for_each" && name != "enabled" {
						t.Errorf("%s: %s has no argument %s", path, kind, name)
					}
				}
			}
		}
	}
}

func TestTheManualsCommandsUseFlagsThatExist(t *testing.T) {
	command, flag := regexp.MustCompile("(?m)(?:^|`|bin/|&& )flow ([a-z]+(?: show| retire)?)\\b([^`#|\n]*)"), regexp.MustCompile(` --[a-z-]+`)
	helps := map[string]string{}
	for path, page := range manual(t) {
		inline := regexp.MustCompile("`flow [^`]*").FindAllString(fence.ReplaceAllString(page, ""), -1)
		for _, match := range command.FindAllStringSubmatch(strings.Join(append(codeBlocks(page, "sh"), inline...), "\n"), -1) {
			if helps[match[1]] == "" {
				help, err := exec.CommandContext(t.Context(), "flow", append(strings.Fields(match[1]), "--help")...).Output()
				if helps[match[1]] = string(help); err != nil {
					t.Errorf("%s: flow %s: %v", path, match[1], err)
				}
			}
			for _, name := range flag.FindAllString(match[2], -1) {
				if !strings.Contains(helps[match[1]], name+" ") {
					t.Errorf("%s: flow %s has no%s", path, match[1], name)
				}
			}
		}
	}
	if len(helps) < 10 {
		t.Errorf("only %d commands were found", len(helps))
	}
}
