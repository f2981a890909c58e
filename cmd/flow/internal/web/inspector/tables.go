package inspector

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/table"
)

// Above manyItems, a table that is neither sorted nor filtered is paged by items, and only those are read.
const manyItems = 2000

// TablePage shows a result as a table that can be sorted, filtered and downloaded.
func (v *View) TablePage(name string) {
	r, ok := v.ResultBySlug(name)
	if !ok {
		return
	}
	v.AddHeading(view.ShortName(r.FullName()), "", view.Phrase{Text: "Pipeline", URL: v.PageURL("pipeline")},
		v.StageLink(r.Stage.Name))
	download := "downloads/" + name
	size, selects := v.ResultSize(r), v.Query.Get("q")+v.Query.Get("sort") != ""
	tooLarge := size > view.MaxTableBytes
	switch {
	case v.WithholdIfPrivate(r.Stage):
	case v.InReport():
		v.addReportTable(r)
	case tooLarge && (selects || v.ItemsOnPage(r, 1, 1)[0].Ref.Type != stage.BytesType):
		v.AddParagraph("notice", view.Textf(
			"At %s this result is too large to show, sort or filter here. An output block writes it to a file.",
			humanize.Bytes(uint64(size))))
	case !selects && !hasRowCalls(r) && v.TablePages(r) != nil:
		batches := v.TablePages(r)
		total := (len(batches)-1)*view.RowsPerPage + len(batches[len(batches)-1].Decode().Rows)
		number, pages := view.PageNumber(v.Query.Get("page"), total, view.RowsPerPage)
		v.addTableTools(console.Count(total, "row"), download)
		v.addTablePage(v.linkHeadings(v.itemGrid(r, batches[number-1].Decode())), number, pages)
	case (tooLarge || r.Items > manyItems) && !selects:
		number, pages := view.PageNumber(v.Query.Get("page"), r.Items, view.RowsPerPage)
		shown := v.ItemsOnPage(r, number, view.RowsPerPage)
		v.addTableTools(console.Count(r.Items, "item"), download)
		g := v.linkHeadings(v.itemGrid(r, v.StackItems(shown)))
		v.addCallColumn(g, r, v.rowCalls(r, shown, len(g.Rows)))
		v.addTablePage(g, number, pages)
	default:
		all := v.Table(r)
		v.addTable(tableKey(r), all, download, func(rows *table.Table, indexes []int32) *view.Grid {
			g := v.linkHeadings(v.itemGrid(r, rows))
			v.addCallColumn(g, r, v.callsOfRows(r, indexes))
			return g
		})
	}
}

func tableKey(r view.StageResult) string { return r.FullName() + " " + r.Digest.String() }

// addTable shows one page of the rows that the query selects. grid gets those rows and their indexes in the table.
func (v *View) addTable(key string, all *table.Table, download string, grid func(*table.Table, []int32) *view.Grid) {
	selected, tally := v.selectRows(key, all), console.Count(len(all.Rows), "row")
	if selected.err != nil {
		v.addTableTools("", "")
		v.AddParagraph("notice bad", view.Textf("No rows are shown, because this cannot be read: %s.",
			strings.TrimSuffix(selected.err.Error(), ".")))
		v.AddNote("%s", filterHelp)
		return
	}
	if v.Query.Get("q") != "" {
		tally = console.Number(len(selected.rows)) + " of " + tally
	}
	v.addTableTools(tally, download)
	if len(selected.rows) == 0 && len(all.Rows) > 0 {
		v.AddParagraph("notice", view.Textf("No row matches."))
	}
	number, pages := view.PageNumber(v.Query.Get("page"), len(selected.rows), view.RowsPerPage)
	indexes := view.Paginate(selected.rows, number, view.RowsPerPage)
	rows := pickRows(all, indexes)
	if wanted, isSearch := searchText(v.Query.Get("q")); isSearch && wanted != "" {
		showMatches(rows, wanted)
	}
	v.addTablePage(grid(rows, indexes), number, pages)
}

// showMatches drops the start of each long cell in which the text that was found would not be seen.
func showMatches(rows *table.Table, wanted string) {
	const context = 120
	for r, row := range rows.Rows {
		rows.Rows[r] = slices.Clone(row)
		for c, cell := range row {
			if text, _ := cell.(string); len(text) > view.MaxCellBytes {
				lower := strings.ToLower(text)
				// Case can change a letter's length in bytes, but not the number of letters.
				if at := utf8.RuneCountInString(lower[:max(0, strings.Index(lower, wanted))]); at > context {
					rows.Rows[r][c] = "…" + string([]rune(text)[at-context:])
				}
			}
		}
	}
}

