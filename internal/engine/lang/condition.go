package lang

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zeebo/blake3"

	"github.com/flow/flow/internal/expr"
)

// This file writes a check's condition in the form that a lock pins. Any edit that could weaken the claim must change
// that form, wherever the edit is made: in the condition, a local, a variable, a module or a file that is read.

// A definition is an expression, and the block in which its names are looked up.
type definition struct {
	in     *instance
	syntax hclsyntax.Expression
}

// canonical returns the expression on one line, with every reference replaced by what it stands for.
func (d definition) canonical() string {
	l := d.in.loader
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &conditionPrinter{loader: l, printed: map[*lazyValue]expr.Printed{}}
	return l.redact(p.print(d).String())
}

type conditionPrinter struct {
	loader  *loader
	printed map[*lazyValue]expr.Printed
}

// maxInlined is the length past which a value or a definition is written as its digest. Without it, a chain of locals
// that each use the one before twice would double the source at every step.
const maxInlined = 400

func (p *conditionPrinter) shorten(printed expr.Printed) expr.Printed {
	source := p.loader.redact(printed.String())
	if len(source) <= maxInlined {
		return printed
	}
	digest := blake3.Sum256([]byte(source))
	return expr.Term("#" + hex.EncodeToString(digest[:16]))
}

// print replaces each part that can be computed before the run by its value. It does not if the value holds a bool,
// because "true" would hide the comparison that gave it.
func (p *conditionPrinter) print(d definition) expr.Printed {
	return expr.Print(d.syntax, func(syntax hclsyntax.Expression) (expr.Printed, bool) {
		value, known := d.in.valueNow(syntax)
		_, literal := syntax.(*hclsyntax.LiteralValueExpr)
		if known && (literal || !holdsBool(value)) {
			return p.value(value), true
		}
		if reference, ok := syntax.(*hclsyntax.ScopeTraversalExpr); ok {
			return p.reference(d.in, reference.Traversal), true
		}
		return expr.Printed{}, false
	})
}

func holdsBool(value any) (found bool) {
	leaves(value, func(leaf any) {
		if _, ok := leaf.(bool); ok {
			found = true
		}
	})
	return found
}

// valueNow evaluates an expression, unless it waits for results or fails, as a branch that is not taken may.
func (in *instance) valueNow(syntax hclsyntax.Expression) (value any, known bool) {
	compiled, err := expr.Compile(syntax, in.env())
	if err == nil {
		value, err = compiled.Value(nil)
	}
	return value, err == nil
}

// reference writes the definition of the last local, variable or module's output that a reference passes through.
func (p *conditionPrinter) reference(in *instance, path hcl.Traversal) expr.Printed {
	valueOfPrefix := func(n int) (any, bool) {
		return in.valueNow(&hclsyntax.ScopeTraversalExpr{Traversal: path[:n], SrcRange: path.SourceRange()})
	}
	for n := len(path) - 1; n > 0; n-- {
		name, _ := expr.StepName(path, n)
		from, address := in.scope, path.RootName()+"."+name
		if value, _ := valueOfPrefix(n); isModule(value) {
			from, address = value.(moduleValue).scope, "output."+name
		} else if n > 1 || path.RootName() != "local" && path.RootName() != "var" {
			continue
		}
		if d := from.doc.byAddress[address]; d != nil {
			return p.declared(from, d).Select(path[n+1:])
		}
	}
	for n := len(path); n > 1; n-- {
		if value, known := valueOfPrefix(n); known {
			return p.value(value).Select(path[n:])
		}
	}
	if path.RootName() == "each" {
		return p.value(in.each).Select(path[1:])
	}
	return expr.Term(path.RootName()).Select(path[1:])
}

func isModule(value any) bool {
	_, ok := value.(moduleValue)
	return ok
}

// declared writes a local, a variable or an output.
func (p *conditionPrinter) declared(s *scope, d *declaration) expr.Printed {
	lazy := s.values[d]
	in := &instance{scope: s, declaration: d, address: lazy.address}
	switch d.group {
	case "local":
		return p.lazy(lazy, definition{in, d.local})
	case "var":
		return p.variable(in, lazy)
	}
	return p.value(lazy.value) // An output is built as a lazyValue or, with for_each, as an object of them.
}

// variable writes a variable, with its type if that may add the defaults of optional attributes to its definition.
func (p *conditionPrinter) variable(in *instance, lazy *lazyValue) expr.Printed {
	d := in.variableDefinition()
	printed := p.lazy(lazy, d)
	attribute, typed := in.block.Body.Attributes["type"]
	if !typed || p.byValue(lazy, d) {
		return printed
	}
	typeSource := expr.Print(attribute.Expr, func(syntax hclsyntax.Expression) (expr.Printed, bool) {
		if value, known := in.valueNow(syntax); known {
			return p.value(value), true
		}
		return expr.Printed{}, false
	}).String()
	if !strings.Contains(typeSource, "optional(") {
		return printed
	}
	return p.shorten(expr.Term("convert(" + printed.String() + ", " + typeSource + ")"))
}

// variableDefinition returns the expression that a module's variable takes its value from. A variable of the root has
// none, since the user may give it.
func (in *instance) variableDefinition() definition {
	if in.caller == nil {
		return definition{}
	}
	if attribute, ok := in.caller.block.Body.Attributes[in.name]; ok {
		if value, known := in.caller.valueNow(attribute.Expr); value != nil || !known {
			return definition{in.caller, attribute.Expr}
		}
	}
	return definition{in, in.block.Body.Attributes["default"].Expr}
}

// byValue reports whether a lazyValue, which loading has computed, is written as its value and not as its definition.
func (p *conditionPrinter) byValue(lazy *lazyValue, d definition) bool {
	return d.syntax == nil || lazy.err == nil && !holdsBool(lazy.value)
}

// lazy writes a lazyValue, and remembers the result for its other uses.
func (p *conditionPrinter) lazy(lazy *lazyValue, d definition) expr.Printed {
	printed, done := p.printed[lazy]
	if done {
		return printed
	}
	p.printed[lazy] = expr.Term(lazy.address) // Two modules may refer to each other.
	if p.byValue(lazy, d) {
		printed = p.value(lazy.value)
	} else {
		printed = p.shorten(p.print(d))
	}
	p.printed[lazy] = printed
	return printed
}

// value writes a value. A collection is written as its full name, and a module as the object of its outputs.
func (p *conditionPrinter) value(value any) expr.Printed {
	if printed, err := expr.Literal(value); err == nil {
		return p.shorten(printed)
	}
	var parts []string
	switch v := value.(type) {
	case *lazyValue:
		return p.lazy(v, v.definition)
	case collection:
		return expr.Term(Ref{Node: v.ref.Node, Result: v.ref.Result}.String())
	case moduleValue:
		for _, name := range slices.Sorted(slices.Values(v.scope.doc.names("output"))) {
			parts = append(parts, name+" = "+p.declared(v.scope, v.scope.doc.byAddress["output."+name]).String())
		}
		return p.shorten(expr.Term("{" + strings.Join(parts, ", ") + "}"))
	}
	if list, ok := expr.List(value); ok {
		for _, element := range list {
			parts = append(parts, p.value(element).String())
		}
		return p.shorten(expr.Term("[" + strings.Join(parts, ", ") + "]"))
	}
	if object, ok := expr.AsObject(value); ok {
		for name, element := range object.All() {
			parts = append(parts, expr.Quote(name)+" = "+p.value(element).String())
		}
		return p.shorten(expr.Term("{" + strings.Join(parts, ", ") + "}"))
	}
	return expr.Term(expr.Describe(value))
}
