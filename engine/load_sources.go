package engine

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/sched"
	"github.com/flow/flow/internal/engine/snapshot"
)

// Validate finds the errors that depend on the files on disk, such as a glob that matches nothing.
func (p *Project) Validate() error {
	_, err := p.resolve(Scope{})
	return err
}

// checkFiles reports corpora that cannot be listed, reply schemas that a model cannot use, and outputs that would
// overwrite an input.
func (p *Project) checkFiles(s *scope) error {
	var errs []error
	for _, node := range s.nodes {
		if err := cmp.Or(s.listings[node].Err, checkSchema(node)); err != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %s: %w", node.Range.Filename, node.Range.Start.Line, node.Name, err))
		}
	}
	if len(errs) == 0 {
		p.sources(s, p.writesNear, func(path, reader string) {
			for _, o := range p.Pipeline.Outputs {
				if len(errs) == 0 && (inside(o.Path, path) || o.Folder && inside(path, o.Path)) {
					errs = append(errs, fmt.Errorf("%s would write over %s, which %s reads", outputName(o),
						snapshot.Relative(p.Dir(), path), reader))
				}
			}
		})
	}
	if len(errs) > 0 {
		return UsageError{errors.Join(errs...)}
	}
	return nil
}

// writesNear reports whether an output lies in a folder, or holds it.
func (p *Project) writesNear(folder string) bool {
	return filepath.Dir(folder) == folder || // inside does not apply to the root
		slices.ContainsFunc(p.Pipeline.Outputs, func(o *lang.Output) bool {
			return inside(o.Path, folder) || inside(folder, o.Path)
		})
}

// sources visits the files and folders that the pipeline reads. It skips a corpus whose files are all in a folder that
// is not wanted.
func (p *Project) sources(s *scope, wanted func(folder string) bool, visit func(path, reader string)) {
	for _, path := range p.Pipeline.Read {
		if filepath.Ext(path) != "" {
			visit(path, "the pipeline")
		}
	}
	for _, node := range s.nodes {
		names := s.listings[node].Files
		if folder, _, ok := sched.CommonFolder(node.Dir, names); !ok || wanted(folder) {
			for _, name := range names {
				visit(sched.ResolvePath(node.Dir, name), node.Name)
			}
		}
		for _, file := range node.Files {
			visit(file.Path, node.Name)
		}
	}
}

// inside reports whether path is dir or lies below it. Both must be clean paths.
func inside(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

// Signature returns a string that changes whenever the pipeline, or a file that it reads, may have changed.
func (p *Project) Signature() string {
	var paths []string
	s := &scope{nodes: p.Pipeline.Nodes, listings: p.List(p.Pipeline.Nodes)}
	p.sources(s, func(string) bool { return true }, func(path, _ string) { paths = append(paths, path) })
	signature := p.Pipeline.SourceDigest + snapshot.Signature(paths)
	// A broken manifest lists no file, not even itself, so its error stands in for its contents.
	for _, node := range s.nodes {
		if err := s.listings[node].Err; err != nil {
			signature += err.Error()
		}
	}
	return signature
}
