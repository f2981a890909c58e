package lang_test

import (
	"fmt"
	"strings"
	"testing"
)

const claims = `
variable "least" { default = 3 }
variable "strict" { default = true }
stage "tool" "a" {}
stage "tool" "b" {}
locals {
  rows   = rows(tool.a)
  total  = sum(local.rows[*].n) + 1
  enough = var.least >= 2
  unused = 1
}
module "m" {
  for_each = ["p", "q"]
  source   = "m.hcl"
  input    = tool.a
  floor    = local.total - 4
  limits   = { first = local.rows[0].n }
}
check "local" { condition = local.total * 2 > var.least }
check "constant" { condition = local.enough && var.strict }
check "file" { condition = local.total > jsondecode(file("limits.json")).low }
check "export" { condition = module.m["p"].count > 5 }
check "loop" { condition = alltrue([for m in module.m : m.tests["x"]]) }
check "sweep" {
  for_each  = { x = { top = 6, on = true } }
  condition = each.value.on && local.total < each.value.top
}
check "untaken" { condition = var.least > 0 ? local.total > 0 : rows(null)[0].n > 8 }
-- limits.json --
{"low": 7, "on": true}
-- m.hcl --
variable "input" {}
variable "floor" {}
variable "ceiling" { default = 90 }
variable "limits" { type = object({ first = number, last = optional(number, 11) }) }
output "count" { value = length(rows(var.input)) }
output "tests" {
  for_each = ["x"]
  value    = length(rows(var.input)) != 12
}
check "inner" { condition = var.floor < var.ceiling && var.limits.last > 0 }
`

func conditions(t *testing.T, pipeline string) map[string]string {
	t.Helper()
	sources := map[string]string{}
	for _, check := range load(t, pipeline).Checks {
		sources[check.Name] = check.Source()
	}
	return sources
}

func TestAConditionIsWrittenOut(t *testing.T) {
	got := conditions(t, claims)
	for name, want := range map[string]string{
		"local":    "(sum(rows(tool.a.members)[*].n) + 1) * 2 > 3",
		"constant": "3 >= 2 && true",
		"export":   "length(rows(tool.a.members)) > 5",
	} {
		if got[name] != want {
			t.Errorf("%s is %s, want %s", name, got[name], want)
		}
	}
}

func TestEveryWeakeningChangesACondition(t *testing.T) {
	before := conditions(t, claims)
	const inner = `module.m["p"].inner`
	for _, c := range []struct{ check, old, new string }{
		{"local", "* 2 >", "* 2 >="},
		{"local", "default = 3", "default = 2"},
		{"local", "[*].n) + 1", "[*].n) + 2"},
		{"local", "rows(tool.a)", "rows(tool.b)"},
		{"constant", ">= 2", ">= 1"},
		{"constant", "default = true", "default = false"},
		{"file", `"low": 7`, `"low": 6`},
		{"export", "value = length(rows(var.input))", "value = 100"},
		{"export", "input    = tool.a", "input = tool.b"},
		{"loop", "!= 12", "!= 13"},
		{"loop", `["p", "q"]`, `["p"]`},
		{`sweep["x"]`, "top = 6", "top = 60"},
		{`sweep["x"]`, "on = true", "on = false"},
		{"untaken", "local.total > 0", "local.total > -1"},
		{inner, "total - 4", "total - 5"},
		{inner, "default = 90", "default = 99"},
		{inner, "optional(number, 11)", "optional(number, 12)"},
	} {
		if after := conditions(t, strings.Replace(claims, c.old, c.new, 1)); before[c.check] == "" || after[c.check] == before[c.check] {
			t.Errorf("after %q → %q, %s is still %q", c.old, c.new, c.check, after[c.check])
		}
	}
}

func TestReformattingKeepsEveryCondition(t *testing.T) {
	before := conditions(t, claims)
	for _, edit := range [][2]string{
		{"local.total * 2 > var.least", "(\n((local.total)*2.0) # twice\n> var.least\n)"},
		{"local.total * 2", "(sum(rows(tool.a)[*].n) + 1) * 2"},
		{"total", "all_told"},
		{`["p"].count`, `.p["count"]`},
		{"unused = 1", "unused = 2"},
	} {
		for name, after := range conditions(t, strings.ReplaceAll(claims, edit[0], edit[1])) {
			if after != before[name] {
				t.Errorf("after %q → %q, %s went from %s to %s", edit[0], edit[1], name, before[name], after)
			}
		}
	}
}

func TestAChainOfLocalsKeepsAConditionShort(t *testing.T) {
	chain := func(first int) string {
		pipeline := fmt.Sprintf("stage \"tool\" \"a\" {}\nlocals { n0 = length(rows(tool.a)) + %d }\n", first)
		for i := range 60 {
			pipeline += fmt.Sprintf("locals { n%d = local.n%d * local.n%[2]d }\n", i+1, i)
		}
		return conditions(t, pipeline+`check "c" { condition = local.n60 > 0 }`)["c"]
	}
	if a, b := chain(1), chain(2); a == b || len(a) > 1000 {
		t.Errorf("got %s and %s", a, b)
	}
}
