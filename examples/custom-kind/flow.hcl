corpus "lines" {
  files = "*.txt"
}

stage "shout" "loud" {
  input = corpus.lines
  marks = 3
}

output "loud" {
  value = shout.loud
  path  = "out/loud.csv"
}
