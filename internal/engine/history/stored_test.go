package history

import (
	"testing"

	"github.com/flow/flow/internal/storedtest"
)

func TestStoredFieldsAreTagged(t *testing.T) {
	storedtest.RequireTags(t, "cbor", Run{}, Head{}, Output{}, Collection{}, TaskList{}, PartList{}, Origins{})
}
