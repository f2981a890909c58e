# Does the place of a story's peak depend on how the story is cut?
# The answer goes into paper.tex as a table and as macros.
corpus "stories" {
  manifest = "../../corpus/starter/manifest.yaml"
}

module "measure" {
  source = "measure.hcl"
  for_each = {
    "20 bins"   = { scheme = "bins", bins = 20 }
    "40 bins"   = { scheme = "bins", bins = 40 }
    "200 words" = { scheme = "window", words = 200 }
    "400 words" = { scheme = "window", words = 400 }
    paragraphs  = { scheme = "paragraph" }
    sentences   = { scheme = "sentence" }
  }

  stories = corpus.stories
  cut     = each.value
}

# 72 items: each story under each scheme, with the sweep's key as the label `cut`.
stage "concat" "all" {
  inputs = module.measure
  label  = "cut"
}

stage "table" "peaks" {
  input     = concat.all
  by        = ["cut", "arc"]
  summarise = { peak = mean(rows[*].peak_position) }

  pivot {
    rows    = ["cut"]
    columns = ["arc"]
    values  = ["peak"]
  }
}

output "table" {
  value     = table.peaks
  path      = "out/peaks.tex"
  digits    = 2
  headers   = { cut = "Segments" }
  caption   = "Where suspense peaks, as a share of the story, by the arc that it was written to have."
  tex_label = "tab:peaks"
}

locals {
  peaks = rows(table.peaks)
  gaps  = [for r in local.peaks : r["late-climax"] - r["early-peak"]]
}

# \resStories, \resSchemes, \resGapLeast and \resGapMost.
output "numbers" {
  value = {
    stories = length(rows(corpus.stories))
    schemes = length(local.peaks)
    gap     = { least = min(local.gaps...), most = max(local.gaps...) }
  }
  path   = "out/numbers.tex"
  prefix = "res"
  digits = 2
}

# The run fails if the paper's sentence stops being true.
check "late_after_early" {
  condition = alltrue([for gap in local.gaps : gap > 0])
  message   = "Under every scheme, stories with a late climax peak later than those with an early one."
}
