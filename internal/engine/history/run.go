package history

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

// A Status says how a run ended.
type Status string

// These are the statuses of a run. Only a Complete run becomes the History's LastComplete.
const (
	Complete Status = "complete"
	Partial  Status = "partial" // The user asked for only some stages or items.
	Failed   Status = "failed"
	Stopped  Status = "stopped"
)

// A Run is one pass over a pipeline. Plans and audits also make a Run, but do not store it.
type Run struct {
	Number  int           `cbor:"Number"`
	Started time.Time     `cbor:"Started"`
	Took    time.Duration `cbor:"Took"`
	Status  Status        `cbor:"Status"`
	// StopReason says why a run whose Status is Stopped ended early.
	StopReason string `cbor:"StopReason,omitempty"`
	// Flow and Commit are the version and commit of the binary that made the run.
	Flow   string `cbor:"Flow"`
	Commit string `cbor:"Commit"`
	// Vars holds every variable as HCL. Given names those that were not left at their defaults.
	Vars    map[string]string `cbor:"Vars"`
	Given   []string          `cbor:"Given"`
	Stages  []*StageRun       `cbor:"Stages"`
	Outputs []*Output         `cbor:"Outputs"`
	Checks  []*Check          `cbor:"Checks"`
	// Unlocked counts the replies that the results depend on and that were not yet in the calls file.
	Unlocked int `cbor:"Unlocked,omitempty"`
	// ServerSettings holds, as JSON by stage, the settings for flow serve. Secrets are the strings among them that
	// locks and archives withhold.
	ServerSettings map[string]string `cbor:"ServerSettings,omitempty"`
	Secrets        []string          `cbor:"Secrets,omitempty"`
}

// A StageRun records what one corpus or stage block did in a run.
type StageRun struct {
	Name        string          `cbor:"Name"`
	Kind        string          `cbor:"Kind"`
	Fingerprint key.Fingerprint `cbor:"Recipe"`
	Inputs      []Input         `cbor:"Inputs"`
	Results     []Result        `cbor:"Results"`
	// Key covers all that the results depend on. It is zero unless they may be reused whole.
	Key key.Key `cbor:"Key"`
	// Settings covers the same, except the items of the joined inputs. It is set if the stage has parts to reuse.
	Settings *key.Key `cbor:"Settings,omitempty"`
	// TaskList is the digest of the stage's TaskList or PartList.
	TaskList store.Digest `cbor:"Trace"`
	// Epoch is the store's epoch at the time of the run.
	Epoch int `cbor:"Epoch"`

	// These four are copied from the stage's stage.Spec, which explains them.
	Gather   bool   `cbor:"Gather"`
	Splits   bool   `cbor:"Splits"`
	External bool   `cbor:"External"`
	Inexact  bool   `cbor:"Inexact"`
	GroupBy  string `cbor:"GroupBy"`
	// ByChunk means that tasks ran because their chunk changed, whether or not their own items did.
	ByChunk bool `cbor:"ByChunk,omitempty"`
	// Labels names the labels that the stage's tasks can see.
	Labels []string `cbor:"Labels"`
	// Steps names the stages that the tasks call, such as the rater of a steered story.
	Steps []string `cbor:"Steps,omitempty"`
	Installed
	// InstalledStamp changes whenever Installed does. It is empty if the stage runs no program.
	InstalledStamp string `cbor:"InstalledStamp,omitempty"`

	Counts
	// Failures holds the first few failures.
	Failures []Failure `cbor:"Failures"`
}

// Counts tallies a stage's tasks.
type Counts struct {
	Ran int `json:"ran"`
	// Read counts a corpus's new or changed items that need no computing, such as the rows of a table.
	Read   int `json:"read,omitempty"`
	Cached int `json:"cached"`
	Failed int `json:"failed"`
	// Skipped tasks were left out, or lacked an input.
	Skipped int `json:"skipped"`
	// In a plan, ToRun counts the tasks that will run, and Waiting those that may run once their inputs exist.
	ToRun   int `json:"-"`
	Waiting int `json:"-"`
	// Uncounted means that a waiting task stands for a number of tasks that is not yet known.
	Uncounted bool `json:"-"`
}

// Total is the number of tasks.
func (c Counts) Total() int {
	return c.Ran + c.Read + c.Cached + c.Failed + c.Skipped + c.ToRun + c.Waiting
}

// An Input is an edge of the graph: the parameter Param reads the result Result of the stage Stage. Whole means that
// every task gets all of its items.
type Input struct {
	Param  string `cbor:"Param"`
	Stage  string `cbor:"Stage"`
	Result string `cbor:"Result"`
	Whole  bool   `cbor:"Whole"`
}

// String returns the name by which a pipeline refers to the collection.
func (i Input) String() string {
	if i.Result == "" {
		return i.Stage
	}
	return i.Stage + "." + i.Result
}

// A Result is one of a stage's collections.
type Result struct {
	Name string `cbor:"Name"`
	// Role says what the result holds, such as "figure". Unrepeatable means that its bytes differ from run to run.
	Role         string `cbor:"Role"`
	Unrepeatable bool   `cbor:"Unrepeatable"`
	// Digest is the digest of the result's Items.
	Digest store.Digest `cbor:"Digest"`
	// Items counts the items that are ready, and Placeholders counts the rest.
	Items        int `cbor:"Items"`
	Placeholders int `cbor:"Holes"`
}

