package rater

import (
	"math"

	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/text"
)

// A term is a folded word or mark, with the tokens at which it occurs.
type term struct {
	name string
	at   []int
}

// termsOf lists the terms in the order of their first use.
func termsOf(tokens []text.Token) []term {
	terms, places := make([]term, 0, len(tokens)), make(map[string]int, len(tokens))
	for t, token := range tokens {
		place, seen := places[token.Folded]
		if !seen {
			place, places[token.Folded] = len(terms), len(terms)
			terms = append(terms, term{name: token.Folded})
		}
		terms[place].at = append(terms[place].at, t)
	}
	return terms
}

// termFrequency and rarity multiply to a term's TF-IDF, which is then scaled to unit length over its passage.
func termFrequency(count int) float64 {
	if count == 1 {
		return 1
	}
	return 1 + stats.Log(float64(count))
}

func rarity(passagesWithTerm, passages int) float64 {
	return 1 + stats.Log(float64(1+passages)/float64(1+passagesWithTerm))
}

// A scale standardises the rate of a cue.
type scale struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

const (
	// cueLimit keeps a passage that is all one cue from deciding a story's curve.
	cueLimit = 3
	// cueSize sets a cue beside a passage's terms, whose length is 1, so that one penalty suits both.
	cueSize = 0.03
)

// deviation trusts a longer passage more, since its rates vary less by chance.
func (s scale) deviation(count, tokens int) float64 {
	n := float64(max(1, tokens))
	return float64((float64(count)/n - s.Mean) * math.Sqrt(math.Sqrt(n)))
}

func (s scale) input(count, tokens int) float64 {
	if s.SD == 0 {
		return 0
	}
	return float64(cueSize * max(-cueLimit, min(cueLimit, s.deviation(count, tokens)/s.SD)))
}
