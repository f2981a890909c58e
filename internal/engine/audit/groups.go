package audit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"math/bits"

	"github.com/zeebo/blake3"

	"github.com/flow/flow/internal/engine/item"
)

// A lock lists up to maxListed items of a result. It pins a larger result in groupCount groups, which a hash of the id
// chooses, so that the lock's size is bounded and an added item changes one line. docs/formats.md gives the arithmetic.
const (
	maxListed  = 10_000
	groupCount = 256
	// maxRecoverableID is the length of the longest id that can be named after its item was removed.
	maxRecoverableID = 64
	// prime is the modulus of a Checksum's sums.
	prime = 1<<61 - 1
)

// A Group pins some of a large result's items.
type Group struct {
	Count int
	// Values covers the items' ids and digests, and Labels their ids and labels.
	Values, Labels Checksum
	// IDs is the exclusive or of the ids, from which one that is missing can be recovered.
	IDs    []byte
	Floats *FloatSummary
	// incomplete means that the run did not compute one of the group's items.
	incomplete bool
}

// A Checksum covers a list of hashes, one for each item. Digest alone decides whether two lists are equal. Sum adds up
// the hashes, and Weighted the hashes times their ids' numbers. If one item differs, the change in Weighted is
// therefore the change in Sum times its id's number.
type Checksum struct {
	Digest        Pin
	Sum, Weighted uint64
}

// hashID returns the group of an id, and the number that stands for the id in a Checksum.
func hashID(id string) (group int, number uint64) {
	hash := blake3.Sum256([]byte(id))
	return int(hash[0]), binary.LittleEndian.Uint64(hash[8:]) % prime
}

// GroupOf names the group that pins an id in a large result.
func GroupOf(id string) string {
	group, _ := hashID(id)
	return groupName(group)
}

func groupName(group int) string { return fmt.Sprintf("%02x", group) }

func multiplyModPrime(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return bits.Rem64(high, low, prime)
}

// differingID returns the number of the id in which two lists differ, if they differ in one. Otherwise it returns a
// number that no id has, except by a chance of 1 in 2⁶¹ for each.
func differingID(was, now Checksum) (number uint64) {
	sum, weighted := (now.Sum+prime-was.Sum)%prime, (now.Weighted+prime-was.Weighted)%prime
	inverse := new(big.Int).ModInverse(new(big.Int).SetUint64(sum), big.NewInt(prime))
	if inverse == nil {
		return prime
	}
	return multiplyModPrime(weighted, inverse.Uint64())
}

// xor combines an id into a buffer, which it pads with zeros as needed.
func xor(into []byte, id string) []byte {
	for len(into) < len(id) {
		into = append(into, 0)
	}
	for i := range len(id) {
		into[i] ^= id[i]
	}
	return into
}

// A grouper makes groups from items, which it must be given in natural id order. It keeps none of them.
type grouper struct {
	groups         [groupCount]Group
	values, labels [groupCount]*blake3.Hasher
	buffer         []byte
}

func (g *grouper) add(it *LockedItem) {
	index, number := hashID(it.ID)
	group := &g.groups[index]
	if it.State != item.Ready {
		group.incomplete = true
		return
	}
	group.Count++
	if len(it.ID) <= maxRecoverableID {
		group.IDs = xor(group.IDs, it.ID)
	}
	g.buffer = append(append(g.buffer[:0], it.Digest[:]...), it.ID...)
	g.addHash(&group.Values, &g.values[index], number)
	if it.Labels != "" {
		g.buffer = append(append(g.buffer[:0], it.Labels...), it.ID...)
		g.addHash(&group.Labels, &g.labels[index], number)
	}
}

// addHash adds the hash of the buffer to a checksum.
func (g *grouper) addHash(to *Checksum, digest **blake3.Hasher, number uint64) {
	hash := blake3.Sum256(g.buffer)
	if *digest == nil {
		*digest = blake3.New()
	}
	g.buffer = append(g.buffer[:0], hash[:]...)
	_, _ = (*digest).Write(g.buffer) // A hasher cannot fail.
	term := binary.LittleEndian.Uint64(g.buffer) % prime
	to.Sum, to.Weighted = (to.Sum+term)%prime, (to.Weighted+multiplyModPrime(term, number))%prime
}

func (g *grouper) finish() []Group {
	groups := g.groups // The copy lets the hashers be freed.
	for i := range groups {
		groups[i].IDs = bytes.TrimRight(groups[i].IDs, "\x00")
		if g.values[i] != nil {
			groups[i].Values.Digest = Pin(g.values[i].Sum(nil))
		}
		if g.labels[i] != nil {
			groups[i].Labels.Digest = Pin(g.labels[i].Sum(nil))
		}
	}
	return groups[:]
}

// grouped returns the result's groups, which it makes if the result is listed.
func (r *LockedResult) grouped() []Group {
	if r.Groups != nil {
		return r.Groups
	}
	var g grouper
	for i := range r.Items {
		g.add(&r.Items[i])
	}
	return g.finish()
}

// Len is the number of items, with any placeholders if the result is listed.
func (r *LockedResult) Len() int {
	n := len(r.Items)
	for i := range r.Groups {
		n += r.Groups[i].Count
	}
	return n
}

// Grouped reports whether the lock pins any result in groups.
func (l *Lock) Grouped() bool {
	for _, s := range l.Stages {
		for _, result := range s.Results {
			if result.Groups != nil {
				return true
			}
		}
	}
	return false
}

func (c Checksum) String() string { return fmt.Sprintf("%s,%016x,%016x", c.Digest, c.Sum, c.Weighted) }

func parseChecksum(text string) (c Checksum, _ error) {
	var digest []byte
	_, err := fmt.Sscanf(text, "%x,%x,%x", &digest, &c.Sum, &c.Weighted)
	if err != nil || len(digest) != len(c.Digest) || max(c.Sum, c.Weighted) >= prime {
		return c, fmt.Errorf("%.70q is no checksum of a group", text)
	}
	c.Digest = Pin(digest)
	return c, nil
}