// addTableTools adds the filter box and, unless download is empty, links to that route in each format.
func (v *View) addTableTools(tally, download string) {
	var downloads []view.Phrase
	// A download names the run, so that it holds this page's rows even after another run.
	query := view.WithQuery(v.Query, "page", "", "run", strconv.Itoa(v.Run.Number))
	for _, format := range []string{"csv", "xlsx", "json", "parquet"} {
		if download != "" {
			downloads = append(downloads, view.Phrase{Text: format, URL: v.URL(download+"."+format, false, query)})
		}
	}
	v.add("tools", map[string]any{
		"Served": true, "Filter": v.Query.Get("q"), "Tally": tally, "Downloads": downloads,
		"Hidden": view.WithQuery(nil, "sort", v.Query.Get("sort"), "run", v.Query.Get("run"), "from", v.Query.Get("from")),
	})
}

// linkHeadings makes each heading of a grid a link that sorts the whole table.
func (v *View) linkHeadings(g *view.Grid) *view.Grid {
	g.Sortable = false
	for i := range g.Head {
		head, next := &g.Head[i], g.Head[i].Text
		switch v.Query.Get("sort") {
		case head.Text:
			head.Order, next = "ascending", "-"+head.Text
		case "-" + head.Text:
			head.Order = "descending"
		}
		head.URL = v.URL(v.Route, true, view.WithQuery(v.Query, "sort", next, "page", ""))
	}
	return g
}

func (v *View) addTablePage(g *view.Grid, number, pages int) {
	v.AddGrid(g)
	v.AddPager(number, pages, func(page string) string {
		return v.URL(v.Route, true, view.WithQuery(v.Query, "page", page))
	})
}

// addReportTable shows only the first rows, which site.js sorts and filters in the browser.
func (v *View) addReportTable(r view.StageResult) {
	rows := v.preview(r, view.ReportRows)
	rows = view.FirstRows(rows, min(view.ReportRows, max(20, view.ReportCells/max(1, len(rows.Columns)))))
	tools := map[string]any{"Tally": "The first " + console.Count(len(rows.Rows),
		"row") + "; the result is too large for the report to hold"}
	if v.ResultSize(r) <= view.ReportDownloadBytes {
		// Each row repeats its item's labels, so a CSV can be many times larger than what is stored.
		total := len(v.Table(r).Rows)
		if total*len(rows.Columns) <= view.ReportDownloadCells {
			tools["Downloads"] = []view.Phrase{{Text: "csv", URL: v.FileURL("downloads", view.Slug(r.FullName())+".csv")}}
		}
		tools["Tally"] = console.Count(total, "row")
		if total > len(rows.Rows) {
			tools["Tally"] = fmt.Sprintf("The first %s of %s", console.Number(len(rows.Rows)), console.Count(total, "row"))
		}
	}
	v.add("tools", tools)
	v.addFirstRows(r, rows)
}

// addFirstRows shows the rows that preview returned.
func (v *View) addFirstRows(r view.StageResult, rows *table.Table) {
	g := v.itemGrid(r, rows)
	v.addCallColumn(g, r, v.rowCalls(r, v.ItemsOnPage(r, 1, max(manyItems, len(g.Rows))), len(g.Rows)))
	v.AddGrid(g)
}

// preview returns at most that many rows, and reads only as many of the first items as it needs.
func (v *View) preview(r view.StageResult, rows int) *table.Table {
	if batches := v.TablePages(r); batches != nil && rows <= view.RowsPerPage && r.Stage.Kind != history.Corpus {
		return view.FirstRows(batches[0].Decode(), rows)
	}
	items := v.ItemsOnPage(r, 1, 4*rows)
	for n := 1; ; n *= 4 {
		first := items[:min(n, len(items))]
		if len(first) > 0 && first[0].Ref.Type != stage.BytesType && view.StoredSize(first) > view.MaxTableBytes {
			return table.New()
		}
		if stacked := v.StackItems(first); len(stacked.Rows) >= rows || n >= min(len(items), rows) {
			return view.FirstRows(stacked, rows)
		}
	}
}

// itemGrid returns a grid of a collection's rows, in which each id links to its item.
func (v *View) itemGrid(r view.StageResult, rows *table.Table) *view.Grid {
	g := view.NewGrid(view.ShortName(r.FullName()), rows.Columns...)
	c := rows.Index(stage.IDLabel)
	for i, row := range rows.Rows {
		g.AddRow(row...)
		if c >= 0 {
			if it, found := v.Item(r, table.Format(row[c])); found {
				g.Rows[i][c].URL = v.ItemURL(r, it.ID)
			}
		}
	}
	return g
}
