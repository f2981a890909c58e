package audit

import (
	"cmp"
	"fmt"
	"path"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
)

// A DiskFile is an output's file as it is on disk now.
type DiskFile struct {
	Exists bool
	Digest Pin
	// FromRun means that a run on this machine wrote the file, and nobody has edited it since.
	FromRun bool
	Value   stage.Value
}

func (c *comparer) outputs() []*Finding {
	var findings []*Finding
	for i, o := range c.Run.Outputs {
		findings = append(findings, c.output(o, c.now.Outputs[i]))
	}
	for _, o := range c.Baseline.Outputs {
		if c.now.output(o.Name) == nil && c.now.outputAt(o.Path) == nil {
			findings = append(
				findings,
				&Finding{Name: o.Name, Verdict: InputChanged, Reason: "it is no longer in the pipeline"},
			)
		}
	}
	return findings
}

func (c *comparer) output(o *history.Output, now *LockedOutput) *Finding {
	f := &Finding{Name: o.Name}
	was := cmp.Or(c.Baseline.output(o.Name), c.Baseline.outputAt(o.Path))
	if was == nil {
		f.Verdict, f.Reason = InputChanged, "it is new since the baseline"
		return f
	}
	var diff StageDiff
	if o.Error == "" {
		diff.add("", was.Files, now.Files)
	}
	recomputed := sync.OnceValue(func() map[string]stage.Value { return c.Rendered(o) })
	dropped, unknown := c.dropSameContent(&diff, 0, func(it *ItemDiff) (stage.Value, bool) {
		value, found := recomputed()[it.ID]
		return value, found
	})
	f.Checked, f.Differing = diff.Same+len(diff.Items), len(diff.Items)
	cause := c.cause(o.Needs)
	var note string
	if !c.IgnoreEdits {
		note = c.checkDisk(f, o, was, now, cause)
	}
	if dropped > 0 {
		note = cmp.Or(note, repacked)
	}
	switch {
	case f.Verdict == OutputEdited:
	case o.Waiting:
		f.Verdict, f.Reason, f.Skipped = Skipped, o.Error, len(was.Files)
	case cause != nil && cause.Verdict.Fails() && (o.Error != "" || len(diff.Items) > 0):
		f.follow(cause, cause.Verdict, "follows from %s")
	case o.Error != "":
		f.Verdict, f.Reason = Differs, "it fails now: "+o.Error
	case cause != nil && cause.Verdict == Skipped:
		f.skip(cause, "it is made from %s, which was not confirmed")
	case len(diff.Items) == 0:
		f.Verdict, f.Reason = Identical, note
	case cause != nil:
		f.follow(cause, Close, "it is made from %s, which is close")
		c.compareFiles(f, o, diff.Items, recomputed(), cause)
	case unknown == len(diff.Items):
		*f = Finding{Name: o.Name, Verdict: Skipped, Reason: noContentDigest, Skipped: f.Checked}
	default:
		f.Verdict, f.Item = Differs, path.Join(o.Path, diff.Items[0].ID)
		f.Reason = "its results are the same, but its block or the way that flow writes it has changed"
	}
	return f
}

// compareFiles compares the locked files on disk with the recomputed ones. Inputs that are only close may explain
// small differences in an output, but not large ones.
func (c *comparer) compareFiles(
	f *Finding, o *history.Output, changed []ItemDiff, recomputed map[string]stage.Value, cause *Finding,
) {
	worst, at, unseen := Close, "", false
	for _, it := range changed {
		verdict := Differs
		if disk := c.OnDisk(o, it.ID); it.Change == Changed {
			if !disk.isLocked(it.was.Digest) {
				unseen = true // The locked file is not on disk, and the lock has only its digest.
				continue
			}
			verdict = comparePrinted(disk.Value, recomputed[it.ID], c.tolerance(cause.Name))
		}
		if verdict != Close {
			worst, at = verdict, path.Join(o.Path, it.ID)
		}
		if verdict == Differs {
			break
		}
	}
	switch {
	case worst == Differs:
		f.Verdict, f.Item, f.Follows = Differs, at, ""
		f.Reason = fmt.Sprintf("%s is only close, and that does not explain how %s differs", cause.Name, at)
	case worst == Skipped:
		f.skip(cause, "its numbers, from %s, are only close, and are rounded or cannot be read")
	case unseen:
		f.skip(cause, "its numbers, from %s, are only close, and the locked file is not on disk to compare them with")
	}
}

// checkDisk fails the finding if a file on disk matches neither the baseline nor the recomputed output. It returns a
// note if none of the output's files is on disk, or if one differs only in its line ends or its compression.
func (c *comparer) checkDisk(f *Finding, o *history.Output, was, now *LockedOutput, cause *Finding) (note string) {
	recomputed, _ := indexItems(now.Files)
	absent := true
	for _, pinned := range was.Files {
		disk := c.OnDisk(o, pinned.ID)
		absent = absent && !disk.Exists
		fresh := recomputed[pinned.ID]
		if !disk.Exists || fresh != nil && disk.Digest == fresh.Digest {
			continue
		}
		// If the lock has a content digest, the recomputed file passes by that, so the file on disk must have it too.
		// Otherwise a lock could pair the bytes of an edited file with the content of the true one.
		if pinned.Content == nil && disk.isLocked(pinned.Digest) {
			if disk.Digest != pinned.Digest {
				note = "the file on disk differs only in its line ends, which git may change in a clone"
			}
			continue
		}
		if same, _ := c.holdsSame(&pinned, disk.Value); same {
			note = repacked
			continue
		}
		// A file may differ from run to run if its inputs do not repeat, or could not be recomputed.
		if disk.FromRun && (cause != nil || o.Waiting) {
			continue
		}
		f.Verdict = OutputEdited
		f.Item = path.Join(o.Path, pinned.ID)
		f.Differing = max(1, f.Differing)
		f.Reason = fmt.Sprintf("%s is not what the pipeline gives: it was edited", f.Item)
		if disk.FromRun {
			f.Reason = fmt.Sprintf("%s is from a run with other inputs or variables than the baseline's", f.Item)
		}
		break
	}
	if absent {
		return "as recomputed; it is not on disk"
	}
	return note
}