// A Task is one element of a stage's task list.
type Task struct {
	_  struct{} `cbor:",toarray"`
	ID string
	// Key is zero if an input was missing.
	Key   key.Key
	State item.State
	Ran   bool
	// Origin is the file, and perhaps the line, that a corpus item came from.
	Origin string
	// InChunk means that the task ran along with its whole chunk, and so perhaps with no change of its own.
	InChunk bool `cbor:"-"`
}

// A Failure is a task's error. If Item is empty, the error may belong to the whole stage.
type Failure struct {
	Item    string `json:"item"`
	Message string `json:"message"`
	// Log is what the task wrote before it failed.
	Log *item.Ref `json:"-" cbor:"log,omitempty"`
	// Unrecorded means that the task needed a reply that was not recorded, and was not allowed to call the model.
	Unrecorded bool `json:"-" cbor:"unrecorded,omitempty"`
	// Sandboxed means that the sandbox seems to have stopped the task's program.
	Sandboxed bool `json:"-" cbor:"sandboxed,omitempty"`
}

// An Output is what an output block put on disk.
type Output struct {
	Name string `cbor:"Name"`
	// Path is relative to the pipeline's folder, with forward slashes.
	Path string `cbor:"Path"`
	// Needs lists the results that the output reads.
	Needs []Input `cbor:"Needs"`
	Key   key.Key `cbor:"Key"`
	Files []File  `cbor:"Files"`
	// Error says why there are no files. Waiting means that the cause is a missing result.
	Error   string `cbor:"Error,omitempty"`
	Waiting bool   `cbor:"Waiting,omitempty"`
}

// A File is an output's file. Its Name is empty unless the output is a folder.
type File struct {
	_      struct{} `cbor:",toarray"`
	Name   string
	Digest store.Digest
}

// A Check is the outcome of a check block.
type Check struct {
	Name    string       `json:"name"`
	Key     key.Key      `json:"-" cbor:"key"`
	Needs   []Input      `json:"-" cbor:"needs"`
	Outcome CheckOutcome `json:"outcome"`
	Message string       `json:"message,omitempty"`
	// Condition is the condition's canonical source. It is empty in runs from before locks pinned it.
	Condition string `json:"-" cbor:"condition,omitempty"`
}

// A CheckOutcome says whether a check passed.
type CheckOutcome string

// These are the outcomes of a check. It is skipped if the results that it reads are incomplete.
const (
	CheckPassed  CheckOutcome = "passed"
	CheckFailed  CheckOutcome = "failed"
	CheckSkipped CheckOutcome = "skipped"
)

// Stage returns the stage of that name, or nil. The run may be nil.
func (r *Run) Stage(name string) *StageRun {
	if r == nil {
		return nil
	}
	if i := slices.IndexFunc(r.Stages, func(s *StageRun) bool { return s.Name == name }); i >= 0 {
		return r.Stages[i]
	}
	return nil
}

// Result returns the result of that name, or nil. The stage may be nil.
func (s *StageRun) Result(name string) *Result {
	if s == nil {
		return nil
	}
	if i := slices.IndexFunc(s.Results, func(r Result) bool { return r.Name == name }); i >= 0 {
		return &s.Results[i]
	}
	return nil
}

// Corpus is the kind of a corpus block.
const Corpus = "corpus"

// GivenVars returns the variables that the caller set.
func (r *Run) GivenVars() map[string]string {
	given := map[string]string{}
	for _, name := range r.Given {
		given[name] = r.Vars[name]
	}
	return given
}

// Counts adds up the tasks of all stages.
func (r *Run) Counts() Counts {
	var sum Counts
	for _, s := range r.Stages {
		sum.Ran += s.Ran
		sum.Read += s.Read
		sum.Cached += s.Cached
		sum.Failed += s.Failed
		sum.Skipped += s.Skipped
		sum.ToRun += s.ToRun
		sum.Waiting += s.Waiting
		sum.Uncounted = sum.Uncounted || s.Uncounted
	}
	return sum
}

// SameAs reports whether the run executed no task and has the same results as last, which may be nil.
func (r *Run) SameAs(last *Run) bool {
	if counts := r.Counts(); last == nil || counts.Ran+counts.Failed > 0 {
		return false
	}
	return r.Status == last.Status && r.StopReason == last.StopReason && r.Flow == last.Flow &&
		maps.Equal(r.Vars, last.Vars) && slices.Equal(r.Given, last.Given) && maps.Equal(r.ServerSettings, last.ServerSettings) &&
		slices.EqualFunc(r.Stages, last.Stages, func(a, b *StageRun) bool {
			return a.Name == b.Name && a.Key == b.Key && slices.Equal(a.Results, b.Results) &&
				slices.Equal(a.Fingerprint, b.Fingerprint) && slices.Equal(a.Inputs, b.Inputs)
		}) &&
		slices.EqualFunc(r.Outputs, last.Outputs, func(a, b *Output) bool { return a.Key == b.Key && a.Path == b.Path }) &&
		slices.EqualFunc(r.Checks, last.Checks, func(a, b *Check) bool { return a.Key == b.Key })
}

// Check returns the check that has this key, or nil. The run may be nil.
func (r *Run) Check(k key.Key) *Check {
	if r == nil {
		return nil
	}
	if i := slices.IndexFunc(r.Checks, func(c *Check) bool { return c.Key == k }); i >= 0 {
		return r.Checks[i]
	}
	return nil
}

// TallyChecks counts the outcomes: "2 passed, 1 failed".
func TallyChecks(checks []*Check) string {
	counts := map[CheckOutcome]int{}
	for _, check := range checks {
		counts[check.Outcome]++
	}
	var parts []string
	for _, outcome := range []CheckOutcome{CheckPassed, CheckFailed, CheckSkipped} {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	return strings.Join(parts, ", ")
}
