package store

import (
	"encoding/hex"

	"github.com/zeebo/blake3"
)

// A Digest is the BLAKE3 of some bytes.
type Digest [32]byte

// Sum returns the digest of data.
func Sum(data []byte) Digest { return blake3.Sum256(data) }

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// Short is enough of the digest for a person to tell two apart.
func (d Digest) Short() string { return hex.EncodeToString(d[:6]) }
