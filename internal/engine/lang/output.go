package lang

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
)

// destination holds an output block's arguments, other than value and the format options.
type destination struct {
	Path        string `flow:"path" doc:"The file to write. Its extension chooses the format, and a final slash makes it a folder. An output without a path only exports a value from a module."`
	Description string `flow:"description" doc:"What the output is, for those who read the pipeline."`
}

// A pathOwner is the output block that writes a path.
type pathOwner struct {
	address, path string
	where         hcl.Range
}

// output builds an output block. It returns the block's lazyValue, which is what a module exports.
func (in *instance) output() (any, error) {
	var to destination
	var options any = &struct{}{}
	if in.config.OutputOptions != nil {
		options = in.config.OutputOptions()
	}
	d := in.decodeBlock(append([]string{"value"}, sweepArguments...), options, &to)
	syntax, err := in.required(in.block, "value")
	if err != nil {
		return nil, err
	}
	lazy := in.newLazy(syntax)
	value, err := in.get(lazy)
	if to.Path == "" || value == nil && err == nil || err != nil && !isNeedsResults(err) {
		return lazy, nil
	}
	d.validate(options)
	output := &Output{Name: in.shortName(), Path: resolve(in.doc.dir, to.Path), Options: options}
	output.Folder = strings.HasSuffix(filepath.ToSlash(to.Path), "/")
	if c, ok := value.(collection); ok {
		output.Ref = &c.ref
	} else {
		output.Value = in.deferred(lazy, syntax.Range(), tableOrCell)
		in.checkRowsColumns(syntax)
	}
	if checker, ok := options.(formatChecker); ok && !d.failed {
		if err := checkFormat(checker, output, value); err != nil {
			d.failAt("path", err)
		}
	}
	in.report(in.address, in.reservePath(output.Path, d.ranges["path"]))
	in.pipeline.Outputs = append(in.pipeline.Outputs, output)
	return lazy, nil
}

// A formatChecker is output options that can tell before a run that a file's format cannot hold its value.
type formatChecker interface {
	CheckResult(path string, results []stage.Result, result string, bare bool) error
	CheckTable(path string) error
	CheckValue(path string, value any) error
}

// checkFormat checks an output's path against its value. The value is nil if it waits for results.
func checkFormat(checker formatChecker, output *Output, value any) error {
	path := output.Path
	if output.Folder {
		path += "/"
	}
	if ref := output.Ref; ref != nil {
		if err := checker.CheckResult(path, ref.Node.Spec.Results, ref.Result, ref.Bare); err != nil {
			return err
		}
		// Only a table has columns other than text.
		if err := checker.CheckTable(path); err != nil && len(ref.Header().Columns.Without("text").Known) > 0 {
			return err
		}
		return nil
	}
	if value != nil {
		value, _ = tableOrCell(value) // a value that cannot be converted is reported when it is evaluated
	}
	return checker.CheckValue(path, value)
}

func (in *instance) newLazy(syntax hclsyntax.Expression) *lazyValue {
	compute := func() (any, error) { return in.eval(syntax) }
	return &lazyValue{address: in.address, compute: compute, definition: definition{in, syntax}}
}

// shortName is an output's or check's address without the word for its block.
func (in *instance) shortName() string {
	return in.prefix() + strings.TrimPrefix(in.address, in.prefix()+in.group+".")
}

// checkWritable refuses a value that is neither one collection nor plain data.
func checkWritable(value any) error {
	var err error
	leaves(value, func(leaf any) {
		if _, opaque := leaf.(expr.Opaque); opaque {
			err = fmt.Errorf("value: %w", expectedCollection(value))
		}
	})
	return err
}

// reservePath reserves a path for an output, and fails if another has it. It ignores letter case, as macOS and Windows
// do.
func (in *instance) reservePath(path string, where hcl.Range) error {
	if err := in.guard(path, true); err != nil {
		return at(where, err)
	}
	earlier, taken := in.outputPaths[strings.ToLower(path)]
	if !taken {
		in.outputPaths[strings.ToLower(path)] = pathOwner{in.address, path, where}
		return nil
	}
	advice := "give each its own path"
	if earlier.where == where {
		advice = "put each.key, or a variable of the module, in the path"
	}
	return errorAt(where, "%s is also written by %s; %s", in.display(path), earlier.address, advice)
}

// refuseOverwrites refuses an output that would replace a file which the pipeline reads.
func (l *loader) refuseOverwrites() {
	sources := maps.Clone(l.read)
	for _, node := range l.pipeline.Nodes {
		for _, file := range node.Files {
			sources[file.Path] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(l.outputPaths)) {
		if w := l.outputPaths[key]; sources[w.path] {
			l.report(w.address, errorAt(w.where, "%s is a file that the pipeline reads; write the output elsewhere",
				l.display(w.path)))
		}
	}
}

var checkArguments = []string{"condition", "message", "for_each", "enabled"}

// check adds a check block to the pipeline. Its condition and message are evaluated after the run.
func (in *instance) check() (any, error) {
	body := in.block.Body
	in.refuseBlocks(body)
	in.onlyArguments(body, checkArguments...)
	condition, err := in.required(in.block, "condition")
	if err != nil {
		return nil, err
	}
	// The default message is the condition's source.
	written := in.texts[condition.Range().Filename][condition.Range().Start.Byte:condition.Range().End.Byte]
	oneLine := strings.Join(strings.Fields(written), " ")
	message, where := &lazyValue{compute: func() (any, error) { return oneLine, nil }}, in.where
	if attribute, ok := body.Attributes["message"]; ok {
		message, where = in.newLazy(attribute.Expr), attribute.Expr.Range()
	}
	check := &Check{
		Name:      in.shortName(),
		Condition: in.deferred(in.newLazy(condition), condition.Range(), conditionValue),
		Message:   in.deferred(message, where, func(value any) (any, error) { return expr.String(value) }),
		Source:    definition{in, condition}.canonical,
	}
	if !in.checkOnly {
		in.pipeline.Checks = append(in.pipeline.Checks, check)
		in.checkRowsColumns(condition)
	}
	return nil, nil
}

// conditionValue converts a check's condition to a bool. Null, which a missing cell causes, counts as false.
func conditionValue(value any) (any, error) {
	if _, isList := expr.List(value); isList {
		return nil, errors.New("the condition is a list; wrap it in alltrue() or anytrue()")
	}
	if value == nil {
		return false, nil
	}
	return expr.Bool(value)
}

// tableOrCell converts an output's value to a table if it is a list of objects, and otherwise to a cell.
func tableOrCell(value any) (any, error) {
	if err := checkWritable(value); err != nil {
		return nil, err
	}
	if rows, err := expr.Table(value); rows != nil || err != nil {
		return rows, err
	}
	return expr.Cell(value)
}
