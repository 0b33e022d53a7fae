# The International Phonetic Alphabet as articulatory features. docs/tables.md describes each part.
# A sound has the first value of any feature that nothing sets. No two features share a value's name.
features:
  constriction: vowel approximant tap trill nasal fricative affricate burst closure
  place: placeless bilabial labiodental dental alveolar postalveolar retroflex alveolopalatal palatal velar uvular
    pharyngeal glottal
  height: heightless close near-close close-mid mid open-mid near-open open
  backness: neutral front central back
  voicing: voiced voiceless
  nasality: oral nasalized
  rounding: unrounded rounded
  aspiration: unaspirated aspirated
  length: short long
  airflow: median lateral sibilant
  secondary: plain palatalized velarized rhotic dentalized
  airstream: pulmonic ejective implosive click
  syllabicity: ordinary syllabic nonsyllabic
  glide: steady fronting backing

# A stop's letter stands for its burst. Of two letters with the same values, the first names the sound.
letters:
  i: close front
  y: close front rounded
  ɨ: close central
  ʉ: close central rounded
  ɯ: close back
  u: close back rounded
  ɪ: near-close front
  ʏ: near-close front rounded
  ᵻ: near-close central
  ᵿ: near-close central rounded
  ʊ: near-close back rounded
  e: close-mid front
  ø: close-mid front rounded
  ɘ: close-mid central
  ɵ: close-mid central rounded
  ɤ: close-mid back
  o: close-mid back rounded
  ə: mid central
  ɚ: mid central rhotic
  ɛ: open-mid front
  œ: open-mid front rounded
  ɜ: open-mid central
  ɝ: open-mid central rhotic
  ɞ: open-mid central rounded
  ʌ: open-mid back
  ɔ: open-mid back rounded
  æ: near-open front
  ɐ: near-open central
  a: open central
  ɶ: open front rounded
  ɑ: open back
  ɒ: open back rounded
  p: burst bilabial voiceless
  b: burst bilabial
  t: burst alveolar voiceless
  d: burst alveolar
  ʈ: burst retroflex voiceless
  ɖ: burst retroflex
  c ȶ: burst palatal voiceless
  ɟ ȡ: burst palatal
  k: burst velar voiceless
  ɡ: burst velar
  q: burst uvular voiceless
  ɢ: burst uvular
  ʡ: closure pharyngeal voiceless
  ʔ: closure glottal voiceless
  ɓ: burst bilabial implosive
  ɗ: burst alveolar implosive
  ᶑ: burst retroflex implosive
  ʄ: burst palatal implosive
  ɠ: burst velar implosive
  ʛ: burst uvular implosive
  ʘ: burst bilabial voiceless click
  ǀ: burst alveolar dentalized voiceless click
  ǃ: burst alveolar voiceless click
  ǂ: burst palatal voiceless click
  ǁ: burst alveolar lateral voiceless click
  m: nasal bilabial
  ɱ: nasal labiodental
  n: nasal alveolar
  ɳ: nasal retroflex
  ɲ ȵ: nasal palatal
  ŋ: nasal velar
  ɴ: nasal uvular
  ʙ: trill bilabial
  r: trill alveolar
  ʀ: trill uvular
  ⱱ: tap labiodental
  ɾ: tap alveolar
  ɺ: tap alveolar lateral
  ɽ: tap retroflex
  ɸ: fricative bilabial voiceless
  β: fricative bilabial
  f: fricative labiodental voiceless
  v: fricative labiodental
  θ: fricative dental voiceless
  ð: fricative dental
  s: fricative alveolar sibilant voiceless
  z: fricative alveolar sibilant
  ɬ: fricative alveolar lateral voiceless
  ɮ: fricative alveolar lateral
  ʃ: fricative postalveolar sibilant voiceless
  ʒ: fricative postalveolar sibilant
  ʂ: fricative retroflex sibilant voiceless
  ʐ: fricative retroflex sibilant
  ɕ: fricative alveolopalatal sibilant voiceless
  ʑ: fricative alveolopalatal sibilant
  ç: fricative palatal voiceless
  ʝ: fricative palatal
  x: fricative velar voiceless
  ɧ: fricative velar rounded voiceless
  ɣ: fricative velar
  χ: fricative uvular voiceless
  ʁ: fricative uvular
  ħ ʜ: fricative pharyngeal voiceless
  ʕ ʢ: approximant pharyngeal
  h: fricative glottal voiceless
  ɦ: fricative glottal
  ʋ: approximant labiodental
  ɹ: approximant alveolar rhotic
  ɻ: approximant retroflex rhotic
  j: approximant palatal close front
  ɥ: approximant palatal close front rounded
  ɰ: approximant velar close back
  w: approximant velar close back rounded
  ʍ: approximant velar close back rounded voiceless
  l: approximant alveolar lateral
  ɫ: approximant alveolar lateral velarized
  ɭ: approximant retroflex lateral
  ʎ ȴ: approximant palatal lateral
  ʟ: approximant velar lateral

