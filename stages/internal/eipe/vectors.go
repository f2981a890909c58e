package eipe

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/stats"
)

// vectorsOf embeds texts as unit vectors. With no embedder, it uses wordVector.
func vectorsOf(t stage.Task, embedder stage.Model, texts ...string) ([][]float64, error) {
	vectors := make([][]float64, len(texts))
	if embedder == "" {
		for i, prose := range texts {
			vectors[i] = scaleToUnit(wordVector(prose))
		}
		return vectors, nil
	}
	embedded, err := t.Embed(embedder, texts...)
	if err != nil {
		return nil, fmt.Errorf("embedding: %w", err)
	}
	for i, vector := range embedded {
		for _, value := range vector {
			vectors[i] = append(vectors[i], float64(value))
		}
		vectors[i] = scaleToUnit(vectors[i])
	}
	return vectors, nil
}

// wordVector returns a hashed bag of words. It skips words under four bytes, which are mostly function words.
func wordVector(prose string) []float64 {
	vector := make([]float64, 1024)
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms(prose)))) {
		if len(term) >= 4 {
			hash := fnv.New32a()
			_, _ = hash.Write([]byte(term)) // Writing to a hash never fails.
			// The lowest bit gives the sign, and the other bits the index.
			vector[hash.Sum32()>>1%uint32(len(vector))] += float64(hash.Sum32()&1*2) - 1
		}
	}
	return vector
}

// scaleToUnit scales a vector to length 1, in place. It rounds to five decimals, which keeps a stored vector short.
func scaleToUnit(vector []float64) []float64 {
	if length := math.Sqrt(stats.Dot(vector, vector)); length > 0 {
		for i := range vector {
			vector[i] = math.Round(vector[i]/length*1e5) / 1e5
		}
	}
	return vector
}

// similarity returns the cosine similarity of two unit vectors, or 0 if their dimensions differ.
func similarity(a, b []float64) float64 {
	if len(a) != len(b) {
		return 0
	}
	return stats.Dot(a, b)
}

// nearest returns the indices of the vectors, sorted from the most to the least similar to the query.
func nearest(query []float64, vectors [][]float64) []int {
	order, similarities := make([]int, len(vectors)), make([]float64, len(vectors))
	for i, vector := range vectors {
		order[i], similarities[i] = i, similarity(query, vector)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(similarities[b], similarities[a]) })
	return order
}
