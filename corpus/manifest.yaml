# 92 stories, cut from 53 Project Gutenberg ebooks. README.md, beside this file, gives their sources.
# Genres are model-labelled, and years model-supplied.
defaults:
  language: en
  licence: public domain in the United States
texts:
  - id: the-pit-and-the-pendulum
    title: The Pit and the Pendulum
    author: Edgar Allan Poe
    year: 1842
    genre: horror
    ebook: 2148
    url: https://raw.githubusercontent.com/GITenberg/The-Works-of-Edgar-Allan-Poe---Volume-2_2148/771f3f3d666fac9bcd9c13fbddae4217c2a64df8/2148-0.txt
    sha256: 7c42e4c3d843e8fcf80ac84e5b64124f15e540dbc4a2e73c63d253fff9ba8a40
    start: '(?m)^THE PIT AND THE PENDULUM$'
    end: '(?m)^THE PREMATURE BURIAL$'
    words: 6060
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
  - id: the-fall-of-the-house-of-usher
    title: The Fall of the House of Usher
    author: Edgar Allan Poe
    year: 1839
    genre: horror
    ebook: 2148
    url: https://raw.githubusercontent.com/GITenberg/The-Works-of-Edgar-Allan-Poe---Volume-2_2148/771f3f3d666fac9bcd9c13fbddae4217c2a64df8/2148-0.txt
    sha256: 7c42e4c3d843e8fcf80ac84e5b64124f15e540dbc4a2e73c63d253fff9ba8a40
    start: '(?m)^THE FALL OF THE HOUSE OF USHER$'
    end: '(?m)^SILENCE--A FABLE$'
    words: 7069
  - id: the-cask-of-amontillado
    title: The Cask of Amontillado
    author: Edgar Allan Poe
    year: 1846
    genre: horror
    ebook: 2148
    url: https://raw.githubusercontent.com/GITenberg/The-Works-of-Edgar-Allan-Poe---Volume-2_2148/771f3f3d666fac9bcd9c13fbddae4217c2a64df8/2148-0.txt
    sha256: 7c42e4c3d843e8fcf80ac84e5b64124f15e540dbc4a2e73c63d253fff9ba8a40
    start: '(?m)^THE CASK OF AMONTILLADO\.$'
    end: '(?m)^THE IMP OF THE PERVERSE$'
    words: 2309
  - id: the-black-cat
    title: The Black Cat
    author: Edgar Allan Poe
    year: 1843
    genre: horror
    ebook: 2148
    url: https://raw.githubusercontent.com/GITenberg/The-Works-of-Edgar-Allan-Poe---Volume-2_2148/771f3f3d666fac9bcd9c13fbddae4217c2a64df8/2148-0.txt
    sha256: 7c42e4c3d843e8fcf80ac84e5b64124f15e540dbc4a2e73c63d253fff9ba8a40
    start: '(?m)^THE BLACK CAT\.$'
    end: '(?m)^THE FALL OF THE HOUSE OF USHER$'
    words: 3851
  - id: the-masque-of-the-red-death
    title: The Masque of the Red Death
    author: Edgar Allan Poe
    year: 1842
    genre: horror
    ebook: 2148
    url: https://raw.githubusercontent.com/GITenberg/The-Works-of-Edgar-Allan-Poe---Volume-2_2148/771f3f3d666fac9bcd9c13fbddae4217c2a64df8/2148-0.txt
    sha256: 7c42e4c3d843e8fcf80ac84e5b64124f15e540dbc4a2e73c63d253fff9ba8a40
    start: '(?m)^THE MASQUE OF THE RED DEATH\.$'
    end: '(?m)^THE CASK OF AMONTILLADO\.$'
    words: 2399
  - id: dr-jekyll-and-mr-hyde
    title: Dr Jekyll and Mr Hyde
    author: Robert Louis Stevenson
    year: 1886
    genre: horror
    ebook: 43
    url: https://raw.githubusercontent.com/GITenberg/The-Strange-Case-of-Dr.-Jekyll-and-Mr.-Hyde_43/534f1e1d3193ffaf351570cf808e0ee6db70efe9/43-0.txt
    sha256: 31df0a9af1bce24ccbb5ab3ccb659603353accde5b7e40f7c5b887fb88173d48
    words: 25585
  - id: carmilla
    title: Carmilla
    author: J. Sheridan Le Fanu
    year: 1872
    genre: horror
    ebook: 10007
    url: https://raw.githubusercontent.com/GITenberg/Carmilla_10007/bab31fd4bb870c3cabff8e721b47df5da3b46b55/10007.txt
    sha256: ec6d0e874a8c0ea778d1401a1d9ad938e8645bb1edbdda43355443bdbf9c4916
    start: '(?m)^PROLOGUE$'
    end: '(?m)^[ *]+\n+Other books by J\. Sheridan LeFanu$'
    words: 27905
  - id: the-monkeys-paw
    title: The Monkey's Paw
    author: W. W. Jacobs
    year: 1902
    genre: horror
    ebook: 12122
    url: https://raw.githubusercontent.com/GITenberg/The-Monkey-s-PawThe-Lady-of-the-Barge-and-Others-Part-2._12122/8c0f22c9f01e00ec44ef5e8614ef0aed5a07dd3d/12122.txt
    sha256: db954dfb55bbeccd39cdf4c074d32a8e11effdfceec5208e65e12e589d4938b4
    start: '(?m)^THE MONKEY''S PAW$'
    words: 3941
  - id: the-yellow-wallpaper
    title: The Yellow Wallpaper
    author: Charlotte Perkins Gilman
    year: 1892
    genre: horror
    ebook: 1952
    url: https://raw.githubusercontent.com/GITenberg/The-Yellow-Wallpaper_1952/ce7c5bc1a5cf0fe23bcb265545a900365dbae29c/1952-0.txt
    sha256: fdd24cf8a952177d32321079a373ddbf4f98663aec8a8a0009bdff0e1ebbb622
    start: '(?m)^THE YELLOW WALLPAPER$'
    words: 6085
  - id: the-call-of-cthulhu
    title: The Call of Cthulhu
    author: H. P. Lovecraft
    year: 1928
    genre: horror
    ebook: 68283
    url: https://raw.githubusercontent.com/GITenberg/The-call-of-Cthulhu_68283/c532587c5da1d9abcee44541cb1ff35a0c2c1a6f/68283-0.txt
    sha256: 3f00f53fb4e2c9336ead53780b1536e06c4573f38f2f6d0621c1bfaf143ac832
    start: '(?m)^ +_1\. The Horror in Clay\._$'
    words: 11835
  - id: the-damned-thing
    title: The Damned Thing
    author: Ambrose Bierce
    year: 1893
    genre: horror
    ebook: 23172
    url: https://raw.githubusercontent.com/GITenberg/The-Damned-Thing1898-From--In-the-Midst-of-Life-_23172/b866c79a953207a3543706753d83a82a36ebcfa2/23172.txt
    sha256: 97d2f3517c365dde2f73a36c2cb52f26f46a814c59b5832d65f779bacb50058d
    start: '(?m)^I$'
    words: 3237
  - id: the-brazilian-cat
    title: The Brazilian Cat
    author: Arthur Conan Doyle
    year: 1898
    genre: horror
    ebook: 537
    url: https://raw.githubusercontent.com/GITenberg/Tales-of-Terror-and-Mystery_537/3dc6408d7e9c4af808eb78415c113373fee520af/537.txt
    sha256: 45491fc47d00ec1d71c7729da4005d9b5d8eb0d2873a181607d3d512dd4ac919
    start: '(?m)^The Brazilian Cat$'
    end: '(?m)^Tales of Mystery\n+The Lost Special'
    words: 8023
  - id: draculas-guest
    title: Dracula's Guest
    author: Bram Stoker
    year: 1914
    genre: horror
    ebook: 10150
    url: https://raw.githubusercontent.com/GITenberg/Dracula-s-Guest_10150/b0469791e8d4df53eea448a6671eb2c55b59b25f/10150.txt
    sha256: caa066d1c086680ead3e06287f546dccfaf171bebae61a1bcb858a0494b6f392
    start: '(?m)^Dracula''s Guest$'
    end: '(?m)^The Judge''s House$'
    words: 4884
  - id: the-turn-of-the-screw
    title: The Turn of the Screw
    author: Henry James
    year: 1898
    genre: ghost
    ebook: 209
    url: https://raw.githubusercontent.com/GITenberg/The-Turn-of-the-Screw_209/087b9285d37eda14edb0e2d73795b5d30e137f03/209-0.txt
    sha256: cc2003855ceda7ca36fa2e2578e0925da0d9a69b1e46a66eb984970094db0366
    start: '(?m)^THE TURN OF THE SCREW\n+The story had'
    words: 42239
  - id: oh-whistle-and-ill-come-to-you-my-lad
    title: Oh, Whistle, and I'll Come to You, My Lad
    author: M. R. James
    year: 1904
    genre: ghost
    ebook: 8486
    url: https://raw.githubusercontent.com/GITenberg/Ghost-Stories-of-an-Antiquary_8486/52f65a0db5b8816ef5e5963f735cf07a0b8555f5/8486.txt
    sha256: 3242be57fd7e733def2cbcc3d9fd27dc9ba5487a4e30d6c7387641c0fcd9525f
    start: '(?m)^''OH, WHISTLE, AND I''LL COME TO YOU, MY LAD''$'
    end: '(?m)^THE TREASURE OF ABBOT THOMAS$'
    words: 7940
  - id: the-mezzotint
    title: The Mezzotint
    author: M. R. James
    year: 1904
    genre: ghost
    ebook: 8486
    url: https://raw.githubusercontent.com/GITenberg/Ghost-Stories-of-an-Antiquary_8486/52f65a0db5b8816ef5e5963f735cf07a0b8555f5/8486.txt
    sha256: 3242be57fd7e733def2cbcc3d9fd27dc9ba5487a4e30d6c7387641c0fcd9525f
    start: '(?m)^THE MEZZOTINT$'
    end: '(?m)^THE ASH-TREE$'
    words: 4542
  - id: lost-hearts
    title: Lost Hearts
    author: M. R. James
    year: 1895
    genre: ghost
    ebook: 8486
    url: https://raw.githubusercontent.com/GITenberg/Ghost-Stories-of-an-Antiquary_8486/52f65a0db5b8816ef5e5963f735cf07a0b8555f5/8486.txt
    sha256: 3242be57fd7e733def2cbcc3d9fd27dc9ba5487a4e30d6c7387641c0fcd9525f
    start: '(?m)^LOST HEARTS$'
    end: '(?m)^THE MEZZOTINT$'
    words: 3922
  - id: green-tea
    title: Green Tea
    author: J. Sheridan Le Fanu
    year: 1869
    genre: ghost
    ebook: 11635
    url: https://raw.githubusercontent.com/GITenberg/Green-Tea--Mr.-Justice-Harbottle_11635/cddce106d0943c2e1de7074cbcd5350895706c78/11635.txt
    sha256: 571744a2676d264dc1a0fe994988374cb264bc0c01ff6815a2e6b26872c1da3a
    start: '(?m)^GREEN TEA\n+PROLOGUE'
    end: '(?m)^[ *]+\n+MR\. JUSTICE HARBOTTLE$'
    words: 12843
  - id: schalken-the-painter
    title: Schalken the Painter
    author: J. Sheridan Le Fanu
    year: 1839
    genre: ghost
    ebook: 11699
    url: https://raw.githubusercontent.com/GITenberg/J.-S.-Le-Fanu-s-Ghostly-Tales-Volume-1_11699/73dbbd5adbf8ad551c8e9f3c30f6e009ffc4ba1c/11699.txt
    sha256: fe97fe7ccd79b6488549e4e7115f81ba253ab3de03da84eb44a6b8f27ee073b2
    start: '(?m)^Schalken the Painter$'
    end: '(?m)^An Account of Some Strange$'
    words: 8028
  - id: the-signal-man
    title: The Signal-Man
    author: Charles Dickens
    year: 1866
    genre: ghost
    ebook: 1289
    url: https://raw.githubusercontent.com/GITenberg/Three-Ghost-Stories_1289/b7ba89aed8c2dafc813fd207777505d6dfe2753c/1289-0.txt
    sha256: a75e412e779d58651999b5a47daa5394fe9752b3d693cd8ac6ff5c2d6e0c7e16
    start: '(?m)^THE SIGNAL-MAN\. \{312\}$'
    end: '(?m)^FOOTNOTES\.$'
    words: 5090
  - id: the-legend-of-sleepy-hollow
    title: The Legend of Sleepy Hollow
    author: Washington Irving
    year: 1820
    genre: ghost
    ebook: 41
    url: https://raw.githubusercontent.com/GITenberg/The-Legend-of-Sleepy-Hollow_41/5f864ee8e6fabb0167d60cc625e55da67830854a/41-0.txt
    sha256: 9dbaa83e29c71f1e40fd986c470f5ad97412413ba05052c059885bc3e46c491b
    start: '(?m)^THE LEGEND OF SLEEPY HOLLOW$'
    end: '(?m)^THE END\.$'
    words: 12212
  - id: the-empty-house
    title: The Empty House
    author: Algernon Blackwood
    year: 1906
    genre: ghost
    ebook: 14471
    url: https://raw.githubusercontent.com/GITenberg/The-Empty-House-and-Other-Ghost-Stories_14471/8292d4ede407c2f1c473476fa1294dd17022d3be/14471.txt
    sha256: f33327ef3cf273ba0e4c5adfcb1755b7d1307eacc68554ea8f67c231b993f3ac
    start: '(?m)^THE EMPTY HOUSE\n+Certain houses, like'
    end: '(?m)^A HAUNTED ISLAND\n+The following events'
    words: 6231
  - id: the-upper-berth
    title: The Upper Berth
    author: F. Marion Crawford
    year: 1885
    genre: ghost
    ebook: 22246
    url: https://raw.githubusercontent.com/GITenberg/The-Upper-Berth_22246/8c7d0e5f60baabe91554b983039b3e08502fd2d6/22246.txt
    sha256: d1b11a2c97bbf075b246dc46258238910ac1062e1f139b3422c5924f5ca181ad
    start: '(?m)^_The Upper Berth\._$'
    end: '(?m)^BY THE WATERS OF PARADISE$'
    words: 8533
  - id: the-shadows-on-the-wall
    title: The Shadows on the Wall
    author: Mary E. Wilkins Freeman
    year: 1903
    genre: ghost
    ebook: 1617
    url: https://raw.githubusercontent.com/GITenberg/The-Wind-in-the-Rose-Bush-and-Other-Stories-of-the-Supernatural_1617/101703ccd653da003dc9b3122fb1d4ef83174ff0/1617.txt
    sha256: a551d525cbc8a17ef138017b09676062bf271f454a225197e7ed3feb81cebb33
    start: '(?m)^THE SHADOWS ON THE WALL$'
    end: '(?m)^LUELLA MILLER$'
    words: 5350
  - id: man-size-in-marble
    title: Man-Size in Marble
    author: E. Nesbit
    year: 1887
    genre: ghost
    ebook: 40321
    url: https://raw.githubusercontent.com/GITenberg/Grim-Tales_40321/e9c6383ce3ddc6da5d01f43a9181aafa6574bbd1/40321.txt
    sha256: 544148baa40cffc9f23e57d8126616fd9fa08cf6afefbe442ba749c5fff8e05f
    start: '(?m)^_MAN-SIZE IN MARBLE\._$'
    end: '(?m)^_THE MASS FOR THE DEAD_\.$'
    words: 5364
  - id: the-red-room
    title: The Red Room
    author: H. G. Wells
    year: 1896
    genre: ghost
    ebook: 11870
    url: https://raw.githubusercontent.com/GITenberg/The-Country-of-the-Blind-and-Other-Stories_11870/0fba6fe2df856ee8d81ff8825bc95622291d4de7/11870.txt
    sha256: 984eb5b4b94f95d26a473bd43c088a82361f9dc49e61dbf1b6c5a3485e78a3c1
    start: '(?m)^ +THE RED ROOM\.$'
    end: '(?m)^ +XVII\.\n+ +THE PURPLE PILEUS$'
    words: 3622
  - id: the-murders-in-the-rue-morgue
    title: The Murders in the Rue Morgue
    author: Edgar Allan Poe
    year: 1841
    genre: detective
    ebook: 2147
    url: https://raw.githubusercontent.com/GITenberg/The-Works-of-Edgar-Allan-Poe---Volume-1_2147/c522bd501b1bc8e293dace49aaf0bf4de614e65c/2147-0.txt
    sha256: ae77ae250a0481269977bf9c5efeba764306da4c475459c889798c4580d7742b
    start: '(?m)^THE MURDERS IN THE RUE MORGUE$'
    end: '(?m)^THE MYSTERY OF MARIE ROGET\.\(\*1\)$'
    words: 13680
  - id: the-purloined-letter
    title: The Purloined Letter
    author: Edgar Allan Poe
    year: 1844
    genre: detective
    ebook: 2148
    url: https://raw.githubusercontent.com/GITenberg/The-Works-of-Edgar-Allan-Poe---Volume-2_2148/771f3f3d666fac9bcd9c13fbddae4217c2a64df8/2148-0.txt
    sha256: 7c42e4c3d843e8fcf80ac84e5b64124f15e540dbc4a2e73c63d253fff9ba8a40
    start: '(?m)^THE PURLOINED LETTER$'
    end: '(?m)^THE THOUSAND-AND-SECOND TALE OF SCHEHERAZADE$'
    words: 6976
  - id: a-scandal-in-bohemia
    title: A Scandal in Bohemia
    author: Arthur Conan Doyle
    year: 1891
    genre: detective
    ebook: 1661
    url: https://raw.githubusercontent.com/GITenberg/The-Adventures-of-Sherlock-Holmes_1661/7e5dd2703fbf503c004063e96ab7c61262375e5f/1661.txt
    sha256: 2a0ce5568625a304f54fbb6bfdeeadf527a1437254b5f0e06b5a9e233d4784a2
    start: '(?m)^ADVENTURE I\. A SCANDAL IN BOHEMIA$'
    end: '(?m)^ADVENTURE II\. THE RED-HEADED LEAGUE$'
    words: 8521
  - id: the-red-headed-league
    title: The Red-Headed League
    author: Arthur Conan Doyle
    year: 1891
    genre: detective
    ebook: 1661
    url: https://raw.githubusercontent.com/GITenberg/The-Adventures-of-Sherlock-Holmes_1661/7e5dd2703fbf503c004063e96ab7c61262375e5f/1661.txt
    sha256: 2a0ce5568625a304f54fbb6bfdeeadf527a1437254b5f0e06b5a9e233d4784a2
    start: '(?m)^ADVENTURE II\. THE RED-HEADED LEAGUE$'
    end: '(?m)^ADVENTURE III\. A CASE OF IDENTITY$'
    words: 9108
  - id: the-blue-carbuncle
    title: The Blue Carbuncle
    author: Arthur Conan Doyle
    year: 1892
    genre: detective
    ebook: 1661
    url: https://raw.githubusercontent.com/GITenberg/The-Adventures-of-Sherlock-Holmes_1661/7e5dd2703fbf503c004063e96ab7c61262375e5f/1661.txt
    sha256: 2a0ce5568625a304f54fbb6bfdeeadf527a1437254b5f0e06b5a9e233d4784a2
    start: '(?m)^VII\. THE ADVENTURE OF THE BLUE CARBUNCLE$'
    end: '(?m)^VIII\. THE ADVENTURE OF THE SPECKLED BAND$'
    words: 7814
  - id: the-speckled-band
    title: The Speckled Band
    author: Arthur Conan Doyle
    year: 1892
    genre: detective
    ebook: 1661
    url: https://raw.githubusercontent.com/GITenberg/The-Adventures-of-Sherlock-Holmes_1661/7e5dd2703fbf503c004063e96ab7c61262375e5f/1661.txt
    sha256: 2a0ce5568625a304f54fbb6bfdeeadf527a1437254b5f0e06b5a9e233d4784a2
    start: '(?m)^VIII\. THE ADVENTURE OF THE SPECKLED BAND$'
    end: '(?m)^IX\. THE ADVENTURE OF THE ENGINEER''S THUMB$'
    words: 9812
  - id: the-copper-beeches
    title: The Copper Beeches
    author: Arthur Conan Doyle
    year: 1892
    genre: detective
    ebook: 1661
    url: https://raw.githubusercontent.com/GITenberg/The-Adventures-of-Sherlock-Holmes_1661/7e5dd2703fbf503c004063e96ab7c61262375e5f/1661.txt
    sha256: 2a0ce5568625a304f54fbb6bfdeeadf527a1437254b5f0e06b5a9e233d4784a2
    start: '(?m)^XII\. THE ADVENTURE OF THE COPPER BEECHES$'
    words: 9950
  - id: the-blue-cross
    title: The Blue Cross
    author: G. K. Chesterton
    year: 1910
    genre: detective
    ebook: 204
    url: https://raw.githubusercontent.com/GITenberg/The-Innocence-of-Father-Brown_204/64ff41e02cd79bdc2df51f494a98e71fb39e27f3/204-0.txt
    sha256: 8dde97c66d80dc47cc9df7888fcb2055da4ea87a1fd3c1b7d018ba6c4f7b5c14
    start: '(?m)^The Blue Cross$'
    end: '(?m)^The Secret Garden$'
    words: 7473
  - id: the-queer-feet
    title: The Queer Feet
    author: G. K. Chesterton
    year: 1910
    genre: detective
    ebook: 204
    url: https://raw.githubusercontent.com/GITenberg/The-Innocence-of-Father-Brown_204/64ff41e02cd79bdc2df51f494a98e71fb39e27f3/204-0.txt
    sha256: 8dde97c66d80dc47cc9df7888fcb2055da4ea87a1fd3c1b7d018ba6c4f7b5c14
    start: '(?m)^The Queer Feet$'
    end: '(?m)^The Flying Stars$'
    words: 7620
  - id: the-invisible-man
    title: The Invisible Man
    author: G. K. Chesterton
    year: 1911
    genre: detective
    ebook: 204
    url: https://raw.githubusercontent.com/GITenberg/The-Innocence-of-Father-Brown_204/64ff41e02cd79bdc2df51f494a98e71fb39e27f3/204-0.txt
    sha256: 8dde97c66d80dc47cc9df7888fcb2055da4ea87a1fd3c1b7d018ba6c4f7b5c14
    start: '(?m)^The Invisible Man$'
    end: '(?m)^The Honour of Israel Gow$'
    words: 6479
  - id: the-problem-of-cell-13
    title: The Problem of Cell 13
    author: Jacques Futrelle
    year: 1905
    genre: detective
    ebook: 57669
    url: https://raw.githubusercontent.com/GITenberg/The-Problem-of-Cell-13_57669/ae3923df79f08975dd77ed8028a7ddf83191172c/57669-8.txt
    sha256: 9b611f24ca42245e90ebba90bf17df19341da7bc91ba8b4e1884fdd20fd883f5
    encoding: iso-8859-1
    start: '(?m)^THE PROBLEM OF CELL 13\n+I\.'
    end: '(?m)^THE SCARLET THREAD$'
    words: 12937
  - id: the-lenton-croft-robberies
    title: The Lenton Croft Robberies
    author: Arthur Morrison
    year: 1894
    genre: detective
    ebook: 11252
    url: https://raw.githubusercontent.com/GITenberg/Martin-Hewitt-Investigator_11252/8647d14675cdd819986031f107766cc59e657d25/11252.txt
    sha256: dfbe6a0718ffc92a3d38acaa2b707adcba97c7ac60e5d831c5ecc60975dbffc2
    start: '(?m)^THE LENTON CROFT ROBBERIES\.$'
    end: '(?m)^II\.\n+THE LOSS OF SAMMY CROCKETT\.$'
    words: 9005
  - id: the-coin-of-dionysius
    title: The Coin of Dionysius
    author: Ernest Bramah
    year: 1913
    genre: detective
    ebook: 34732
    url: https://raw.githubusercontent.com/GITenberg/Max-Carrados_34732/66e6b05904d18d2564bba3dcb02ad0093473d177/34732.txt
    sha256: 3d9e91e0b3e3c866cb036128e82df0ea7bea4865000a8fe7f27f4c7cd79394a8
    start: '(?m)^THE COIN OF DIONYSIUS$'
    end: '(?m)^THE KNIGHT''S CROSS SIGNAL PROBLEM$'
    words: 5148
  - id: an-occurrence-at-owl-creek-bridge
    title: An Occurrence at Owl Creek Bridge
    author: Ambrose Bierce
    year: 1890
    genre: adventure
    ebook: 375
    url: https://raw.githubusercontent.com/GITenberg/An-Occurrence-at-Owl-Creek-Bridge_375/63134ff45d2949daaf2b15df73eb93e9b606578d/375.txt
    sha256: d536f071eebc293b98cabf240f2e0536a88f7cab5fb9c351c9f6536d4900823a
    start: '(?m)^A man stood upon a railroad bridge'
    words: 3744
  - id: to-build-a-fire
    title: To Build a Fire
    author: Jack London
    year: 1908
    genre: adventure
    ebook: 2429
    url: https://raw.githubusercontent.com/GITenberg/Lost-Face_2429/e67381c83d98234f714b81940ed24c58f5c1b24d/2429-0.txt
    sha256: ce43b43a7cf8bba3e1f269e6c8e772973b7f40d72155e08378a98a3676197f67
    start: '(?m)^TO BUILD A FIRE$'
    end: '(?m)^THAT SPOT$'
    words: 7085
  - id: lost-face
    title: Lost Face
    author: Jack London
    year: 1908
    genre: adventure
    ebook: 2429
    url: https://raw.githubusercontent.com/GITenberg/Lost-Face_2429/e67381c83d98234f714b81940ed24c58f5c1b24d/2429-0.txt
    sha256: ce43b43a7cf8bba3e1f269e6c8e772973b7f40d72155e08378a98a3676197f67
    start: '(?m)^LOST FACE$'
    end: '(?m)^TRUST$'
    words: 4653
  - id: love-of-life
    title: Love of Life
    author: Jack London
    year: 1905
    genre: adventure
    ebook: 710
    url: https://raw.githubusercontent.com/GITenberg/Love-of-Life-and-Other-Stories_710/9f3cd8ade9d08d0d595df133daa71ce12c17f451/710.txt
    sha256: 0880dcd22b04ff25bcb7e9c0918296d8de6d8aa42d60364386f1a51a4acda293
    start: '(?m)^LOVE OF LIFE\n+ +"This out of'
    end: '(?m)^A DAY''S LODGING$'
    words: 8146
  - id: the-open-boat
    title: The Open Boat
    author: Stephen Crane
    year: 1897
    genre: adventure
    ebook: 45524
    url: https://raw.githubusercontent.com/GITenberg/The-Open-Boat-and-Other-Stories_45524/16246a2b440a81738201d98ac4f517ccf716c287/45524.txt
    sha256: bbab39b4d0c9934a55e3556752ddff2bfa0a15041ec181140a09898b246b2d1e
    start: '(?m)^ +THE OPEN BOAT$'
    end: '(?m)^ +A MAN AND SOME OTHERS$'
    words: 9327
  - id: the-bride-comes-to-yellow-sky
    title: The Bride Comes to Yellow Sky
    author: Stephen Crane
    year: 1898
    genre: adventure
    ebook: 45524
    url: https://raw.githubusercontent.com/GITenberg/The-Open-Boat-and-Other-Stories_45524/16246a2b440a81738201d98ac4f517ccf716c287/45524.txt
    sha256: bbab39b4d0c9934a55e3556752ddff2bfa0a15041ec181140a09898b246b2d1e
    start: '(?m)^ +THE BRIDE COMES TO YELLOW SKY$'
    end: '(?m)^ +THE WISE MEN$'
    words: 4341
  - id: rikki-tikki-tavi
    title: Rikki-Tikki-Tavi
    author: Rudyard Kipling
    year: 1893
    genre: adventure
    ebook: 236
    url: https://raw.githubusercontent.com/GITenberg/The-Jungle-Book_236/4176c01078ec4c3db938df1245bca1cd81db86d0/236-0.txt
    sha256: 2f9486eb4776d23baf1064eebb73bb0093b808b13e10516e81e20d1dbe4909c9
    start: '(?m)^.Rikki-Tikki-Tavi.$'
    end: '(?m)^Darzee.s Chant$'
    words: 5766
  - id: the-man-who-would-be-king
    title: The Man Who Would Be King
    author: Rudyard Kipling
    year: 1888
    genre: adventure
    ebook: 8147
    url: https://raw.githubusercontent.com/GITenberg/The-Man-Who-Would-Be-King_8147/4101633755a56c6598135d9d5ed697ad0717dbd0/8147-0.txt
    sha256: c3d6bc6b002e75ea4964fd982716ff7265879b5125664ef3dd6ccd71ade8ea2f
    start: '(?m)^ +THE MAN WHO WOULD$'
    words: 14183
  - id: the-secret-sharer
    title: The Secret Sharer
    author: Joseph Conrad
    year: 1910
    genre: adventure
    ebook: 220
    url: https://raw.githubusercontent.com/GITenberg/The-Secret-Sharer_220/7185dbdbf77ede60a0491ffb9714e27c28e447ea/220-0.txt
    sha256: b6ff35d92e3db513f8db610ab9a8660662a90988cb2941af000bcd70e07ce35a
    start: '(?m)^THE SECRET SHARER$'
    words: 16541
  - id: the-lady-or-the-tiger
    title: 'The Lady, or the Tiger?'
    author: Frank R. Stockton
    year: 1882
    genre: adventure
    ebook: 396
    url: https://raw.githubusercontent.com/GITenberg/The-Lady-or-the-Tiger-_396/c4e7db256744c7b8412616e6807522610555281d/396.txt
    sha256: c816728c12fd45e333705ca58d5d92f9634a8cd45eb4e50b1307c58caf0b7a97
    start: '(?m)^THE LADY, OR THE TIGER\?$'
    words: 2708
  - id: a-descent-into-the-maelstrom
    title: A Descent into the Maelström
    author: Edgar Allan Poe
    year: 1841
    genre: adventure
    ebook: 2148
    url: https://raw.githubusercontent.com/GITenberg/The-Works-of-Edgar-Allan-Poe---Volume-2_2148/771f3f3d666fac9bcd9c13fbddae4217c2a64df8/2148-0.txt
    sha256: 7c42e4c3d843e8fcf80ac84e5b64124f15e540dbc4a2e73c63d253fff9ba8a40
    start: '(?m)^A DESCENT INTO THE MAELSTR.M\.$'
    end: '(?m)^VON KEMPELEN AND HIS DISCOVERY$'
    words: 6925
  - id: the-treasure-in-the-forest
    title: The Treasure in the Forest
    author: H. G. Wells
    year: 1894
    genre: adventure
    ebook: 11870
    url: https://raw.githubusercontent.com/GITenberg/The-Country-of-the-Blind-and-Other-Stories_11870/0fba6fe2df856ee8d81ff8825bc95622291d4de7/11870.txt
    sha256: 984eb5b4b94f95d26a473bd43c088a82361f9dc49e61dbf1b6c5a3485e78a3c1
    start: '(?m)^ +THE TREASURE IN THE FOREST\.$'
    end: '(?m)^ +XI\.\n+ +THE STORY OF THE LATE MR\. ELVESHAM\.$'
    words: 2941
  - id: the-ides-of-march
    title: The Ides of March
    author: E. W. Hornung
    year: 1898
    genre: adventure
    ebook: 706
    url: https://raw.githubusercontent.com/GITenberg/The-Amateur-Cracksman_706/0a6a9aff22c3ebead96603a273a556e0832ed503/706.txt
    sha256: 08d073c211e50ad8a0fec4f071039bde5ce39b913a1e49a87237cde4209a842a
    start: '(?m)^THE IDES OF MARCH$'
    end: '(?m)^A COSTUME PIECE$'
    words: 7648
  - id: miss-brill
    title: Miss Brill
    author: Katherine Mansfield
    year: 1920
    genre: literary
    ebook: 1429
    url: https://raw.githubusercontent.com/GITenberg/The-Garden-Party-and-Other-Stories_1429/88ff354dfd940975a3edacf84f6f1522e2d15341/1429-0.txt
    sha256: 44162d523960693aaab52bc95b21c210d0d9a5c2236ef0ae24f08eb9470c0d1e
    start: '(?m)^9\. MISS BRILL\.$'
    end: '(?m)^10\. HER FIRST BALL\.$'
    words: 1933
  - id: the-garden-party
    title: The Garden Party
    author: Katherine Mansfield
    year: 1922
    genre: literary
    ebook: 1429
    url: https://raw.githubusercontent.com/GITenberg/The-Garden-Party-and-Other-Stories_1429/88ff354dfd940975a3edacf84f6f1522e2d15341/1429-0.txt
    sha256: 44162d523960693aaab52bc95b21c210d0d9a5c2236ef0ae24f08eb9470c0d1e
    start: '(?m)^2\. THE GARDEN PARTY\.$'
    end: '(?m)^3\. THE DAUGHTERS OF THE LATE COLONEL\.$'
    words: 5309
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
  - id: desirees-baby
    title: Désirée's Baby
    author: Kate Chopin
    year: 1893
    genre: literary
    ebook: 160
    url: https://raw.githubusercontent.com/GITenberg/The-Awakening-and-Selected-Short-Stories_160/d4ef92ceddfb9aaef888413f6305b678a1ff687b/160-0.txt
    sha256: a1e49e49210656da18f03222935b05f75f0c27c01097932822bac680e002bb60
    start: '(?m)^DESIREE''S BABY$'
    end: '(?m)^A RESPECTABLE WOMAN$'
    words: 2145
  - id: a-pair-of-silk-stockings
    title: A Pair of Silk Stockings
    author: Kate Chopin
    year: 1897
    genre: literary
    ebook: 160
    url: https://raw.githubusercontent.com/GITenberg/The-Awakening-and-Selected-Short-Stories_160/d4ef92ceddfb9aaef888413f6305b678a1ff687b/160-0.txt
    sha256: a1e49e49210656da18f03222935b05f75f0c27c01097932822bac680e002bb60
    start: '(?m)^A PAIR OF SILK STOCKINGS$'
    end: '(?m)^THE LOCKET$'
    words: 1889
  - id: the-gift-of-the-magi
    title: The Gift of the Magi
    author: O. Henry
    year: 1905
    genre: literary
    ebook: 2776
    url: https://raw.githubusercontent.com/GITenberg/The-Four-Million_2776/dd88736e68c2a0a0afb7762eb67eff3c94deadfb/2776.txt
    sha256: 88545c6e1578e50dafdd9b93465c5100be2446c52fbf040ada28d4a577dc38d0
    start: '(?m)^THE GIFT OF THE MAGI\n+One dollar and'
    end: '(?m)^A COSMOPOLITE IN A CAFE\n+At midnight the'
    words: 2066
  - id: the-furnished-room
    title: The Furnished Room
    author: O. Henry
    year: 1904
    genre: literary
    ebook: 2776
    url: https://raw.githubusercontent.com/GITenberg/The-Four-Million_2776/dd88736e68c2a0a0afb7762eb67eff3c94deadfb/2776.txt
    sha256: 88545c6e1578e50dafdd9b93465c5100be2446c52fbf040ada28d4a577dc38d0
    start: '(?m)^THE FURNISHED ROOM\n+Restless, shifting, fugacious'
    end: '(?m)^THE BRIEF DEBUT OF TILDY\n+If you do'
    words: 2460
  - id: araby
    title: Araby
    author: James Joyce
    year: 1914
    genre: literary
    ebook: 2814
    url: https://raw.githubusercontent.com/GITenberg/Dubliners_2814/05bf50571cba48fc1db1f1c0fe0f663269cb241b/2814-0.txt
    sha256: da7545c112c5580fc1572ee01c422ba25d9d82fe0e56c26e42c337374f72ca5e
    start: '(?m)^ARABY$'
    end: '(?m)^EVELINE$'
    words: 2330
  - id: eveline
    title: Eveline
    author: James Joyce
    year: 1904
    genre: literary
    ebook: 2814
    url: https://raw.githubusercontent.com/GITenberg/Dubliners_2814/05bf50571cba48fc1db1f1c0fe0f663269cb241b/2814-0.txt
    sha256: da7545c112c5580fc1572ee01c422ba25d9d82fe0e56c26e42c337374f72ca5e
    start: '(?m)^EVELINE$'
    end: '(?m)^AFTER THE RACE$'
    words: 1820
  - id: hands
    title: Hands
    author: Sherwood Anderson
    year: 1916
    genre: literary
    ebook: 416
    url: https://raw.githubusercontent.com/GITenberg/Winesburg-Ohio--A-Group-of-Tales-of-Ohio-Small-Town-Life_416/476e3a5806794a288b467ea039463f7bad1813e2/416.txt
    sha256: 8d16b7d7a593c630a3e7344e59ac7bb11775d11ab557005a8c3b5411e8617174
    start: '(?m)^HANDS$'
    end: '(?m)^PAPER PILLS$'
    words: 2354
  - id: pauls-case
    title: Paul's Case
    author: Willa Cather
    year: 1905
    genre: literary
    ebook: 346
    url: https://raw.githubusercontent.com/GITenberg/The-Troll-Garden-and-Selected-Stories_346/f35921922f8c35ce6e7fe4284be8e7dc4a2ab4df/346-0.txt
    sha256: d5947b192edc6d2f42793e0d376c13a318d8cbe952186948cab3b37b002f3428
    start: '(?m)^Paul''s Case$'
    words: 8565
  - id: young-goodman-brown
    title: Young Goodman Brown
    author: Nathaniel Hawthorne
    year: 1835
    genre: literary
    ebook: 512
    url: https://raw.githubusercontent.com/GITenberg/Mosses-from-an-Old-Manse-and-Other-Stories_512/371357a234e11f9d3bbd4cdbfa52afac4d0c9a56/512.txt
    sha256: 06df59133252419a623c3de7de759ac616ef9769e9911d5d6e2e614d7a14fa2b
    start: '(?m)^YOUNG GOODMAN BROWN$'
    end: '(?m)^RAPPACCINI''S DAUGHTER \[From the Writings of Aubepine\.\]$'
    words: 5233
  - id: the-outcasts-of-poker-flat
    title: The Outcasts of Poker Flat
    author: Bret Harte
    year: 1869
    genre: literary
    ebook: 6373
    url: https://raw.githubusercontent.com/GITenberg/The-Luck-of-Roaring-Camp-and-Other-Tales--13-With-Condensed-Novels-Spanish-and-American-Legend__6373/835978a6899ff604b4220e8ccc2b0d11538b0708/6373-0.txt
    sha256: 3c011c254b71b53abbb4cd3ffc180a3cf890e086f4391404e6fdbb0622a64dce
    start: '(?m)^THE OUTCASTS OF POKER FLAT$'
    end: '(?m)^MIGGLES$'
    words: 4015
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
  - id: tobermory
    title: Tobermory
    author: Saki
    year: 1909
    genre: comic
    ebook: 3688
    url: https://raw.githubusercontent.com/GITenberg/The-Chronicles-of-Clovis_3688/113fa7fb459da0e9c1817c30c84c64ed26887a59/3688.txt
    sha256: 82242d74e6972525214ef107def4815944c11f03b0b66a8d69c0843f04f50742
    start: '(?m)^TOBERMORY$'
    end: '(?m)^MRS\. PACKLETIDE''S TIGER$'
    words: 2718
  - id: the-lumber-room
    title: The Lumber Room
    author: Saki
    year: 1914
    genre: comic
    ebook: 269
    url: https://raw.githubusercontent.com/GITenberg/Beasts-and-Super-Beasts_269/789c56d6366b918e1ce04829380575d8772c2d7e/269-0.txt
    sha256: c8f4da5df2729475cb49d77d4f4f5895198408d65fd6eec565d43b54ab96fb15
    start: '(?m)^THE LUMBER ROOM$'
    end: '(?m)^FUR$'
    words: 2197
  - id: the-schartz-metterklume-method
    title: The Schartz-Metterklume Method
    author: Saki
    year: 1911
    genre: comic
    ebook: 269
    url: https://raw.githubusercontent.com/GITenberg/Beasts-and-Super-Beasts_269/789c56d6366b918e1ce04829380575d8772c2d7e/269-0.txt
    sha256: c8f4da5df2729475cb49d77d4f4f5895198408d65fd6eec565d43b54ab96fb15
    start: '(?m)^THE SCHARTZ-METTERKLUME METHOD$'
    end: '(?m)^THE SEVENTH PULLET$'
    words: 1788
  - id: number-fifty-six
    title: Number Fifty-Six
    author: Stephen Leacock
    year: 1910
    genre: comic
    ebook: 6340
    url: https://raw.githubusercontent.com/GITenberg/Literary-Lapses_6340/e1ba1e096119e7f1177505ee9d4692cf5186ccbb/6340.txt
    sha256: ce82ef16ae230fb4c916e7589fe56dff76ab04b2f0b65ba68f6a05bccafa9498
    start: '(?m)^Number Fifty-Six$'
    end: '(?m)^Aristocratic Education$'
    words: 2245
  - id: maddened-by-mystery
    title: Maddened by Mystery
    author: Stephen Leacock
    year: 1911
    genre: comic
    ebook: 4682
    url: https://raw.githubusercontent.com/GITenberg/Nonsense-Novels_4682/d56e5db4032f278e277f66469a7ecdd3b4185a17/4682.txt
    sha256: d39817519700316182b793dbb78ada134266c65bb5ef823f54040b9551e1cecd
    start: '(?m)^_I\. -- Maddened by Mystery'
    end: '(?m)^_II\. -- '
    words: 2383
  - id: gertrude-the-governess
    title: Gertrude the Governess
    author: Stephen Leacock
    year: 1911
    genre: comic
    ebook: 4682
    url: https://raw.githubusercontent.com/GITenberg/Nonsense-Novels_4682/d56e5db4032f278e277f66469a7ecdd3b4185a17/4682.txt
    sha256: d39817519700316182b793dbb78ada134266c65bb5ef823f54040b9551e1cecd
    start: '(?m)^_IV\. -- '
    end: '(?m)^_V\. -- '
    words: 3162
  - id: the-ransom-of-red-chief
    title: The Ransom of Red Chief
    author: O. Henry
    year: 1907
    genre: comic
    ebook: 1595
    url: https://raw.githubusercontent.com/GITenberg/Whirligigs_1595/72f1d39273abb8510d2c53906c78b66a190c064b/1595.txt
    sha256: 0b8261f5d86f24b676a0fbfc57ea0e414731a764712244f1011567dfef9bf5aa
    start: '(?m)^THE RANSOM OF RED CHIEF$'
    end: '(?m)^IX\n+THE MARRY MONTH OF MAY$'
    words: 4157
  - id: the-cop-and-the-anthem
    title: The Cop and the Anthem
    author: O. Henry
    year: 1904
    genre: comic
    ebook: 2776
    url: https://raw.githubusercontent.com/GITenberg/The-Four-Million_2776/dd88736e68c2a0a0afb7762eb67eff3c94deadfb/2776.txt
    sha256: 88545c6e1578e50dafdd9b93465c5100be2446c52fbf040ada28d4a577dc38d0
    start: '(?m)^THE COP AND THE ANTHEM\n+On his bench'
    end: '(?m)^AN ADJUSTMENT OF NATURE\n+In an art'
    words: 2269
  - id: the-notorious-jumping-frog-of-calaveras-county
    title: The Notorious Jumping Frog of Calaveras County
    author: Mark Twain
    year: 1865
    genre: comic
    ebook: 3189
    url: https://raw.githubusercontent.com/GITenberg/Sketches-New-and-Old_3189/6e68e365a424982b2183935f98bef1a02255b355/3189-0.txt
    sha256: 59107ed8dc46783765e742f83b0f953a6e8c7190ee75da625285c67f32a3b2f0
    start: '(?m)^THE NOTORIOUS JUMPING FROG OF CALAVERAS COUNTY'
    end: '(?m)^Now let the learned look upon this picture'
    words: 2538
  - id: cannibalism-in-the-cars
    title: Cannibalism in the Cars
    author: Mark Twain
    year: 1868
    genre: comic
    ebook: 3189
    url: https://raw.githubusercontent.com/GITenberg/Sketches-New-and-Old_3189/6e68e365a424982b2183935f98bef1a02255b355/3189-0.txt
    sha256: 59107ed8dc46783765e742f83b0f953a6e8c7190ee75da625285c67f32a3b2f0
    start: '(?m)^CANNIBALISM IN THE CARS--'
    end: '(?m)^THE KILLING OF JULIUS CAESAR'
    words: 3239
  - id: leave-it-to-jeeves
    title: Leave It to Jeeves
    author: P. G. Wodehouse
    year: 1916
    genre: comic
    ebook: 8164
    url: https://raw.githubusercontent.com/GITenberg/My-Man-Jeeves_8164/adadd3534a7d2cdc34fff83dccc9ea365eed0c4f/8164.txt
    sha256: 5ad827179a41df0a2e3e06ed976880cd2cf2b3512297b1895723b12009080b09
    start: '(?m)^LEAVE IT TO JEEVES\n+Jeeves--my man, you'
    end: '(?m)^JEEVES AND THE UNBIDDEN GUEST\n+I''m not absolutely'
    words: 6740
  - id: the-truth-about-pyecraft
    title: The Truth about Pyecraft
    author: H. G. Wells
    year: 1903
    genre: comic
    ebook: 11870
    url: https://raw.githubusercontent.com/GITenberg/The-Country-of-the-Blind-and-Other-Stories_11870/0fba6fe2df856ee8d81ff8825bc95622291d4de7/11870.txt
    sha256: 984eb5b4b94f95d26a473bd43c088a82361f9dc49e61dbf1b6c5a3485e78a3c1
    start: '(?m)^ +THE TRUTH ABOUT PYECRAFT\.$'
    end: '(?m)^ +XXIX\.\n+ +THE MAGIC SHOP\.$'
    words: 3687
  - id: the-star
    title: The Star
    author: H. G. Wells
    year: 1897
    genre: speculative
    ebook: 11870
    url: https://raw.githubusercontent.com/GITenberg/The-Country-of-the-Blind-and-Other-Stories_11870/0fba6fe2df856ee8d81ff8825bc95622291d4de7/11870.txt
    sha256: 984eb5b4b94f95d26a473bd43c088a82361f9dc49e61dbf1b6c5a3485e78a3c1
    start: '(?m)^ +THE STAR\.$'
    end: '(?m)^ +XXI\.\n+ +THE MAN WHO COULD WORK MIRACLES\.$'
    words: 4431
  - id: the-country-of-the-blind
    title: The Country of the Blind
    author: H. G. Wells
    year: 1904
    genre: speculative
    ebook: 11870
    url: https://raw.githubusercontent.com/GITenberg/The-Country-of-the-Blind-and-Other-Stories_11870/0fba6fe2df856ee8d81ff8825bc95622291d4de7/11870.txt
    sha256: 984eb5b4b94f95d26a473bd43c088a82361f9dc49e61dbf1b6c5a3485e78a3c1
    start: '(?m)^ +THE COUNTRY OF THE BLIND\.$'
    end: '(?m)^ +XXXIII\.\n+ +THE BEAUTIFUL SUIT\.$'
    words: 9534
  - id: the-crystal-egg
    title: The Crystal Egg
    author: H. G. Wells
    year: 1897
    genre: speculative
    ebook: 11870
    url: https://raw.githubusercontent.com/GITenberg/The-Country-of-the-Blind-and-Other-Stories_11870/0fba6fe2df856ee8d81ff8825bc95622291d4de7/11870.txt
    sha256: 984eb5b4b94f95d26a473bd43c088a82361f9dc49e61dbf1b6c5a3485e78a3c1
    start: '(?m)^ +THE CRYSTAL EGG\.$'
    end: '(?m)^ +XX\.\n+ +THE STAR\.$'
    words: 6832
  - id: the-new-accelerator
    title: The New Accelerator
    author: H. G. Wells
    year: 1901
    genre: speculative
    ebook: 11870
    url: https://raw.githubusercontent.com/GITenberg/The-Country-of-the-Blind-and-Other-Stories_11870/0fba6fe2df856ee8d81ff8825bc95622291d4de7/11870.txt
    sha256: 984eb5b4b94f95d26a473bd43c088a82361f9dc49e61dbf1b6c5a3485e78a3c1
    start: '(?m)^ +THE NEW ACCELERATOR\.$'
    end: '(?m)^ +XXVIII\.\n+ +THE TRUTH ABOUT PYECRAFT\.$'
    words: 5411
  - id: the-door-in-the-wall
    title: The Door in the Wall
    author: H. G. Wells
    year: 1906
    genre: speculative
    ebook: 11870
    url: https://raw.githubusercontent.com/GITenberg/The-Country-of-the-Blind-and-Other-Stories_11870/0fba6fe2df856ee8d81ff8825bc95622291d4de7/11870.txt
    sha256: 984eb5b4b94f95d26a473bd43c088a82361f9dc49e61dbf1b6c5a3485e78a3c1
    start: '(?m)^ +THE DOOR IN THE WALL\.$'
    end: '(?m)^ +XXXII\.\n+ +THE COUNTRY OF THE BLIND\.$'
    words: 6654
  - id: the-empire-of-the-ants
    title: The Empire of the Ants
    author: H. G. Wells
    year: 1905
    genre: speculative
    ebook: 11870
    url: https://raw.githubusercontent.com/GITenberg/The-Country-of-the-Blind-and-Other-Stories_11870/0fba6fe2df856ee8d81ff8825bc95622291d4de7/11870.txt
    sha256: 984eb5b4b94f95d26a473bd43c088a82361f9dc49e61dbf1b6c5a3485e78a3c1
    start: '(?m)^ +THE EMPIRE OF THE ANTS\.$'
    end: '(?m)^ +XXXI\.\n+ +THE DOOR IN THE WALL\.$'
    words: 5837
  - id: the-horror-of-the-heights
    title: The Horror of the Heights
    author: Arthur Conan Doyle
    year: 1913
    genre: speculative
    ebook: 537
    url: https://raw.githubusercontent.com/GITenberg/Tales-of-Terror-and-Mystery_537/3dc6408d7e9c4af808eb78415c113373fee520af/537.txt
    sha256: 45491fc47d00ec1d71c7729da4005d9b5d8eb0d2873a181607d3d512dd4ac919
    start: '(?m)^The Horror of the Heights$'
    end: '(?m)^The Leather Funnel$'
    words: 6527
  - id: the-terror-of-blue-john-gap
    title: The Terror of Blue John Gap
    author: Arthur Conan Doyle
    year: 1910
    genre: speculative
    ebook: 537
    url: https://raw.githubusercontent.com/GITenberg/Tales-of-Terror-and-Mystery_537/3dc6408d7e9c4af808eb78415c113373fee520af/537.txt
    sha256: 45491fc47d00ec1d71c7729da4005d9b5d8eb0d2873a181607d3d512dd4ac919
    start: '(?m)^The Terror of Blue John Gap$'
    end: '(?m)^The Brazilian Cat$'
    words: 7117
  - id: rappaccinis-daughter
    title: Rappaccini's Daughter
    author: Nathaniel Hawthorne
    year: 1844
    genre: speculative
    ebook: 512
    url: https://raw.githubusercontent.com/GITenberg/Mosses-from-an-Old-Manse-and-Other-Stories_512/371357a234e11f9d3bbd4cdbfa52afac4d0c9a56/512.txt
    sha256: 06df59133252419a623c3de7de759ac616ef9769e9911d5d6e2e614d7a14fa2b
    start: '(?m)^A young man, named Giovanni Guasconti'
    end: '(?m)^MRS\. BULLFROG$'
    words: 11329
  - id: the-birthmark
    title: The Birthmark
    author: Nathaniel Hawthorne
    year: 1843
    genre: speculative
    ebook: 512
    url: https://raw.githubusercontent.com/GITenberg/Mosses-from-an-Old-Manse-and-Other-Stories_512/371357a234e11f9d3bbd4cdbfa52afac4d0c9a56/512.txt
    sha256: 06df59133252419a623c3de7de759ac616ef9769e9911d5d6e2e614d7a14fa2b
    start: '(?m)^THE BIRTHMARK$'
    end: '(?m)^YOUNG GOODMAN BROWN$'
    words: 6433
  - id: the-diamond-lens
    title: The Diamond Lens
    author: Fitz-James O'Brien
    year: 1858
    genre: speculative
    ebook: 23169
    url: https://raw.githubusercontent.com/GITenberg/The-Diamond-Lens_23169/91c23c617a727fd2bac4d62c7247b9ea561cabc4/23169.txt
    sha256: 117954d2cc08a53afdeacb6f799046248f50c2c9fde939fa58b80dc9bff1b9ad
    start: '(?m)^THE DIAMOND LENS$'
    words: 9183
  - id: the-colour-out-of-space
    title: The Colour out of Space
    author: H. P. Lovecraft
    year: 1927
    genre: speculative
    ebook: 68236
    url: https://raw.githubusercontent.com/GITenberg/The-colour-out-of-space_68236/dad9c70819f41ee6b89e34c6e9e8d60c4eec21dd/68236-0.txt
    sha256: 9a57492febb287ed972c2d5535530a01008744d535905455a3a104f644be00bc
    start: '(?m)^West of Arkham the hills rise wild'
    end: '(?m)^ +THE END$'
    words: 12364
  - id: the-comet
    title: The Comet
    author: W. E. B. Du Bois
    year: 1920
    genre: speculative
    ebook: 15210
    url: https://raw.githubusercontent.com/GITenberg/Darkwater--Voices-from-Within-the-Veil_15210/9eacba97487f11f73ec8bab6f7ca82167a08de2b/15210.txt
    sha256: d038e3a08e2711a6010703493d135d187cbdf17b1b2bf10e4707e408ee6d9067
    start: '(?m)^THE COMET$'
    end: '(?m)^_A Hymn to the Peoples_$'
    words: 5091