# A unit's name has its marks in this order, and of several with one meaning, the first.
diacritics:
  "\u032a \u0346": dentalized
  "\u0325 \u030a": voiceless
  "\u032c": voiced
  "\u0329 \u030d": syllabic
  "\u032f \u0311": nonsyllabic
  "\u0303": nasalized
  "\u031a": closure
  "˞": rhotic
  "ʼ": ejective
  "ʲ ᶣ": palatalized
  "ˠ ˤ ˁ ʶ \u0334": velarized
  "ʷ \u0339": rounded
  "ʰ ʱ \u0324": aspirated
  "ː": long

# Finer than the features: half length, creak, and small shifts of the tongue or lips.
unheard: "ᵝ ˑ ˀ ˡ ˔ ˕ ˖ ˗ ˭ \u0306 \u0308 \u0318 \u0319 \u031c \u031d \u031e \u031f \u0320 \u0323 \u0328 \u0330 \u0331 \u033a
  \u033b \u033c \u033d \u0347 \u0348 \u0349 \u0353"

# Stress, tone, syllable edges and links, which belong to no one phone.
prosody: "ˈ ˌ . - ‿ ⁀ | ‖ ↗ ↘ ↑ ↓ ꜛ ꜜ ˥ ˦ ˧ ˨ ˩ ꜒ ꜓ ꜔ ꜕ ꜖ ⁰ ¹ ² ³ ⁴ ⁵ ⁶ ⁷ ⁸ ⁹ ⁻ \u0300 \u0301 \u0302 \u0304 \u030b \u030c \u030f
  \u1dc4 \u1dc5 \u1dc6 \u1dc7 \u1dc8 \u1dc9"

# Other ways to type the same.
variants:
  {g: ɡ, ":": ː, "'": ʼ, "’": ʼ, ε: ɛ, ǝ: ə, ɩ: ɪ, ɷ: ʊ, γ: ɣ, φ: ɸ, ł: ɫ, ʧ: tʃ, ʤ: dʒ, ʦ: ts, ʣ: dz, ʨ: tɕ, ʥ: dʑ, ꭧ: ʈʂ,
  ɿ: ɨ, ʅ: ɨ, ᴀ: a, "\u035c": "\u0361"}

# Brief sounds that are written on their neighbour, as in ᵐb.
superscripts: {ᵐ: m, ⁿ: n, ᶯ: ɳ, ᶮ: ɲ, ᵑ: ŋ, ᶬ: ɱ, ᶰ: ɴ, ᵊ: ə, ˣ: x, ˢ: s, ᵡ: χ, ᵇ: b, ᵈ: d, ᶢ: ɡ, ᵏ: k}

# One phone even without a tie bar.
pairs: ts dz tʃ dʒ tɕ dʑ ʈʂ ɖʐ tʂ dʐ tɬ dɮ aɪ aʊ eɪ oʊ ɔɪ əʊ

# Natural classes. Each is a descriptor, so that neighbouring values share what they learn.
classes:
  sonorant: vowel|approximant|tap|trill|nasal
  vocoid: close|near-close|close-mid|mid|open-mid|near-open|open
  vibrant: tap|trill
  frication: fricative|affricate
  release: burst|affricate
  labial: bilabial|labiodental
  anterior: dental|alveolar
  posterior: postalveolar|retroflex|alveolopalatal
  palatals: alveolopalatal|palatal|palatalized
  dorsal: velar|uvular
  guttural: uvular|pharyngeal|glottal
  open-velum: nasal|nasalized
  high: close|near-close
  upper: close|near-close|close-mid
  middle: close-mid|mid|open-mid
  lower: open-mid|near-open|open
  low: near-open|open
  long-vowel: long vowel

# Features whose values also count together.
conjunctions:
  - constriction place
  - constriction voicing
  - constriction place voicing airflow height backness rounding

# What `afr analyze` reports. The first eleven have the English tables' values, and some more.
reported:
  LIP-LOC: protruded labial dental
  LIP-OPEN: closed critical narrow wide
  TT-LOC: inter-dental alveolar palato-alveolar retroflex
  TT-OPEN: closed critical narrow mid-narrow mid wide
  TB-LOC: palatal velar uvular pharyngeal
  TB-OPEN: closed critical narrow mid-narrow mid wide
  VEL: closed open
  GLOT: closed critical wide
  manner: vowel schwa diphthong fric affr stop plosive nasal trill
  place: labial dental alveolar retroflex palatal velar glottal uvular pharyngeal
  voicing: voiced voiceless
  rounding: unrounded rounded
  aspiration: unaspirated aspirated
  length: short long

