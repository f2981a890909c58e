# The one story of readers.hcl whose English text comes from Project Gutenberg.
- id: the-brazilian-cat
  title: The Brazilian Cat
  author: Arthur Conan Doyle
  ebook: 537
  url: https://raw.githubusercontent.com/GITenberg/Tales-of-Terror-and-Mystery_537/3dc6408d7e9c4af808eb78415c113373fee520af/537.txt
  sha256: 45491fc47d00ec1d71c7729da4005d9b5d8eb0d2873a181607d3d512dd4ac919
  start: '(?m)^The Brazilian Cat$'
  end: '(?m)^Tales of Mystery\n+The Lost Special'
  words: 8023
