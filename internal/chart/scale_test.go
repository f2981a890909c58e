package chart

import (
	"strings"
	"testing"
)

func TestTicks(t *testing.T) {
	day := func(text string) float64 { value, _ := Day(text); return value }
	for want, axis := range map[string]Axis{
		"−0.2 0.0 0.2 0.4 0.6":                {Range: []float64{-0.3, 0.6}},
		"1850 1900 1950":                      {Range: []float64{1830, 1960}},
		"0 5,000 10,000 15,000":               {Range: []float64{0, 17000}},
		"1 2 3":                               {Range: []float64{1, 3}, Whole: true},
		"0 1e9 2e9 3e9":                       {Range: []float64{0, 3e9}},
		"0.01 0.1 1 10":                       {Range: []float64{0.01, 10}, Log: true},
		"0.001 1 1,000 1,000,000":             {Range: []float64{2e-6, 2e6}, Log: true},
		"2024-02-28 2024-02-29 2024-03-01":    {Range: []float64{day("2024-02-28"), day("2024-03-01")}, Dates: true},
		"Jan 1969 Apr 1969 Jul 1969 Oct 1969": {Range: []float64{day("1968-11-20"), day("1969-12-01")}, Dates: true},
		"1840 1860 1880 1900":                 {Range: []float64{day("1835-05-01"), day("1905-01-01")}, Dates: true},
	} {
		s, err := fit(axis, extent{}, 0)
		var labels []string
		for _, tick := range s.ticks(5) {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(labels, " "); err != nil || got != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}

func TestClippingALineThatLeavesAndReturns(t *testing.T) {
	pieces := box{0, 0, 10, 10}.clipLine([]point{{X: 0, Y: 5}, {X: 4, Y: 25}, {X: 8, Y: 5}, {X: 9, Y: 6}})
	if len(pieces) != 2 || len(pieces[1]) != 3 || int(100*pieces[0][1].X) != 100 || int(100*pieces[1][0].X) != 699 {
		t.Errorf("got %v", pieces)
	}
}
