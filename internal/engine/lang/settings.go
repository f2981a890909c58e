package lang

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/expr"
)

// A setting is a value that the user gave to a root variable.
type setting struct {
	rawValue
	err error
	// fromFlag is true if the value is the raw text after "--var name=". The variable's type decides how to parse
	// it.
	fromFlag bool
}

// readSettings collects the values that the caller gave to root variables. Later sources override earlier ones.
func (l *loader) readSettings(root *document) {
	for name, source := range l.config.Pinned {
		// Ignore a pinned variable that no longer exists. If it mattered, the results will differ.
		if d, ok := root.byAddress["var."+name]; ok {
			value, err := constant(source)
			if source == "" {
				err = errorAt(d.where, "var.%s is sensitive, so the run did not save it; give it again with --var", name)
			} else if err != nil {
				err = errorAt(d.where, "the pinned value of var.%s: %w", name, err)
			}
			l.given[name] = setting{rawValue: rawValue{value: value, where: d.where, dir: root.dir}, err: err}
		}
	}
	for _, file := range l.config.VarFiles {
		l.report("", l.readVarFile(root, file))
	}
	cwd, err := filepath.Abs(".")
	l.report("", err)
	for _, name := range slices.Sorted(maps.Keys(l.config.Vars)) {
		l.report("", l.set(root, name, setting{rawValue: rawValue{value: l.config.Vars[name], dir: cwd}, fromFlag: true}))
	}
}

func (l *loader) set(root *document, name string, to setting) error {
	if _, ok := root.byAddress["var."+name]; !ok {
		return expr.Unknown(name, root.names("var"), "%s has no variable %q", l.display(root.path), name)
	}
	l.given[name] = to
	return nil
}

// readVarFile reads lines of name = value, or a JSON object.
func (l *loader) readVarFile(root *document, file string) error {
	path, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	source, err := l.text(path, maxSourceBytes)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if strings.HasPrefix(strings.TrimSpace(source), "{") {
		return l.readJSONVars(root, path, source)
	}
	body, err := l.parse(l.display(path), source)
	if err != nil {
		return err
	}
	for _, block := range body.Blocks {
		l.report("", errorAt(block.TypeRange, "a file of variables holds no blocks; write NAME = VALUE on each line"))
	}
	for _, attribute := range attributes(body) {
		value, err := evalConstant(attribute.Expr)
		to := setting{rawValue: rawValue{value: value, where: attribute.Expr.Range(), dir: dir}, err: l.reported("", err)}
		l.report("", at(attribute.NameRange, l.set(root, attribute.Name, to)))
	}
	return nil
}

func (l *loader) readJSONVars(root *document, path, source string) error {
	value, err := constant("jsondecode(" + expr.Quote(source) + ")")
	if err != nil {
		return fmt.Errorf("%s: %w", l.display(path), err)
	}
	object, _ := expr.AsObject(value)
	for name, value := range object.All() {
		to := setting{rawValue: rawValue{value: value, dir: filepath.Dir(path)}}
		if d, ok := root.byAddress["var."+name]; ok {
			to.where = d.where
		}
		l.report("", l.set(root, name, to))
	}
	return nil
}

// constant evaluates HCL source that does not come from a file and has no references.
func constant(source string) (any, error) {
	if err := expr.CheckNesting([]byte(source), "", hclsyntax.LexExpression); err != nil {
		return nil, fmt.Errorf("%s", err.Error())
	}
	syntax, diagnostics := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, expr.FromDiagnostic(diagnostics[0]).Err
	}
	value, err := evalConstant(syntax)
	if err != nil {
		// Drop the position, which is not in any file, so that the caller can add a better one.
		return nil, fmt.Errorf("%s", err.Error())
	}
	return value, nil
}

func evalConstant(syntax hclsyntax.Expression) (any, error) {
	compiled, err := expr.Compile(syntax, expr.Env{Strict: true, Lookup: func(name string) (any, error) {
		return nil, fatal{fmt.Errorf("unknown name %q; this value cannot refer to anything, and text goes in quotes", name)}
	}})
	if err != nil {
		return nil, err
	}
	return compiled.Value(nil)
}

// typeOfDefault guesses how to read --var for a variable that has a default and no type.
func typeOfDefault(example any) valueType {
	switch example.(type) {
	case nil:
		return anyType
	case string:
		return valueType{name: "string"}
	case float64:
		return valueType{name: "number"}
	case bool:
		return valueType{name: "bool"}
	}
	return anyType
}

// parseFlagValue parses the text after "--var name=". The text stays a string unless the variable needs another
// type, so that 007 and 2024-01-31 are not read as arithmetic.
func parseFlagValue(text string, shape valueType) (any, error) {
	trimmed := strings.TrimSpace(text)
	number, notNumber := expr.Number(trimmed)
	flag, notBool := expr.Bool(trimmed)
	switch {
	case shape.name == "string" || shape.name == "path":
		return text, nil
	case trimmed == "null":
		return nil, nil
	case strings.IndexAny(trimmed, `[{"`) == 0:
		value, err := constant(trimmed)
		if err != nil {
			summary, _ := cutAdvice(err.Error())
			return nil, fmt.Errorf(`%s; keep the shell from taking the quotes, as in --var 'names=["a", "b"]'`, summary)
		}
		return value, nil
	case notBool == nil:
		return flag, nil
	case notNumber == nil && (shape.name == "number" || jsonText(number) == trimmed):
		return number, nil
	}
	return text, nil
}
