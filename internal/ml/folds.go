package ml

import (
	"cmp"
	"maps"
	"slices"
)

// A Fold divides rows, which it names by number, into those to fit on and those to judge by.
type Fold struct{ Train, Test []int }

// A Grouping says, by number, which item each row is part of, and which group holds that item.
type Grouping struct{ Item, Group []int }

// Split deals the groups of some rows into k folds, or into one each if there are fewer. The group
// with most items goes first, to the fold with fewest; equal groups go in the order of their numbers.
// Counting items, not rows, keeps the folds as they are when a text grows. One group gives no folds.
func (g Grouping) Split(rows []int, k int) []Fold {
	sizes, seen := map[int]int{}, map[int]bool{}
	for _, row := range rows {
		if !seen[g.Item[row]] {
			seen[g.Item[row]] = true
			sizes[g.Group[row]]++
		}
	}
	if k = min(k, len(sizes)); k < 2 {
		return nil
	}
	loads, foldOf := make([]int, k), map[int]int{}
	largestFirst := func(a, b int) int { return cmp.Or(sizes[b]-sizes[a], a-b) }
	for _, group := range slices.SortedFunc(maps.Keys(sizes), largestFirst) {
		lightest := slices.Index(loads, slices.Min(loads))
		foldOf[group] = lightest
		loads[lightest] += sizes[group]
	}
	folds := make([]Fold, k)
	for _, row := range rows {
		own := foldOf[g.Group[row]]
		for f := range folds {
			if f == own {
				folds[f].Test = append(folds[f].Test, row)
			} else {
				folds[f].Train = append(folds[f].Train, row)
			}
		}
	}
	return folds
}
