# A spreadsheet of open answers: a stage on each row, a split for training, and a summary.
variable "answers" {
  type    = path
  default = "answers.csv"
}

# The file has a title, blank rows, semicolons and decimal commas. None needs a setting.
corpus "answers" {
  table      = var.answers
  id         = "respondent"
  text       = "answer"
  columns    = ["branch", "rating"]
  skip_empty = true
}

# One task for each answer.
stage "segment" "sentences" {
  input  = corpus.answers
  scheme = "sentence"
}

# An answer's side depends on the seed and its id alone, so new rows move no earlier one.
stage "select" "test" {
  input = corpus.answers
  share = 0.2
  seed  = 1
}

stage "table" "branches" {
  input = segment.sentences
  by    = ["branch"]
  summarise = {
    sentences       = length(rows)
    sentence_length = mean(rows[*].words)
  }
}

output "branches" {
  value  = table.branches
  path   = "out/branches.xlsx"
  digits = 1
}

output "test" {
  value  = select.test.selected
  path   = "out/test.csv"
  labels = ["*"]
}

output "train" {
  value  = select.test.rest
  path   = "out/train.parquet"
  labels = ["*"]
}
