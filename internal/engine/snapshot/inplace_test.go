package snapshot

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/flow/flow/store"
)

func TestAFileThatIsReadInPlaceMustHaveItsDigest(t *testing.T) {
	path, changed := filepath.Join(t.TempDir(), "rows.csv"), errors.New("changed")
	for text, want := range map[string]error{"id\n1\n": nil, "id\n2\n": changed, "id\n": changed} {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		file, err := OpenChecked(path, store.Sum([]byte("id\n1\n")), changed)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(file); string(got) != text || !errors.Is(err, want) || file.Close() != nil {
			t.Errorf("%q gave %q and %v", text, got, err)
		}
	}
}
