package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Fold returns an expression's canonical source, in which every part that names
// none of the variables in open, such as row, is replaced by its value. Layout,
// comments and redundant parentheses do not affect it.
func Fold(syntax hclsyntax.Expression, env Env, open []string) (string, error) {
	f := &constantFolder{env: env, open: slices.Clone(open)}
	source := f.fold(syntax).source
	if f.err != nil {
		return "", f.err
	}
	if _, err := Parse(source); err != nil {
		return "", at(syntax.Range(), errors.New(err.Error()))
	}
	return source, nil
}

// A StaticCheck finds the errors that are already visible in an expression that cannot be evaluated yet.
type StaticCheck struct {
	// Waits says whether an error only means that a value will come later.
	Waits func(error) bool
	// Value is called with the value of each largest subexpression that can be evaluated now.
	Value func(any)
	// Call is called for each call of an Env's function that cannot be evaluated yet, if its first argument can.
	Call func(call *hclsyntax.FunctionCallExpr, first any) error
}

// Run checks an expression.
func (s *StaticCheck) Run(syntax hclsyntax.Expression, env Env) error {
	f := &constantFolder{env: env, check: s}
	f.fold(syntax)
	return f.err
}

// A constantFolder replaces each part of an expression that can be computed now by its value.
type constantFolder struct {
	env Env
	// open lists the variables that have no value yet, such as row.
	open []string
	// check is set if the expression is only being checked, and its source is not wanted.
	check *StaticCheck
	// replace is set by Print, and takes the place of evaluation.
	replace func(hclsyntax.Expression) (Printed, bool)
	// tryDepth counts the calls of try and can around the part that is being folded.
	tryDepth int
	err      error
}

// A part is a folded piece of an expression. If known is true, value holds its value.
type part struct {
	source     string
	precedence int
	known      bool
	value      any
}

// These are the precedence levels below and above those of the binary operators.
const (
	conditionalLevel = 0
	unaryLevel       = 7
	splatLevel       = 8
	termLevel        = 9
)

func term(source string) part { return part{source: source, precedence: termLevel} }

// sourceAt returns the source, in parentheses if its precedence is lower than level.
func (p part) sourceAt(level int) string {
	if p.precedence < level {
		return "(" + p.source + ")"
	}
	return p.source
}

func (f *constantFolder) fail(where hcl.Range, err error) part {
	if f.err == nil {
		f.err = at(where, err)
	}
	return term("null")
}

func (f *constantFolder) fold(syntax hclsyntax.Expression) part {
	if f.err != nil || !f.isComputable(syntax) {
		return f.print(syntax)
	}
	if f.replace != nil {
		if printed, ok := f.replace(syntax); ok {
			return printed.part
		}
		return f.print(syntax)
	}
	compiled, err := Compile(syntax, f.env)
	if err != nil {
		return f.fail(syntax.Range(), err)
	}
	value, err := compiled.Value(nil)
	switch {
	case err == nil:
		return f.literal(syntax, value)
	case f.check != nil && f.check.Waits(err):
		return f.print(syntax)
	case f.tryDepth > 0 && !errors.Is(err, ErrAbort):
		return term("[][0]") // an expression that always fails, for try to catch
	}
	return f.fail(syntax.Range(), err)
}

func (f *constantFolder) literal(syntax hclsyntax.Expression, value any) part {
	if f.check != nil {
		f.check.Value(value)
		return part{known: true, value: value}
	}
	p, err := Literal(value)
	if err != nil {
		return f.fail(syntax.Range(), err)
	}
	p.known = true
	return p.part
}

func (f *constantFolder) isComputable(syntax hclsyntax.Expression) bool {
	return !onSplatItem(syntax) && !slices.ContainsFunc(syntax.Variables(), func(t hcl.Traversal) bool {
		return slices.Contains(f.open, t.RootName())
	})
}

// onSplatItem says whether syntax is what follows a [*].
func onSplatItem(syntax hclsyntax.Expression) bool {
	switch e := syntax.(type) {
	case *hclsyntax.AnonSymbolExpr:
		return true
	case *hclsyntax.RelativeTraversalExpr:
		return onSplatItem(e.Source)
	case *hclsyntax.IndexExpr:
		return onSplatItem(e.Collection)
	case *hclsyntax.SplatExpr:
		return onSplatItem(e.Source)
	}
	return false
}

// knownBool gives the value of a condition that is known already.
func (p part) knownBool() (holds, ok bool) {
	holds, err := Bool(p.value)
	return holds, p.known && err == nil
}

func (f *constantFolder) conditional(e *hclsyntax.ConditionalExpr) part {
	condition := f.fold(e.Condition)
	if holds, ok := condition.knownBool(); ok && holds {
		return f.fold(e.TrueResult)
	} else if ok {
		return f.fold(e.FalseResult)
	}
	then, otherwise := f.fold(e.TrueResult), f.fold(e.FalseResult)
	return part{
		source: condition.sourceAt(1) + " ? " + then.sourceAt(1) + " : " + otherwise.source, precedence: conditionalLevel,
	}
}

func (f *constantFolder) binary(e *hclsyntax.BinaryOpExpr) part {
	op, left := operators[e.Op], f.fold(e.LHS)
	if holds, ok := left.knownBool(); ok &&
		(holds && e.Op == hclsyntax.OpLogicalOr || !holds && e.Op == hclsyntax.OpLogicalAnd) {
		return f.literal(e, holds)
	}
	source := left.sourceAt(op.precedence) + " " + op.symbol + " " + f.fold(e.RHS).sourceAt(op.precedence+1)
	return part{source: source, precedence: op.precedence}
}

func (f *constantFolder) call(e *hclsyntax.FunctionCallExpr) part {
	if e.Name == "try" || e.Name == "can" {
		f.tryDepth++
		defer func() { f.tryDepth-- }()
	}
	args := f.all(e.Args)
	switch {
	case IsFunction(e.Name) || f.replace != nil:
	case f.env.Function == nil || f.env.Function(e) == nil:
		return f.fail(e.NameRange, f.env.unknownFunction(e.Name))
	case f.check == nil:
		return f.fail(e.Range(), fmt.Errorf("%s is evaluated before the run, so it cannot depend on an item or a row",
			e.Name))
	case len(args) > 0 && args[0].known:
		if err := f.check.Call(e, args[0].value); err != nil && f.tryDepth == 0 {
			return f.fail(e.Range(), err)
		}
	}
	if e.ExpandFinal {
		last := &args[len(args)-1]
		last.source = last.sourceAt(termLevel) + "..."
	}
	return term(e.Name + "(" + commas(args) + ")")
}

func (f *constantFolder) all(list []hclsyntax.Expression) []part {
	parts := make([]part, len(list))
	for i, e := range list {
		parts[i] = f.fold(e)
	}
	return parts
}
