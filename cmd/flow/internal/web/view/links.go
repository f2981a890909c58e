package view

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

// PageURL returns the URL of a page. In a report, it also queues that page to be written.
func (v *View) PageURL(parts ...string) string { return v.URL(strings.Join(parts, "/"), true, nil) }

// FileURL returns the URL of a file. In a report, it also queues that file to be written.
func (v *View) FileURL(parts ...string) string {
	return v.URL(strings.Join(parts, "/"), false, nil)
}

// URL returns the URL of a route with a query, keeping the selected run. A report ignores the query.
func (v *View) URL(route string, isPage bool, query url.Values) string {
	if v.InReport() {
		return v.RootURL() + v.AddToReport(route, isPage)
	}
	if run := v.Query.Get("run"); run != "" {
		query = WithQuery(query, "run", run)
	}
	return (&url.URL{Path: "/" + route, RawQuery: query.Encode()}).String()
}

// WithQuery returns a copy of query with the name and value pairs set. An empty value removes its name.
func WithQuery(query url.Values, pairs ...string) url.Values {
	changed := url.Values{}
	for name := range query {
		changed.Set(name, query.Get(name))
	}
	for i := 0; i < len(pairs); i += 2 {
		changed.Set(pairs[i], pairs[i+1])
		if pairs[i+1] == "" {
			changed.Del(pairs[i])
		}
	}
	return changed
}

// RootURL returns the URL of the site's top folder. In a report it is relative to the current page.
func (v *View) RootURL() string {
	if !v.InReport() {
		return "/"
	}
	return "./" + strings.Repeat("../", strings.Count(v.Route, "/"))
}

// StageLink returns a link to a stage's page.
func (v *View) StageLink(name string) Phrase {
	return Phrase{ShortName(name), v.PageURL("stages", Slug(name)), "name"}
}

// TableLink returns a link to the page that shows a result as a table.
func (v *View) TableLink(r StageResult, text string) Phrase {
	return Phrase{Text: text, URL: v.PageURL("tables", Slug(r.FullName()))}
}

// ItemURL returns the URL of an item's page, or "" if a report has no page for the item.
func (v *View) ItemURL(r StageResult, id string) string {
	if v.InReport() {
		items := v.ItemsOnPage(r, 1, 1)
		if len(items) == 0 || r.Items > ReportItems || !UsesModel(r.Stage) && items[0].Ref.Type == stage.TableType ||
			v.IsPrivate(r.Stage) {
			return ""
		}
	}
	var query url.Values
	if Slug(id) != id && v.open(r).Chunks != nil {
		query = url.Values{"id": {id}} // The id cannot be read from its slug, and there are too many to try.
	}
	return v.URL("items/"+Slug(r.FullName())+"/"+Slug(id), true, query)
}

// ValueURL returns the URL of the stored bytes of an item.
func (v *View) ValueURL(r StageResult, id, extension string) string {
	return v.FileURL("files", Slug(r.FullName()), Slug(id)+extension)
}

var (
	unsafeInSlug = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^a-z0-9_.]+`) })
	deviceName   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`) })
)

// Slug turns a name or an id into a URL segment that is also a valid file name on every system, including those that
// ignore letter case. A name that is already safe is unchanged. Any other gets a digest as a suffix.
func Slug(name string) string {
	const longest = 80
	plain := strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_.-") == ""
	if plain && name != "" && len(name) <= longest && strings.Trim(name, "._-") == name && !deviceName().MatchString(name) {
		return name
	}
	stem := unsafeInSlug().ReplaceAllString(strings.ToLower(strings.ReplaceAll(name, "module.", "")), "-")
	stem = strings.Trim(strings.ReplaceAll(strings.ReplaceAll(stem, "-.", "-"), ".", "-"), "_-")
	digest := store.Sum([]byte(name))
	return strings.TrimPrefix(fmt.Sprintf("%.*s-%x", longest, stem, digest[:6]), "-")
}

// Anchor returns the HTML id of the section with this title.
func Anchor(title string) string { return Slug(strings.ToLower(strings.ReplaceAll(title, " ", "-"))) }

// FindBySlug returns the element whose name has the wanted slug. If there is none, it fails the view.
func FindBySlug[T any](v *View, all []T, name func(T) string, wanted string) (found T, ok bool) {
	i := slices.IndexFunc(all, func(one T) bool { return Slug(name(one)) == wanted })
	if i < 0 {
		v.Fail(ErrNotFound)
		return found, false
	}
	return all[i], true
}

// ItemBySlug returns the item with the wanted slug. If there is none, it fails the view.
func (v *View) ItemBySlug(r StageResult, wanted string) (item.Item, bool) {
	for _, id := range []string{wanted, v.Query.Get("id")} {
		if it, found := v.Item(r, id); found && Slug(id) == wanted {
			return it, true
		}
	}
	return FindBySlug(v, v.Items(r), func(it item.Item) string { return it.ID }, wanted)
}
