//go:build deps

// Package deps holds go.mod's requirements steady.
package deps

import (
	_ "github.com/agext/levenshtein"
	_ "github.com/anthropics/anthropic-sdk-go/v2"
	_ "github.com/bmatcuk/doublestar/v4"
	_ "github.com/charmbracelet/log"
	_ "github.com/dgraph-io/badger/v4"
	_ "github.com/dominikbraun/graph"
	_ "github.com/dustin/go-humanize"
	_ "github.com/fsnotify/fsnotify"
	_ "github.com/fxamacker/cbor/v2"
	_ "github.com/goccy/go-yaml"
	_ "github.com/gofrs/flock"
	_ "github.com/hashicorp/hcl/v2/hclwrite"
	_ "github.com/jdkato/prose/v3"
	_ "github.com/openai/openai-go/v3"
	_ "github.com/parquet-go/parquet-go"
	_ "github.com/rogpeppe/go-internal/testscript"
	_ "github.com/spf13/cobra"
	_ "github.com/vbauerster/mpb/v8"
	_ "github.com/xuri/excelize/v2"
	_ "github.com/zclconf/go-cty/cty/function/stdlib"
	_ "github.com/zeebo/blake3"
	_ "golang.org/x/sync/errgroup"
	_ "golang.org/x/sys/cpu"
	_ "golang.org/x/term"
	_ "golang.org/x/text/encoding/htmlindex"
	_ "gonum.org/v1/gonum/stat/distuv"
	_ "gonum.org/v1/plot/plotter"
	_ "gonum.org/v1/plot/vg/vgpdf"
	_ "pgregory.net/rapid"
)
