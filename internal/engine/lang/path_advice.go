package lang

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/internal/expr"
)

// A possiblePath is a string that a variable received from a file or command in another folder. If it was meant as
// a relative path, it now points to the wrong place. It is kept to explain a missing file later.
type possiblePath struct{ name, text string }

// maxPathSearch limits how many parts of one value are searched, because shared parts can make a value huge.
const maxPathSearch = 1000

// notePossiblePaths records the strings in a variable's value, except those already rebased as typed paths.
func (s *scope) notePossiblePaths(name string, value any, moved map[string]bool) {
	visited := 0
	var visit func(string, any)
	visit = func(name string, value any) {
		visited++
		if visited > maxPathSearch {
			return
		}
		if text, ok := value.(string); ok && text != "" && !moved[text] && !filepath.IsAbs(text) {
			s.possiblePaths = append(s.possiblePaths, possiblePath{name, text})
		} else if list, ok := expr.List(value); ok {
			for i, element := range list {
				visit(name+"["+strconv.Itoa(i)+"]", element)
			}
		} else if object, ok := expr.AsObject(value); ok {
			for key, element := range object.All() {
				visit(name+"."+key, element)
			}
		}
	}
	visit(name, value)
}

// pathAdvice returns advice if path came from a variable that was not declared as a path, and otherwise "". If
// isRoot is true, path is a corpus's root, which may also be the folder part of a glob.
func (s *scope) pathAdvice(path string, isRoot bool) string {
	for _, candidate := range s.possiblePaths {
		given := resolve(s.doc.dir, candidate.text)
		folder, _ := doublestar.SplitPattern(candidate.text)
		globbed := isRoot && strings.ContainsAny(candidate.text, "/*?[{") && resolve(s.doc.dir, folder) == path
		if globbed || given == path || strings.HasPrefix(path, given+string(filepath.Separator)) {
			return fmt.Sprintf("%s is plain text, and so is relative to %s, not to where it was given: "+
				"declare it as a path, as in type = path, list(path) or object({ file = path })", candidate.name,
				s.display(s.doc.path))
		}
	}
	if s.caller == nil {
		return ""
	}
	return s.caller.pathAdvice(path, isRoot)
}

// explainMissing adds advice to an error about a file, if the file is missing.
func (s *scope) explainMissing(path string, err error) error {
	if err == nil {
		return nil
	}
	return withAdvice(err, s.pathAdvice(path, false))
}

// ExplainMissing adds advice to a corpus's error, if its files are missing. It replaces the file system's own words.
func (n *Node) ExplainMissing(err error) error {
	cause, ok := errors.AsType[*fs.PathError](err)
	if ok && errors.Is(cause, fs.ErrNotExist) && err.Error() == cause.Error() {
		err = missingFile{fmt.Errorf("there is no file %s", cause.Path)}
	}
	return withAdvice(err, n.pathAdvice)
}

// withAdvice appends advice to an error about a missing file. It returns any other error unchanged.
func withAdvice(err error, advice string) error {
	switch {
	case advice == "" || !errors.Is(err, fs.ErrNotExist):
		return err
	case strings.HasSuffix(err.Error(), "?"):
		return fmt.Errorf("%w %s", err, advice)
	}
	return fmt.Errorf("%w; %s", err, advice)
}
