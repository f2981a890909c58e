package plot

import (
	"fmt"
	"slices"

	"github.com/flow/flow/internal/chart"
	"github.com/flow/flow/table"
)

const maxSettingValues = 100

// addSettings gives the x axis the value that each of its categories has in each column of settings.
func (s *seriesPlot) addSettings() error {
	axis, count := &s.figure.X, 0
	for _, column := range s.Settings {
		parts, values := s.split(column, s.everyRow()), s.levels(column, s.everyRow())
		if count += len(values); count > maxSettingValues {
			return fmt.Errorf("settings: the columns have more than the limit of %d values in all", maxSettingValues)
		}
		if !slices.ContainsFunc(values, func(value string) bool { return slices.Contains(s.Order, value) }) {
			slices.SortFunc(values, table.Natural) // The rows are sorted by result, which is no useful order here.
		}
		chosen := slices.Repeat([]int{-1}, len(axis.Categories))
		for at, value := range values {
			for _, r := range parts[value] {
				category := int(s.x[r])
				if earlier := chosen[category]; earlier >= 0 && earlier != at {
					return fmt.Errorf("settings: %s %q has both %s %q and %q; x must tell apart the rows whose settings differ",
						s.X, axis.Categories[category], column, values[earlier], value)
				}
				chosen[category] = at
			}
		}
		axis.Label = ""
		axis.Settings = append(axis.Settings,
			chart.Setting{Name: s.heading(column), Values: s.displayValues(values), Chosen: chosen})
	}
	return nil
}
