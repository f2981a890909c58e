package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

var growthWords = strings.Fields(`the a and of she he was had not river night door light slowly found never storm quiet
	letter house road voice cold danger knife ran whispered morning garden smiled Marlow Edith stairs window`)

func sentence(random *rand.Rand, words int) string {
	chosen := []string{"Then"}
	for range words - 1 {
		chosen = append(chosen, growthWords[random.IntN(len(growthWords))])
	}
	return strings.Join(chosen, " ") + "."
}

// writeGrowthProject writes growth.hcl and what it reads. The book has a chapter for each thousand rows.
func writeGrowthProject(dir string, rows int) error {
	random := rand.New(rand.NewPCG(3, 4))
	files, err := postFiles(random, rows)
	if err != nil {
		return err
	}
	chapters := make([][]string, max(rows/1000, 2))
	for i := range chapters {
		for range 300 {
			chapters[i] = append(chapters[i], sentence(random, 10))
		}
	}
	var epubErr, docxErr error
	files["book.epub"], epubErr = epubOf(chapters)
	files["book.docx"], docxErr = docxOf(slices.Concat(chapters...))
	files["book.pdf"] = pdfOf(slices.Concat(chapters...))
	files["mood.csv"] = "word,score\nstorm,-2\ndanger,-3\nsmiled,2\n"
	errs := []error{epubErr, docxErr, copyPipeline("growth.hcl", dir)}
	for name, content := range files {
		errs = append(errs, writeFile(filepath.Join(dir, name), content))
	}
	return errors.Join(errs...)
}

// postFiles returns a table of labelled posts in three formats, and the tables that go with it.
func postFiles(random *rand.Rand, rows int) (map[string]string, error) {
	topics := []string{"crime", "economy", "health", "schools", "other"}
	oftenRight := func(topic string) string { return []string{topic, topic, topics[random.IntN(5)]}[random.IntN(3)] }
	posts := &table.Table{Columns: strings.Fields("id text author party followers topic first second hostile p")}
	gold := &table.Table{Columns: []string{"id", "hostile"}}
	authors := &table.Table{Columns: []string{"id", "age"}}
	crowd := &table.Table{Columns: []string{"post", "coder", "topic"}}
	for i := range rows {
		id, topic, hostile := fmt.Sprintf("p%012x", random.Uint64()>>16), topics[random.IntN(5)], random.IntN(2)
		posts.Append(id, sentence(random, 8+random.IntN(20)), fmt.Sprint("u", random.IntN(rows/10)),
			[]string{"left", "centre", "right"}[random.IntN(3)], math.Round(100*random.ExpFloat64()), topic,
			oftenRight(topic), oftenRight(topic), hostile, float64(400+random.IntN(600))/1000)
		if i%10 != 0 {
			continue
		}
		gold.Append(id, []int{hostile, hostile, hostile, 1 - hostile}[random.IntN(4)])
		authors.Append(fmt.Sprint("u", i/10), 18+random.IntN(60))
		// There are 50 coders at every size, since the result has intervals for each pair of them.
		for _, coder := range random.Perm(50)[:3] {
			crowd.Append(id, fmt.Sprint("c", coder), oftenRight(topic))
		}
	}
	files := map[string]string{}
	for name, content := range map[string]*table.Table{
		"posts.csv": posts, "posts.xlsx": posts, "posts.parquet": posts, "gold.csv": gold, "authors.csv": authors,
		"crowd.csv": crowd,
	} {
		format, _ := tabular.FormatOf(name)
		data, err := tabular.Encode(format, content, tabular.Style{})
		if err != nil {
			return nil, err
		}
		files[name] = string(data)
	}
	return files, nil
}

func zipOf(parts map[string]string) (string, error) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(part, parts[name])
		}
		if err != nil {
			return "", err
		}
	}
	err := archive.Close()
	return file.String(), err
}

func epubOf(chapters [][]string) (string, error) {
	parts := map[string]string{"META-INF/container.xml": `<container><rootfile full-path="book.opf"/></container>`}
	var manifest, spine strings.Builder
	for i, paragraphs := range chapters {
		fmt.Fprintf(&manifest, `<item id="%d" href="%[1]d.html" media-type="application/xhtml+xml"/>`, i)
		fmt.Fprintf(&spine, `<itemref idref="%d"/>`, i)
		parts[fmt.Sprint(i, ".html")] = fmt.Sprintf("<html><body><h1>Chapter %d</h1><p>%s</p></body></html>",
			i+1, strings.Join(paragraphs, "</p><p>"))
	}
	parts["book.opf"] = fmt.Sprintf("<package><manifest>%s</manifest><spine>%s</spine></package>", &manifest, &spine)
	return zipOf(parts)
}

func docxOf(paragraphs []string) (string, error) {
	const start, end = "<w:p><w:r><w:t>", "</w:t></w:r></w:p>"
	body := start + strings.Join(paragraphs, end+start) + end
	return zipOf(map[string]string{
		"[Content_Types].xml": "<Types/>", "word/document.xml": "<w:document><w:body>" + body + "</w:body></w:document>",
	})
}

// pdfOf leaves out the table of offsets, which a reader rebuilds.
func pdfOf(lines []string) string {
	var kids, objects strings.Builder
	pages := 0
	for page := range slices.Chunk(lines, 50) {
		content := "BT /F 9 Tf 12 TL 70 740 Td (" + strings.Join(page, ") Tj T* (") + ") Tj ET"
		fmt.Fprintf(&kids, "%d 0 R ", 3+2*pages)
		fmt.Fprintf(&objects, "%d 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R"+
			"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>endobj\n"+
			"%[2]d 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", 3+2*pages, 4+2*pages, len(content), content)
		pages++
	}
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[%s]/Count %d>>"+
		"endobj\n%strailer<</Root 1 0 R>>\n%%%%EOF\n", &kids, pages, &objects)
}
