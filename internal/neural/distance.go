package neural

import "math/bits"

// distanceBuckets is how many classes of distance MPNet has learnt a bias for.
const distanceBuckets = 32

// A distanceBias holds, for each attention head, what is added to the score of a query for a key. The index is the
// query's position less the key's, counted from the middle of the slice.
type distanceBias [][]float32

func (l *loader) distanceBias(name string, heads, positions int) distanceBias {
	learnt := l.table(name, distanceBuckets, heads)
	if l.err != nil {
		return nil
	}
	// The margin is for a tile's lanes and a panel's rows that lie outside the sequence.
	reach, bias := positions+lanes+panelRows, make(distanceBias, heads)
	for head := range bias {
		for distance := -reach; distance <= reach; distance++ {
			bias[head] = append(bias[head], learnt.row(distanceBucket(distance))[head*panelRows])
		}
	}
	return bias
}

// distanceBucket gives each distance below 8 a bucket of its own. From there, each bucket is √2 times as wide as
// the one before. Keys that come after the query have the second half of the buckets.
func distanceBucket(distance int) int {
	const half, exact = distanceBuckets / 2, 8
	switch {
	case distance < 0:
		return half + distanceBucket(-distance)
	case distance < exact:
		return distance
	}
	return min(half-1, exact+bits.Len64(uint64(distance)*uint64(distance)/(exact*exact))-1)
}

// fill sets a tile of attention scores, which has a row for each key, to their biases.
func (d distanceBias) fill(scores []float32, s tilePart) {
	bias := d[s.head]
	firstLane := len(bias)/2 + s.position() - s.lanes.from
	for key := range len(scores) / lanes {
		copy(scores[key*lanes:][:lanes], bias[firstLane-key:])
	}
}
