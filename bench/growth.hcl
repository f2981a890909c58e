# The benchmark "growth" runs these blocks one at a time.

corpus "posts" {
  table = "posts.csv"
}

corpus "xlsx" {
  table = "posts.xlsx"
}

corpus "parquet" {
  table = "posts.parquet"
}

corpus "gold" {
  table = "gold.csv"
}

corpus "authors" {
  table = "authors.csv"
}

corpus "crowd" {
  table = "crowd.csv"
  whole = true
}

stage "select" "count" {
  input = corpus.posts
  count = 50
  per   = ["party"]
}

stage "select" "uncertainty" {
  input       = corpus.posts
  share       = 0.1
  uncertainty = 1 - labels.p
}

stage "estimate" "clusters" {
  input         = corpus.posts
  gold          = corpus.gold
  equal_chances = true
  outcome       = "hostile"
  predictors    = ["party", "followers", "topic"]
  family        = "logistic"
  cluster       = "author"
}

stage "agree" "paired" {
  raters      = { first = corpus.posts, second = corpus.posts, gold = corpus.posts }
  columns     = { first = "first", second = "second", gold = "topic" }
  reference   = "gold"
  level       = "nominal"
  differences = true
}

stage "agree" "crowd" {
  a            = corpus.crowd
  rater_column = "coder"
  on           = ["post"]
  column       = "topic"
  level        = "nominal"
}

stage "best" "wording" {
  input  = corpus.posts
  scores = { paired = agree.paired, crowd = agree.crowd }
  score  = "kappa"
}

stage "table" "answers" {
  input   = corpus.posts
  gather  = false
  columns = ["topic"]
}

stage "vote" "topic" {
  inputs  = [table.answers, table.answers, table.answers]
  columns = ["topic"]
}

stage "concat" "twice" {
  inputs = [corpus.posts, corpus.posts]
}

stage "table" "by" {
  input     = corpus.posts
  by        = ["author"]
  summarise = { n = length(rows), followers = mean(rows[*].followers) }
}

stage "table" "join" {
  input = corpus.posts
  join {
    table = corpus.authors
    on    = ["author"]
    key   = ["id"]
  }
}

stage "table" "pivot" {
  input = concat.twice
  pivot {
    rows    = ["item"]
    columns = ["instance"]
    values  = ["topic"]
  }
}

stage "plot" "points" {
  input = corpus.posts
  type  = "point"
  x     = "p"
  y     = "followers"
  group = "party"
}

corpus "epub" {
  files = "book.epub"
}

corpus "docx" {
  files = "book.docx"
}

corpus "pdf" {
  files = "book.pdf"
}

stage "split" "chapters" {
  input    = corpus.epub
  headings = 1
}

stage "segment" "bins" {
  input    = split.chapters
  language = "en"
}

stage "feature" "lexicon" {
  input          = segment.bins
  extra_lexicons = { mood = "mood.csv" }
}

stage "perturb" "versions" {
  input = segment.bins
}

stage "sensitivity" "length" {
  changes  = perturb.versions.changes
  versions = perturb.versions
  ratings  = perturb.versions
  column   = "words"
  together = "id"
}
