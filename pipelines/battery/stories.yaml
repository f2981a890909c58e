# Three short stories of the corpus in ../../corpus, each the shortest of its genre.
defaults:
  language: en
  licence: public domain in the United States
texts:
  - id: the-tell-tale-heart
    title: The Tell-Tale Heart
    author: Edgar Allan Poe
    year: 1843
    genre: horror
    ebook: 2148
    url: https://raw.githubusercontent.com/GITenberg/The-Works-of-Edgar-Allan-Poe---Volume-2_2148/771f3f3d666fac9bcd9c13fbddae4217c2a64df8/2148-0.txt
    sha256: 7c42e4c3d843e8fcf80ac84e5b64124f15e540dbc4a2e73c63d253fff9ba8a40
    start: '(?m)^THE TELL-TALE HEART\.$'
    end: '(?m)^BERENICE$'
    words: 2081
  - id: sredni-vashtar
    title: Sredni Vashtar
    author: Saki
    year: 1910
    genre: literary
    ebook: 3688
    url: https://raw.githubusercontent.com/GITenberg/The-Chronicles-of-Clovis_3688/113fa7fb459da0e9c1817c30c84c64ed26887a59/3688.txt
    sha256: 82242d74e6972525214ef107def4815944c11f03b0b66a8d69c0843f04f50742
    start: '(?m)^SREDNI VASHTAR$'
    end: '(?m)^ADRIAN$'
    words: 1786
  - id: the-open-window
    title: The Open Window
    author: Saki
    year: 1911
    genre: comic
    ebook: 269
    url: https://raw.githubusercontent.com/GITenberg/Beasts-and-Super-Beasts_269/789c56d6366b918e1ce04829380575d8772c2d7e/269-0.txt
    sha256: c8f4da5df2729475cb49d77d4f4f5895198408d65fd6eec565d43b54ab96fb15
    start: '(?m)^THE OPEN WINDOW$'
    end: '(?m)^THE TREASURE SHIP$'
    words: 1211