# Each line that a sound matches sets reported values, and a later line wins. They are model-labelled, and extend the
# English tables: the place of a vowel is the second paper's, and no place of constriction.
reporting:
  "": {LIP-LOC: labial, LIP-OPEN: wide, TT-LOC: alveolar, TT-OPEN: mid, TB-LOC: uvular, TB-OPEN: mid, VEL: closed,
    GLOT: critical, manner: vowel, place: glottal, voicing: voiced, rounding: unrounded, aspiration: unaspirated,
    length: short}
  front: {TB-LOC: palatal, place: dental}
  high front|central: {TT-OPEN: mid-narrow, TB-LOC: palatal, TB-OPEN: mid-narrow, place: alveolar}
  close front|central: {TB-OPEN: narrow}
  close front: {place: palatal}
  close-mid front: {place: palatal}
  near-close central: {manner: schwa}
  mid central: {manner: schwa}
  low: {TT-OPEN: wide, TB-LOC: pharyngeal, TB-OPEN: mid-narrow}
  low front: {TB-LOC: velar, TB-OPEN: wide}
  open-mid back rounded: {TT-OPEN: wide, TB-LOC: pharyngeal, TB-OPEN: mid-narrow, place: velar}
  upper back: {TT-LOC: palato-alveolar, TT-OPEN: wide, TB-OPEN: mid-narrow, place: velar}
  close back: {TB-LOC: velar, TB-OPEN: narrow}
  upper back|central rounded: {place: labial}
  rounded: {LIP-LOC: protruded, rounding: rounded}
  close rounded: {LIP-OPEN: narrow}
  labial: {place: labial, LIP-OPEN: critical}
  labiodental: {LIP-LOC: dental, TB-LOC: velar}
  bilabial closure|burst: {TB-OPEN: wide}
  labial closure|nasal: {LIP-OPEN: closed}
  labial approximant|tap: {LIP-OPEN: narrow}
  anterior|posterior: {TT-OPEN: critical}
  alveolar: {place: alveolar}
  dental|dentalized: {place: dental}
  dental: {TT-LOC: inter-dental}
  alveolar closure|burst|tap: {TB-LOC: velar}
  postalveolar|alveolopalatal: {TT-LOC: palato-alveolar, TB-LOC: palatal, place: palatal}
  postalveolar|alveolopalatal voiceless: {TB-OPEN: mid-narrow}
  retroflex|rhotic: {TT-LOC: retroflex, place: retroflex}
  anterior|posterior closure|nasal: {TT-OPEN: closed}
  anterior|posterior tap: {TT-OPEN: narrow}
  rhotic: {TT-OPEN: narrow}
  rhotic approximant: {TB-OPEN: wide}
  anterior|posterior lateral approximant: {TT-OPEN: closed, TB-OPEN: narrow}
  alveolar lateral approximant: {place: velar}
  palatal: {TT-OPEN: mid-narrow, TB-LOC: palatal, place: palatal}
  dorsal: {TT-LOC: palato-alveolar, TT-OPEN: wide}
  velar: {TB-LOC: velar, place: velar}
  velar rounded approximant: {TB-LOC: uvular, place: labial}
  uvular: {place: uvular}
  pharyngeal: {TB-LOC: pharyngeal, place: pharyngeal}
  palatal|dorsal|pharyngeal: {TB-OPEN: critical}
  palatal|dorsal|pharyngeal approximant: {TB-OPEN: narrow}
  palatal|dorsal|pharyngeal closure|nasal: {TB-OPEN: closed}
  palatalized: {TB-LOC: palatal}
  fricative: {manner: fric}
  affricate: {manner: affr}
  closure|tap: {manner: stop}
  burst: {manner: plosive}
  nasal|nasalized tap|nasal: {manner: nasal}
  trill: {manner: trill}
  syllabic lateral: {manner: schwa}
  fronting|backing: {manner: diphthong}
  open backing: {TB-LOC: velar, TB-OPEN: wide, place: dental}
  open-mid fronting: {TB-LOC: uvular}
  open-velum: {VEL: open}
  voiceless: {GLOT: wide, voicing: voiceless}
  glottal closure: {GLOT: closed}
  ejective: {GLOT: closed}
  aspirated: {aspiration: aspirated}
  long: {length: long}
