package audit

import (
	"errors"
	"io"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/content"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
)

// This file compares compressed files by what they hold, since their bytes depend on the library that wrote them.

// maxUnpacked is the size of the largest file that is compared by what it holds.
const maxUnpacked = 512 << 20

// contentOf returns the digest of what a compressed file holds, or nil for any other value and for one that cannot be
// read. Those are compared by their bytes.
func contentOf(file stage.Value) *Pin {
	if file.Type() != stage.BytesType || file.Size() > maxUnpacked {
		return nil
	}
	stream, err := file.Open()
	if err != nil {
		return nil
	}
	start := make([]byte, content.SignatureSize)
	if _, err := io.ReadFull(stream, start); errors.Join(err, stream.Close()) != nil || !content.Known(start) {
		return nil
	}
	data, err := file.Bytes()
	if digest, ok := content.Digest(data); ok && err == nil {
		return new(PinOf(digest))
	}
	return nil
}

// findLockedFile looks for the file that a locked item pins, in the store and among the outputs on disk.
func (c *comparer) findLockedFile(was *LockedItem) (stage.Value, bool) {
	if value, found := c.Baseline.value(&LockedResult{Type: stage.BytesType}, was); found {
		return value, true
	}
	if c.outputFiles == nil {
		c.outputFiles = map[Pin][]func() DiskFile{}
		for _, o := range c.Baseline.Outputs {
			for _, file := range o.Files {
				onDisk := func() DiskFile { return c.OnDisk(&history.Output{Path: o.Path}, file.ID) }
				c.outputFiles[file.Digest] = append(c.outputFiles[file.Digest], onDisk)
			}
		}
	}
	for _, onDisk := range c.outputFiles[was.Digest] {
		if disk := onDisk(); disk.isLocked(was.Digest) {
			return disk.Value, true
		}
	}
	return stage.Value{}, false
}

// holdsSame reports whether a compressed file holds what a locked one did. unknown means that nothing says what that
// was: a version 1 lock has no content digests, and the file that it pins was not found.
func (c *comparer) holdsSame(was *LockedItem, file stage.Value) (same, unknown bool) {
	now, locked := contentOf(file), was.Content
	if now == nil {
		return false, false
	}
	if locked == nil {
		lockedFile, found := c.findLockedFile(was)
		if !found {
			return false, c.Baseline.Format == 1
		}
		locked = contentOf(lockedFile)
	}
	return locked != nil && *locked == *now, false
}

// dropSameContent removes from d.Items[from:] each file that has the same content in other bytes. It returns how many
// it removed, and for how many of the rest the locked content is unknown. file returns an item's recomputed value.
func (c *comparer) dropSameContent(
	d *StageDiff, from int, file func(*ItemDiff) (stage.Value, bool),
) (dropped, unknown int) {
	rest := slices.DeleteFunc(d.Items[from:], func(it ItemDiff) bool {
		if it.Change != Changed || it.was == nil || it.now == nil || it.was.Edited {
			return false
		}
		value, found := file(&it)
		if !found {
			return false
		}
		same, isUnknown := c.holdsSame(it.was, value)
		if isUnknown {
			unknown++
		}
		return same
	})
	dropped = len(d.Items) - from - len(rest)
	d.Items, d.Same = d.Items[:from+len(rest)], d.Same+dropped
	return dropped, unknown
}

// These are reasons in a Finding.
const (
	repacked        = "the same content, in other bytes"
	noContentDigest = "a version 1 lock pins only its bytes, which depend on a compressor, and the locked file is " +
		"not here to compare"
)

// isVersionChange reports whether a change is that of a kind's version.
func isVersionChange(change key.Change) bool { return change.Class == key.Version }
