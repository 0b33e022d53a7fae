# The ways in which a phone that is said rightly may differ from its dictionary's. The lists are model-labelled.
english_phones: AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y Z ZH

# Further units that are a kind of one phone.
allophones: {AH: ix, D: dx, IH: ix, L: el, M: em, N: nx en, T: q, UW: ux}

# Beside another word, their vowels count as unstressed.
weak_words: a am an and are as at be been but by can could did do does for from had has have he her him his i if in is
  it it's its just me must my of on or our shall she should some than that the their them there they to us was we were
  what when will with would you your

# "A -> B / LEFT _ RIGHT" accepts B where A is written; 0 is nothing. A condition's words must all hold, and `a|b` is
# either. A word is a phone, a value in ipa/sounds.yaml, or one of these: `#`, across the word's edge; `inner`, within
# the word; `pause`; `speech`, which is no pause; `unstressed`; `same`, the written phone again; and `alike`, which has
# the place of the sound on the right.
any_language:
  - "nasal -> nasal alike / _ burst|affricate|fricative"
  - "speech -> 0 / same _"
  - "speech -> 0 / _ same"
  - "closure glottal -> 0 / pause _"
  - "0 -> closure glottal / _ vowel"
  - "0 -> approximant close / vowel _ vowel"
  - "0 -> burst / nasal|lateral _ fricative"
  - "tap|trill alveolar median -> tap|trill alveolar median / _"

english:
  # A flap is a kind of D.
  - "T -> D / vowel|R _ unstressed"
  - "T -> D / vowel|R _ # vowel"
  - "T -> 0 / N _ unstressed"
  - "P -> B / inner S _"
  - "T -> D / inner S _"
  - "K -> G / inner S _"
  - "T -> CH / _ R|Y"
  - "D -> JH / _ R|Y"
  - "S -> SH / _ SH|Y|CH"
  - "Z -> ZH|SH / _ SH|Y"
  - "Y -> 0 / # T|D|S|Z _"
  - "N -> M|NG / _ # speech"
  - "NG -> N / unstressed _ #"
  # Devoicing. Before a pause, the length of a stressed vowel still tells "peas" from "peace".
  - "Z -> S / _ # speech"
  - "Z -> S / unstressed|burst|fricative|affricate|nasal|approximant _ #"
  - "ZH -> SH / _ #"
  - "V -> F / _ voiceless"
  - "D -> T / _ voiceless"
  - "DH -> TH / _ # speech"
  # Clusters
  - "T|D -> 0 / burst|fricative|affricate|N|L _ burst|fricative|affricate|nasal|L|W"
  - "T|D -> 0 / _ # T|D|CH|JH|DH"
  - "D -> 0 / N _ # speech"
  - "Z -> 0 / _ # S|SH"
  - "S -> 0 / _ # SH"
  - "HH -> 0 / # speech _ unstressed"
  - "0 -> AH|ER / vowel _ L|R"
  # Reduced vowels, and mergers
  - "unstressed -> AH|IH / _"
  - "unstressed AH|IH -> EH|UH|IY / _"
  - "unstressed -> ER / _ R"
  - "unstressed AH|IH -> 0 / speech _ L|M|N|R"
  - "unstressed ER -> R / _ vowel"
  - "R -> 0 / unstressed|ER _"
  - "AO -> AA / _ #|burst|fricative|affricate|nasal|L"
  - "AA -> AO / _ #|burst|fricative|affricate|nasal|L"
  - "AO|OW|UH -> AO|OW / _ R"
  - "IH|IY -> IH|IY / _ R|NG"
  - "AE|EH|EY -> AE|EH|EY / _ R|NG"
