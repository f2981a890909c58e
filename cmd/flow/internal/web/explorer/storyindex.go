package explorer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

// HasStories reports whether the run has generated stories or, if generated is false, other stories.
func (v *View) HasStories(generated bool) bool {
	return slices.ContainsFunc(v.storyIndex().stories, func(s *story) bool { return s.generated() == generated })
}

// A story is a text that the pipeline split into segments or searched for characters, or that a model wrote.
type story struct {
	// slug identifies the story in URLs. The id cannot, because two different texts may share an id.
	id, slug string
	labels   map[string]string
	text     view.StageResult
	// segmenters are the stages that split the story into segments.
	segmenters []*history.StageRun
	// For a generated story, writer is the result in which it first appears, and writerID is its id there.
	writer   view.StageResult
	writerID string
}

func (s *story) title() string {
	if s.generated() {
		return cmp.Or(s.labels["title"], spaceOutID(s.id), view.ShortName(s.text.FullName()))
	}
	return cmp.Or(s.labels["title"], s.id, view.ShortName(s.text.FullName()))
}

// spaceOutID puts spaces into a generated id, so that it can wrap between its words.
func spaceOutID(id string) string { return strings.NewReplacer("/", " · ", "_", " ").Replace(id) }

func (s *story) generated() bool { return s.writer.Result != nil }

// A storyIndex holds every story of a run.
type storyIndex struct {
	stories  []*story
	bySlug   map[string]*story
	byDigest map[store.Digest]*story
}

func (index *storyIndex) add(from view.StageResult, it item.Item) *story {
	s := &story{id: it.ID, slug: view.Slug(it.ID), labels: map[string]string{}, text: from}
	if index.bySlug[s.slug] != nil {
		s.slug = view.Slug(from.FullName() + "/" + it.ID)
	}
	index.stories = append(index.stories, s)
	index.bySlug[s.slug] = s
	index.byDigest[it.Ref.Digest] = cmp.Or(index.byDigest[it.Ref.Digest], s)
	return s
}

// storyIndex finds the run's stories: the inputs of its segment stages, the texts whose characters it found, and the
// texts that its models wrote.
func (v *View) storyIndex() *storyIndex {
	return view.Cached(v.View, "library "+v.RunDigest.String(), func() (*storyIndex, int64) {
		index := &storyIndex{bySlug: map[string]*story{}, byDigest: map[store.Digest]*story{}}
		type identity struct {
			id   string
			text store.Digest
		}
		known := map[identity]*story{}
		for _, segmenter := range v.ResultsWithRole("segments") {
			texts := v.Input(segmenter.Stage, "input")
			for _, it := range v.Items(texts) {
				if _, done := item.Find(v.Items(segmenter), it.ID); !done {
					continue
				}
				key := identity{it.ID, it.Ref.Digest}
				if known[key] == nil {
					known[key] = index.add(texts, it)
				}
				known[key].segmenters = append(known[key].segmenters, segmenter.Stage)
				maps.Copy(known[key].labels, it.Labels)
			}
		}
		for _, characters := range v.ResultsWithRole("characters") {
			texts := v.Input(characters.Stage, "input")
			for _, it := range v.Items(texts) {
				if it.Ref.Type == stage.BytesType && index.byDigest[it.Ref.Digest] == nil {
					maps.Copy(index.add(texts, it).labels, it.Labels)
				}
			}
		}
		writers, segmented := map[store.Digest]*story{}, maps.Clone(index.byDigest)
		for _, written := range v.ResultsWithRole("stories") {
			for _, it := range v.Items(written) {
				if segmented[it.Ref.Digest] == nil {
					s := index.add(written, it)
					s.writer, s.writerID = written, it.ID
					maps.Copy(s.labels, it.Labels)
				}
				writers[it.Ref.Digest] = cmp.Or(writers[it.Ref.Digest], &story{writer: written, writerID: it.ID})
			}
		}
		for _, s := range index.stories {
			if it, _ := item.Find(v.Items(s.text), s.id); !s.generated() && writers[it.Ref.Digest] != nil {
				s.writer, s.writerID = writers[it.Ref.Digest].writer, writers[it.Ref.Digest].writerID
			}
		}
		return index, 800 * int64(len(index.stories))
	})
}

// stories returns either the generated stories or the others. Pages never show the two together.
func (v *View) stories(generated bool) []*story {
	stories := slices.DeleteFunc(slices.Clone(v.storyIndex().stories), func(s *story) bool {
		return s.generated() != generated
	})
	if v.InReport() {
		return stories[:min(len(stories), view.ReportStories)]
	}
	return stories
}

// storyURL returns the URL of a story's page, or "" if s is nil or a report leaves the story out.
func (v *View) storyURL(s *story) string {
	if s == nil || v.InReport() && len(v.storyIndex().stories) > view.ReportStories &&
		!slices.Contains(v.stories(s.generated()), s) {
		return ""
	}
	return v.PageURL("stories", s.slug)
}

// storyOf returns the story that an item holds, or nil.
func (v *View) storyOf(r view.StageResult, id string) *story {
	if r.Result != nil {
		if s := v.storyIndex().bySlug[view.Slug(r.FullName()+"/"+id)]; s != nil {
			return s
		}
	}
	it, _ := v.Item(r, id)
	return v.storyIndex().byDigest[it.Ref.Digest]
}

// groupingLabels returns the labels that divide the stories into a few groups.
func groupingLabels(stories []*story) []string {
	const mostGroups = 200
	values := map[string]map[string]bool{}
	for _, s := range stories {
		for name, value := range s.labels {
			if _, err := strconv.ParseFloat(value, 64); err != nil && len(value) <= 80 && name != "title" && name != "url" {
				if values[name] == nil {
					values[name] = map[string]bool{}
				}
				values[name][value] = true
			}
		}
	}
	maps.DeleteFunc(values, func(_ string, seen map[string]bool) bool {
		return len(seen) < 2 || len(seen) >= min(len(stories), mostGroups)
	})
	return slices.SortedFunc(maps.Keys(values), compareLabels)
}

// compareLabels sorts label names alphabetically, but with genre and author first.
func compareLabels(a, b string) int {
	usual := map[string]int{"genre": -2, "author": -1}
	return cmp.Or(usual[a]-usual[b], cmp.Compare(a, b))
}

// clusterings returns the members result of each cluster stage that included the story.
func (v *View) clusterings(s *story) []view.StageResult {
	return slices.DeleteFunc(v.ResultsWithRole("members"), func(r view.StageResult) bool {
		_, member := item.Find(v.Items(r), s.id)
		return !member || !slices.ContainsFunc(v.Upstream(r.Stage), func(up *history.StageRun) bool {
			return slices.Contains(s.segmenters, up)
		})
	})
}

// StoryLink returns a link to the story that an item was computed from. Its URL is empty if there is none.
func (v *View) StoryLink(r view.StageResult, id string) view.Phrase {
	s := v.storyIndex().bySlug[view.Slug(id)]
	if s == nil || !slices.Contains(v.Upstream(r.Stage), s.text.Stage) {
		return view.Phrase{}
	}
	return view.Phrase{Text: "Read " + s.title(), URL: v.storyURL(s)}
}
