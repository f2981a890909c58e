package sched

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/table"
)

func TestInOrderSortsAnyArrival(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.SliceOf(rapid.StringMatching(`[a019]{0,3}`)).Draw(t, "ids")
		before := slices.Clone(ids)
		got := inOrder(ids, func(id *string) string { return *id })
		if want := slices.SortedFunc(slices.Values(before), table.Natural); !slices.Equal(got, want) ||
			!slices.Equal(ids, before) {
			t.Fatalf("%q gave %q, and became %q", before, got, ids)
		}
	})
}

func TestSortByIDAgreesWithNatural(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Fields("0 00 1 7 12 9999999 a - / : é row_ " + strings.Repeat("3", 130)))
	ids := rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		list, start := rapid.SliceOf(ids).Draw(t, "ids"), ids.Draw(t, "start")
		for i := range list {
			list[i] = start + list[i]
		}
		want := slices.SortedFunc(slices.Values(list), table.Natural)
		if got := sortByID(list, func(id *string) string { return *id }); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
