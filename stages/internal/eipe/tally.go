package eipe

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/table"
)

// readBallots reads votes from a table, such as the votes of people.
func readBallots(items []stage.Item, pairs []pair) ([]vote, error) {
	rows, err := stage.Rows(items)
	if err != nil || len(rows.Rows) == 0 {
		return nil, err
	}
	for _, column := range []string{"pair", "criterion", "winner"} {
		if _, err := rows.Require(column); err != nil {
			return nil, fmt.Errorf("ballots: %w", err)
		}
	}
	known, counts := map[string]bool{}, map[[2]string]int{}
	for _, p := range pairs {
		known[p.id] = true
	}
	var votes []vote
	for i := range rows.Rows {
		row := rows.Record(i)
		cell := func(column string) string { return strings.TrimSpace(table.Format(row[column])) }
		v := vote{
			pair: cell("pair"), criterion: strings.ToLower(cell("criterion")), winner: strings.ToLower(cell("winner")),
			first: strings.ToLower(cell("first")), status: string(stage.StatusOK),
		}
		switch {
		case !known[v.pair]:
			return nil, fmt.Errorf("ballots, row %d: there is no pair %q", i+1, v.pair)
		case !slices.Contains([]string{"a", "b", tie}, v.winner):
			return nil, fmt.Errorf("ballots, row %d: winner is %q, not a, b or tie", i+1, v.winner)
		case !slices.Contains([]string{"a", "b", ""}, v.first):
			return nil, fmt.Errorf("ballots, row %d: first is %q, not a or b", i+1, v.first)
		}
		counts[[2]string{v.pair, v.criterion}]++
		v.number = counts[[2]string{v.pair, v.criterion}]
		votes = append(votes, v)
	}
	return votes, nil
}

// A tally is one criterion's counts over all pairs.
type tally struct {
	// pairs counts the pairs by their winner.
	pairs map[string]int
	// words holds the total words of side a and of side b.
	words [2]int
	// first and second count the votes for the narrative shown first and second. swaps counts the times that a
	// pair was judged in both orders, and flips those in which the two verdicts differ.
	first, second, swaps, flips int
	// longer and shorter count the pairs that the longer and the shorter narrative won.
	longer, shorter int
}

// A pair is tied if its mean probability is within tieMargin of 0.5. A local server's probabilities vary by about
// this much with the state of its cache.
const tieMargin = 0.005

// likelier returns the winner, given the probability of side a.
func likelier(forA, margin float64) string {
	switch {
	case forA > 0.5+margin:
		return "a"
	case forA < 0.5-margin:
		return "b"
	}
	return tie
}

// followsOrder reports whether a model chose one position nine times in ten, and so left nine pairs in ten tied.
// Such ties say nothing about the narratives.
func (c *tally) followsOrder() bool {
	judged := c.pairs["a"] + c.pairs[tie] + c.pairs["b"]
	return c.swaps > 0 && 10*max(c.first, c.second) >= 9*2*c.swaps && 10*c.pairs[tie] >= 9*judged
}

// add counts the votes on one pair, and returns the cells of the pair's row. If bothOrders is set, every two
// consecutive votes are the same comparison in opposite orders.
func (c *tally) add(p pair, votes []vote, bothOrders bool) []any {
	counts, valid, forA := map[string]int{}, 0, 0.0
	for i, v := range votes {
		if v.winner == "" {
			continue
		}
		counts[v.winner]++
		valid++
		forA += v.forA
		if v.winner == v.first {
			c.first++
		} else if v.winner != tie && v.first != "" {
			c.second++
		}
		if bothOrders && i%2 == 1 {
			c.swaps++
			if v.winner != votes[i-1].winner {
				c.flips++
			}
		}
	}
	a, b, winner := countWords(p.texts[0]), countWords(p.texts[1]), tie
	var probability any
	switch {
	case valid == 0:
		return []any{nil, 0, 0, 0, a, b, nil}
	case votes[0].hasProbabilities:
		winner, probability = likelier(forA/float64(valid), tieMargin), forA/float64(valid)
	case 2*counts["a"] > valid:
		winner = "a"
	case 2*counts["b"] > valid:
		winner = "b"
	}
	if winner != tie && a != b {
		if (winner == "a") == (a > b) {
			c.longer++
		} else {
			c.shorter++
		}
	}
	c.pairs[winner]++
	c.words[0], c.words[1] = c.words[0]+a, c.words[1]+b
	return []any{winner, counts["a"], counts["b"], counts[tie], a, b, probability}
}

