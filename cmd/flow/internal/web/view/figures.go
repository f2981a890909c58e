package view

import (
	"bytes"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
)

const (
	BinaryType = "application/octet-stream"
	// MaxValueBytes is the size of the largest text, image or document that a page reads.
	MaxValueBytes = 32 << 20
	MaxTextBytes  = 1 << 20
)

// DetectType returns the file extension and media type of a value. It never returns text/html, in which a browser
// would run scripts.
func DetectType(data []byte) (extension, mediaType string) {
	head := string(bytes.TrimSpace(data[:min(len(data), 1024)]))
	switch detected := http.DetectContentType(data); {
	case detected == "image/png", detected == "image/jpeg", detected == "image/gif", detected == "image/webp":
		return "." + path.Base(detected), detected
	case detected == "application/pdf":
		return ".pdf", BinaryType // a viewer does not open in a sandbox
	case strings.HasPrefix(head, "<svg") || strings.HasPrefix(head, "<?xml") && strings.Contains(head, "<svg"):
		return ".svg", "image/svg+xml"
	case isText(data):
		return ".txt", "text/plain; charset=utf-8"
	}
	return ".bin", BinaryType
}

func isText(data []byte) bool { return utf8.Valid(data) && !bytes.ContainsRune(data, 0) }

// A Figure is an image with its caption.
type Figure struct {
	// Image is a URL. RestsOn names the measures that the figure was computed from.
	Image, Title, RestsOn string
	Links                 []Phrase
}

// AddFigures adds the figures that a stage drew, with links to their other formats.
func (v *View) AddFigures(s *history.StageRun) {
	const most = 24
	first := FindRole(s, "figure")
	for _, it := range Paginate(v.Items(first), 1, most) {
		if it.Ref.Size > MaxValueBytes {
			continue
		}
		extension, _ := DetectType(v.Bytes(it.Ref))
		f := Figure{Image: v.ValueURL(first, it.ID, extension),
			Title: item.Name(Param(s, "title", ShortName(s.Name)), it.ID), RestsOn: v.DescribeMeasures(s, "")}
		for _, r := range ResultsOf(s) {
			if other, found := item.Find(v.Items(r), it.ID); found && r.Role == "figure" &&
				other.Ref.Size <= MaxValueBytes {
				f.Links = append(f.Links,
					Phrase{Text: strings.ToUpper(r.Name), URL: v.ValueURL(r, it.ID, "."+Slug(r.Name))})
			}
		}
		if v.Route != "stages/"+Slug(s.Name) {
			f.Links = append(f.Links, Phrase{Text: "How it was made", URL: v.StageLink(s.Name).URL})
		}
		v.Add("figure", f)
	}
}
