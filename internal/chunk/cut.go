package chunk

// Large is the number of items from which a collection is kept in chunks.
const Large = 1000

// A chunk has from minItems to MaxItems items, and about minItems + meanExtra on average. Only a collection's last
// chunk, or one from which a stage has dropped items, has fewer.
const (
	minItems  = 256
	meanExtra = 512
	MaxItems  = 4096
)

// A Span is the items from Start up to End.
type Span struct{ Start, End int }

// Ends reports whether a chunk ends when it has n items, of which the last has this id. That depends on a hash of the
// id, so adding or removing an item changes its own chunk, and seldom another.
func Ends(n int, id string) bool { return n >= MaxItems || n >= minItems && hash(id)%meanExtra == 0 }

// Cut divides n items, which are sorted by id, into chunks.
func Cut(n int, id func(i int) string) []Span {
	var spans []Span
	for start, end := 0, 1; end <= n; end++ {
		if end == n || Ends(end-start, id(end-1)) {
			spans, start = append(spans, Span{start, end}), end
		}
	}
	return spans
}

// hash is FNV-1a, with its upper bits mixed into the lower ones. Changing it would change every stored chunk.
func hash(id string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(id) {
		h = (h ^ uint64(id[i])) * 1099511628211
	}
	return (h ^ h>>32) * 0x9e3779b97f4a7c15 >> 32
}