// row returns the criterion's row of the summary. all counts the pairs, including those with no verdict.
func (c *tally) row(criterion string, all int) []any {
	wins, ties, losses := c.pairs["a"], c.pairs[tie], c.pairs["b"]
	n := wins + ties + losses
	cells := []any{criterion, n, all - n, wins, ties, losses}
	for _, count := range []int{wins, ties, losses} {
		low, high := stats.Wilson(count, n)
		cells = append(cells, share(count, n), low, high)
	}
	return append(cells, stats.SignTest(wins, losses), share(wins+ties, n), share(losses+ties, n),
		share(c.flips, c.swaps), share(c.first, c.first+c.second), share(c.longer, c.longer+c.shorter),
		share(c.words[0], n), share(c.words[1], n))
}

func emitTally(t stage.Task, pairs []pair, votes []vote, bothOrders bool) error {
	summary := stage.NewTable("criterion", "pairs", "missing", "wins", "ties", "losses", "win", "win_low", "win_high",
		"tie", "tie_low", "tie_high",
		"loss", "loss_low", "loss_high", "p", "a_with_ties", "b_with_ties", "flipped", "first_chosen", "longer_wins",
		"a_words", "b_words")
	byPair := stage.NewTable("pair", "criterion", "winner", "a_votes", "b_votes", "tie_votes", "a_words", "b_words",
		"a_probability")
	byVote := stage.NewTable("pair", "vote", "criterion", "first", "winner", "status", "reasoning", "a_probability",
		"outside")
	var criteria []string
	votesOn := map[[2]string][]vote{} // by pair and criterion
	for _, v := range votes {
		if !slices.Contains(criteria, v.criterion) {
			criteria = append(criteria, v.criterion)
		}
		votesOn[[2]string{v.pair, v.criterion}] = append(votesOn[[2]string{v.pair, v.criterion}], v)
		cells := []any{v.pair, v.number, v.criterion, v.first, v.winner, v.status, v.reasoning, nil, nil}
		if v.hasProbabilities {
			cells[7], cells[8] = v.forA, v.outside
		}
		byVote.Append(cells...)
	}
	slices.Sort(criteria)
	for _, criterion := range criteria {
		c := tally{pairs: map[string]int{}}
		var rows [][]any
		for _, p := range pairs {
			rows = append(rows, c.add(p, votesOn[[2]string{p.id, criterion}], bothOrders))
		}
		noVerdict := c.followsOrder()
		for i, p := range pairs {
			if noVerdict {
				rows[i][0] = nil
			}
			byPair.Append(append([]any{p.id, criterion}, rows[i]...)...)
		}
		if noVerdict {
			c = tally{first: c.first, second: c.second, swaps: c.swaps, flips: c.flips}
		}
		summary.Append(c.row(criterion, len(pairs)+t.Missing())...)
		if noVerdict {
			t.Warn("no verdict on %s: the model follows the order, with %d votes for the narrative shown first and %d "+
				"for the second; try probabilities = true, or a larger model", criterion, c.first, c.second)
		} else if stats.SignTest(c.first, c.second) < 0.05 {
			t.Warn("position bias on %s: %d votes went to the narrative shown first, and %d to the second", criterion,
				c.first, c.second)
		}
	}
	return errors.Join(stage.EmitTable(t, "summary", summary), stage.EmitTable(t, "pairs", byPair),
		stage.EmitTable(t, "votes", byVote))
}
