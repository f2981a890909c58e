corpus "rows" {
  table = "rows.csv"
}

stage "select" "kept" {
  input = corpus.rows
  where = labels.score >= 20
}

stage "label" "era" {
  input = select.kept
  set   = { era = labels.year < 1900 ? "early" : "late" }
}

stage "table" "all" {
  input   = label.era
  derive  = { share = row.score / 100 }
  columns = ["id", "text", "genre", "era", "share"]
}

output "csv" {
  value = table.all
  path  = "flow.csv"
}
