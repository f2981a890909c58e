package sched

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/flow/flow/table"
)

// inOrder returns the elements in natural id order, without changing the slice. Most arrive in order, so it sorts only
// the late ones and merges them in.
func inOrder[T any](elements []T, id func(*T) string) []T {
	var late []int
	for i, latest := 1, 0; i < len(elements); i++ {
		if table.Natural(id(&elements[latest]), id(&elements[i])) > 0 {
			late = append(late, i)
		} else {
			latest = i
		}
	}
	if len(late) == 0 {
		return elements
	}
	byID := func(i, j int) int { return table.Natural(id(&elements[i]), id(&elements[j])) }
	sortedLate := slices.SortedStableFunc(slices.Values(late), byID)
	sorted := make([]T, 0, len(elements))
	for i := range elements {
		if len(late) > 0 && late[0] == i {
			late = late[1:]
			continue
		}
		for ; len(sortedLate) > 0 && byID(sortedLate[0], i) < 0; sortedLate = sortedLate[1:] {
			sorted = append(sorted, elements[sortedLate[0]])
		}
		sorted = append(sorted, elements[i])
	}
	return sorted
}

// sortByID returns the elements in natural id order, and keeps the order of those with equal ids. It suits elements in
// any order. It compares 16-byte prefixes as integers, and the ids only where those are equal.
func sortByID[T any](elements []T, id func(*T) string) []T {
	ordered := 1
	for ordered < len(elements) && table.Natural(id(&elements[ordered-1]), id(&elements[ordered])) <= 0 {
		ordered++
	}
	if ordered >= len(elements) {
		return elements
	}
	shared := id(&elements[0])
	for i := range elements {
		for !strings.HasPrefix(id(&elements[i]), shared) {
			shared = shared[:len(shared)-1]
		}
	}
	skipped := len(strings.TrimRight(shared, "0123456789"))
	type sortKey struct {
		high, low uint64
		at        int
	}
	keys := make([]sortKey, len(elements))
	for i := range keys {
		start := sortableStart(id(&elements[i])[skipped:])
		keys[i] = sortKey{binary.BigEndian.Uint64(start[:]), binary.BigEndian.Uint64(start[8:]), i}
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		if a.high != b.high {
			return cmp.Compare(a.high, b.high)
		} else if a.low != b.low {
			return cmp.Compare(a.low, b.low)
		}
		return cmp.Or(table.Natural(id(&elements[a.at]), id(&elements[b.at])), a.at-b.at)
	})
	sorted := make([]T, len(elements))
	for i, k := range keys {
		sorted[i] = elements[k.at]
	}
	return sorted
}

// sortableStart encodes the start of an id, so that two encodings that differ are in the natural order of their ids. A
// number becomes "0", its length and its digits, without leading zeros.
func sortableStart(id string) (start [16]byte) {
	for n := 0; id != "" && n < len(start); {
		length := 0
		for length < len(id) && '0' <= id[length] && id[length] <= '9' {
			length++
		}
		if length == 0 {
			start[n], id, n = id[0], id[1:], n+1
			continue
		}
		number := strings.TrimLeft(id[:length], "0")
		n += copy(start[n:], []byte{'0', byte(min(len(number), 255))})
		if len(number) >= 255 {
			break
		}
		n += copy(start[n:], number)
		id = id[length:]
	}
	return start
}
