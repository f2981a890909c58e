package audit

import (
	"bytes"
	"os"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/store"
)

// maxConverted is the size of the largest file whose line ends are examined.
const maxConverted = 256 << 20

// LineEndDigests returns the digests that a text would have if all its lines ended in LF, and if all ended in CRLF.
// It returns none for a file that is binary, too large or unreadable.
func LineEndDigests(file stage.Value) []store.Digest {
	if file.Size() > maxConverted {
		return nil
	}
	data, err := file.Bytes()
	if err != nil || bytes.IndexByte(data, 0) >= 0 { // git leaves binary files alone.
		return nil
	}
	unix := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return []store.Digest{store.Sum(unix), store.Sum(bytes.ReplaceAll(unix, []byte("\n"), []byte("\r\n")))}
}

// differsInLineEnds reports whether the file would have the pinned digest with other line ends.
func (d DiskFile) differsInLineEnds(pinned Pin) bool {
	return slices.ContainsFunc(LineEndDigests(d.Value), func(digest store.Digest) bool { return PinOf(digest) == pinned })
}

// isLocked reports whether the file is the pinned one, apart from its line ends.
func (d DiskFile) isLocked(pinned Pin) bool {
	return d.Exists && (d.Digest == pinned || d.differsInLineEnds(pinned))
}

// NoteLineEnds adds a likely cause to the first failure if the lock has Windows line ends. flow never writes those, so
// git has converted the clone, and with it any script or text that is read byte for byte.
func (r *Report) NoteLineEnds(lockFile string) {
	first := r.First()
	if first == nil {
		return
	}
	if text, _ := os.ReadFile(lockFile); bytes.Contains(text, []byte("\r\n")) {
		first.Reason += "; git seems to have changed the line ends of this clone's files, so try " +
			"`git clone -c core.autocrlf=false`"
	}
}
