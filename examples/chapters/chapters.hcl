# Split novels into chapters, score each with a Python worker, and regroup them.
corpus "novels" {
  files = "novels/*.txt"
}

# the-ferry becomes the-ferry/1, the-ferry/2 and so on, each labelled with its parent.
stage "split" "chapters" {
  input        = corpus.novels
  pattern      = "^CHAPTER [IVXLC]+$"
  drop_heading = true
  preamble     = false # the title page
}

# A change to either file scores every chapter again. The folder in `path` need not exist.
stage "exec" "score" {
  input   = split.chapters
  command = ["python3", "score.py"]
  worker  = true
  files   = ["score.py", "requirements.txt"]
  path    = [".venv/bin"]
}

# One task for each novel.
stage "table" "novels" {
  input    = exec.score
  group_by = "parent"
  summarise = {
    chapters        = length(rows)
    words           = sum(rows[*].words)
    sentence_length = sum(rows[*].words) / sum(rows[*].sentences)
    long_word_share = sum(rows[*].long_words) / sum(rows[*].words)
  }
}

output "chapters" {
  value  = exec.score
  path   = "out/chapters.csv"
  labels = ["heading"]
}

output "novels" {
  value  = table.novels
  path   = "out/novels.md"
  digits = 2
}

output "texts" {
  value = split.chapters
  path  = "out/texts/"
}
