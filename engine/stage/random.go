package stage

import (
	"encoding/binary"
	"strconv"

	"github.com/zeebo/blake3"
)

// Draw returns a number in [0, 1) that depends on the seed and the id alone.
// Samples and splits rank by it, so adding or editing an item redraws no other.
func Draw(seed int, id string) float64 {
	sum := blake3.Sum256([]byte(strconv.Itoa(seed) + "\x00" + id))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}
