// Package flow holds the starter project, so that the binary can lay it out anywhere.
package flow

import (
	"bytes"
	"embed"
	"io/fs"
	"path"
)

//go:embed pipelines/starter.hcl corpus/starter
var starter embed.FS

// StarterStories is the folder of a new project's stories.
const StarterStories = "stories"

// Starter returns a new project's files by path, with the pipeline under the name given.
func Starter(pipeline string) (map[string][]byte, error) {
	source, err := starter.ReadFile("pipelines/starter.hcl")
	if err != nil {
		return nil, err
	}
	source = bytes.ReplaceAll(source, []byte("../corpus/starter"), []byte(StarterStories))
	files := map[string][]byte{pipeline: bytes.ReplaceAll(source, []byte("out/starter/"), []byte("out/"))}
	stories, err := fs.Glob(starter, "corpus/starter/*")
	for i := 0; err == nil && i < len(stories); i++ {
		files[path.Join(StarterStories, path.Base(stories[i]))], err = starter.ReadFile(stories[i])
	}
	return files, err
}
