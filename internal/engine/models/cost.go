package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/internal/engine/budget"
	"github.com/flow/flow/internal/llm"
)

// cacheWriteFactor is what OpenAI and Anthropic charge for a token that they cache, relative to another input token.
const cacheWriteFactor = 1.25

// withCacheWrites returns the most expensive way in which a chat's tokens can be counted: all of a long prompt is cached.
func (m *model) withCacheWrites(usage llm.Usage) llm.Usage {
	c := m.config
	writesCostMore := c.CacheWritePrice == nil || c.InputPrice == nil || *c.CacheWritePrice > *c.InputPrice
	if writesCostMore && usage.InputTokens >= llm.MinCachedTokens {
		usage.CacheWriteTokens = usage.InputTokens
	}
	return usage
}

// cost prices some tokens. The model block's prices are per million. If it has none, the result is nil, or 0 for a
// model on the user's own computer.
func (m *model) cost(usage llm.Usage) *float64 {
	in, out := m.config.InputPrice, m.config.OutputPrice
	if in == nil && out == nil && m.can.LocalServer {
		return new(0.0)
	}
	if in == nil || (out == nil && usage.OutputTokens > 0) {
		return nil
	}
	read := cmp.Or(m.config.CacheReadPrice, new(*in*(1-m.can.CacheReadDiscount)))
	written := cmp.Or(m.config.CacheWritePrice, new(*in*cacheWriteFactor))
	total := *in*float64(max(0, usage.InputTokens-usage.CacheReadTokens-usage.CacheWriteTokens)) +
		*read*float64(usage.CacheReadTokens) + *written*float64(usage.CacheWriteTokens)
	if out != nil {
		total += *out * float64(usage.OutputTokens)
	}
	return new(total / 1e6)
}

// budgetRequest describes a number of calls to the model for the budget.
func (m *model) budgetRequest(count int, worstCase llm.Usage) budget.Request {
	return budget.Request{Model: m.name, Calls: count, WorstCase: worstCase, Cost: m.cost, Batched: m.config.Batch}
}

// reserve sets aside the worst-case cost of some calls. It stops the run if the budget cannot cover or measure them.
func (m *model) reserve(ctx context.Context, count int, worstCase llm.Usage) (*budget.Reservation, error) {
	limit := m.client.options.Budget
	if limit.Money != nil && m.cost(worstCase) == nil {
		return nil, m.halt(errors.New("a budget in money needs input_price and output_price in the model block; or give the budget in tokens or calls"))
	}
	unbounded := worstCase.OutputTokens > 0 && slices.Contains(m.config.Omit, m.tokenLimitField())
	if unbounded && (limit.Money != nil || limit.Tokens != nil) {
		return nil, m.halt(fmt.Errorf("omit leaves out %s, so nothing bounds a reply's cost: give the budget in calls",
			m.tokenLimitField()))
	}
	reservation, err := m.client.tracker.Reserve(ctx, m.budgetRequest(count, worstCase))
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, m.client.halt(err)
	}
	return reservation, err
}
