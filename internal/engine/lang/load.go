package lang

import (
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/flow/flow/engine/stage"
)

// A loader holds the state of one Load. Deferred expressions keep it so that they can be evaluated later.
type loader struct {
	config      Config
	kinds       map[string]stage.Kind
	pipeline    *Pipeline
	diagnostics diagnosticList

	// cwd is what file names in messages are relative to, if they are inside it.
	cwd       string
	documents map[string]*document
	// texts holds the sources that messages quote, by the name in their ranges.
	texts map[string]string
	// diskCache holds the answer to every file system query, so that repeating a query gives the same answer.
	diskCache map[diskQuery]valueOrError
	// read holds the paths of the files that loading read or tried to read.
	read       map[string]bool
	sourceHash *blake3.Hasher

	// given holds the values that the user gave to root variables.
	given       map[string]setting
	secrets     []secret
	outputPaths map[string]pathOwner
	instances   int

	// stack holds the values that are being computed, innermost last. It is used to describe cycles.
	stack []*lazyValue
	// disabled is the last disabled block that the current expression referred to. It is used to explain a null.
	disabled string

	// mu guards evaluation after Load has returned. afterRun is set only during such an evaluation.
	mu       sync.Mutex
	afterRun *deferredEval
}

func newLoader(config Config) *loader {
	l := &loader{
		config:      config,
		kinds:       map[string]stage.Kind{},
		pipeline:    &Pipeline{Vars: map[string]string{}},
		diagnostics: diagnosticList{seen: map[diagnosticKey]bool{}},
		documents:   map[string]*document{},
		texts:       map[string]string{},
		diskCache:   map[diskQuery]valueOrError{},
		read:        map[string]bool{},
		sourceHash:  blake3.New(),
		given:       map[string]setting{},
		outputPaths: map[string]pathOwner{},
	}
	for _, kind := range config.Kinds {
		l.kinds[kind.Name] = kind
	}
	return l
}

// Load reads a pipeline file and its modules. An error is an *Errors, which holds every problem that was found.
func Load(file string, config Config) (*Pipeline, error) {
	l := newLoader(config)
	l.report("", l.load(file))
	if err := l.errors(); err != nil {
		return nil, err
	}
	l.pipeline.dropLogins()
	l.pipeline.Read = l.readFiles()
	l.pipeline.SourceDigest = hex.EncodeToString(l.sourceHash.Sum(nil))
	return l.pipeline, nil
}

func (l *loader) load(file string) error {
	path, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	l.cwd, _ = os.Getwd() // without it, messages give whole paths
	l.pipeline.File = path
	root, err := l.document(path)
	if err != nil {
		return err
	}
	l.readSettings(root)
	l.pipeline.root = l.newScope(root, nil)
	l.pipeline.root.finish()
	l.refuseOverwrites()
	l.checkProbabilities()
	l.noteUnequalDraws()
	return nil
}

// addToDigest adds strings to the hash that becomes Pipeline.SourceDigest.
func (l *loader) addToDigest(parts ...string) {
	for _, part := range parts {
		fmt.Fprintf(l.sourceHash, "%d:%s", len(part), part)
	}
}

func (l *loader) readFiles() []string { return slices.Sorted(maps.Keys(l.read)) }

func (l *loader) kindNames() []string { return slices.Sorted(maps.Keys(l.kinds)) }
