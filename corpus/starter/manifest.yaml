# Twelve stories that a language model wrote for flow, so that it has something to measure offline.
# `arc` is the shape of suspense that each was written to have, not a measurement. The arcs are
# drawn boldly, so raters agree on these stories more than they do on published fiction.
- id: the-tide-table
  title: The Tide Table
  author: model-written
  genre: adventure
  arc: rising
  language: en
  source: the-tide-table.txt
- id: three-bridges
  title: Three Bridges
  author: model-written
  genre: adventure
  arc: repeated-peaks
  language: en
  source: three-bridges.txt
- id: the-bench
  title: The Bench
  author: model-written
  genre: comic
  arc: flat
  language: en
  source: the-bench.txt
- id: uncle-and-the-bull
  title: Uncle and the Bull
  author: model-written
  genre: comic
  arc: early-peak
  language: en
  source: uncle-and-the-bull.txt
- id: the-shot-at-marl-junction
  title: The Shot at Marl Junction
  author: model-written
  genre: detective
  arc: early-peak
  language: en
  source: the-shot-at-marl-junction.txt
- id: the-weight-of-the-tea
  title: The Weight of the Tea
  author: model-written
  genre: detective
  arc: late-climax
  language: en
  source: the-weight-of-the-tea.txt
- id: the-ninth-rope
  title: The Ninth Rope
  author: model-written
  genre: ghost
  arc: late-climax
  language: en
  source: the-ninth-rope.txt
- id: three-nights-at-the-lock
  title: Three Nights at the Lock
  author: model-written
  genre: ghost
  arc: repeated-peaks
  language: en
  source: three-nights-at-the-lock.txt
- id: the-far-buoy
  title: The Far Buoy
  author: model-written
  genre: literary
  arc: late-climax
  language: en
  source: the-far-buoy.txt
- id: what-the-river-left
  title: What the River Left
  author: model-written
  genre: literary
  arc: early-peak
  language: en
  source: what-the-river-left.txt
- id: the-polite-door
  title: The Polite Door
  author: model-written
  genre: speculative
  arc: rising
  language: en
  source: the-polite-door.txt
- id: the-seed-librarian
  title: The Seed Librarian
  author: model-written
  genre: speculative
  arc: flat
  language: en
  source: the-seed-librarian.txt
