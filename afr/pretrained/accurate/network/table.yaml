# Manner and place after Tang, Seneff and Zue (2003), with voicing added. The class names are the paper's.
# It prints no phone table or rules, so these are a model-labelled reconstruction.
# "stop" is a closure and "plosive" a release. No manner fits l, r, w and y, so they count as vowels.
features:
  manner: vowel schwa diphthong fric affr stop plosive nasal
  place: labial dental alveolar retroflex palatal velar glottal
  voicing: voiced voiceless

# A network trained on these phones gives the eight articulatory features too.
reported_in: [articulatory]

phones:
  uw ux uh w: vowel     labial    voiced
  eh ae:      vowel     dental    voiced
  ih:         vowel     alveolar  voiced
  er r:       vowel     retroflex voiced
  iy y:       vowel     palatal   voiced
  ao l:       vowel     velar     voiced
  aa ah:      vowel     glottal   voiced
  ix:         schwa     alveolar  voiced
  axr:        schwa     retroflex voiced
  el:         schwa     velar     voiced
  ax:         schwa     glottal   voiced
  ow:         diphthong labial    voiced
  aw:         diphthong dental    voiced
  ey:         diphthong palatal   voiced
  oy:         diphthong velar     voiced
  ay:         diphthong glottal   voiced
  f:          fric      labial    voiceless
  v:          fric      labial    voiced
  th:         fric      dental    voiceless
  dh:         fric      dental    voiced
  s:          fric      alveolar  voiceless
  z:          fric      alveolar  voiced
  sh:         fric      palatal   voiceless
  zh:         fric      palatal   voiced
  hh:         fric      glottal   voiceless
  hv:         fric      glottal   voiced
  ch:         affr      palatal   voiceless
  jh:         affr      palatal   voiced
  pcl:        stop      labial    voiceless
  bcl:        stop      labial    voiced
  tcl:        stop      alveolar  voiceless
  dcl dx:     stop      alveolar  voiced
  kcl:        stop      velar     voiceless
  gcl:        stop      velar     voiced
  q:          stop      glottal   voiceless
  p:          plosive   labial    voiceless
  b:          plosive   labial    voiced
  t:          plosive   alveolar  voiceless
  d:          plosive   alveolar  voiced
  k:          plosive   velar     voiceless
  g:          plosive   velar     voiced
  m em:       nasal     labial    voiced
  n en nx:    nasal     alveolar  voiced
  ng:         nasal     velar     voiced

split:
  p: pcl p
  b: bcl b
  t: tcl t
  d: dcl d
  k: kcl k
  g: gcl g
  ch: tcl ch
  jh: dcl jh

silence: sil sp spn nsn

# How to read a dictionary's symbols. Of several readings, training uses the first; a model uses all that it knows.
dictionary:
  ah0: ax
  ah1: ah
  ah2: ah
  ah: ax ah
  er0: axr
  er1: er
  er2: er
  er: er axr
  hh: hh hv

# Each unit's sound, and then other symbols that English dictionaries use for its phone.
ipa:
  iy: i
  ih: ɪ
  ix: ᵻ ɨ
  eh: ɛ
  ae: æ a
  aa: ɑ ɒ
  ah: ʌ ɐ
  ao: ɔ
  uh: ʊ
  uw: u ʉ
  ux: ʉ̟
  ax: ə
  axr: ɚ ə˞ əɹ
  er: ɝ ɜ ɜ˞ ɹ̩ ɜɹ
  ey: e͡ɪ e ej ei
  ay: a͡ɪ aj ai ɑɪ
  oy: ɔ͡ɪ ɔj ɔi oɪ
  aw: a͡ʊ aw au
  ow: o͡ʊ o ow ou əw əʊ
  w: w ʍ
  y: j
  r: ɹ r ɻ
  l: l ɫ ʎ
  el: l̩ ɫ̩
  m: m ɱ
  em: m̩
  n: n ɲ
  en: n̩
  nx: ɾ̃
  ng: ŋ
  f: f
  v: v ʋ
  th: θ
  dh: ð
  s: s
  z: z
  sh: ʃ
  zh: ʒ
  hh: h ç
  hv: ɦ
  ch: t͡ʃ ʧ
  jh: d͡ʒ ʤ
  dx: ɾ
  q: ʔ
  pcl: p̚
  bcl: b̚
  tcl: t̚
  dcl: d̚
  kcl: k̚
  gcl: ɡ̚
  p: p
  b: b
  t: t ʈ t̪
  d: d ɖ d̪
  k: k c
  g: ɡ g ɟ

classes:
  VOWEL: aa ae ah ao aw ax axr ay eh er ey ih ix iy ow oy uh uw ux
  WEAK: ax ix axr ih iy er
  CLOSURE: pcl bcl tcl dcl kcl gcl
  RELEASE: p b t d k g
  NASAL: m n ng
  FRIC: f v th dh s z sh zh
  HISS: f th s sh

# "A -> B / LEFT _ RIGHT"; # is the word's edge and 0 is nothing. Every rule is optional and adds a variant.
rules:
  flap:
    - "tcl|dcl t|d -> dx / VOWEL|r _ WEAK"
    - "n tcl t -> nx / VOWEL _ WEAK"
  syllabic consonant:
    - "ax n -> en / RELEASE|FRIC|ch|jh _ #|CLOSURE|FRIC"
    - "ax m -> em / RELEASE|FRIC|ch|jh _ #|CLOSURE|FRIC"
    - "ax l -> el / RELEASE|FRIC|NASAL|ch|jh|dx _ #|CLOSURE|FRIC|NASAL"
  glottal stop:
    - "tcl t -> q / VOWEL _ en|#"
  schwa deletion:
    - "ax -> 0 / VOWEL FRIC|NASAL _ l|r|n WEAK"
    - "ax -> 0 / VOWEL CLOSURE RELEASE _ l|r|n WEAK"
    - "er|axr -> r / RELEASE|FRIC|NASAL _ WEAK"
  epenthesis:
    - "0 -> pcl p / m _ HISS"
    - "0 -> tcl t / n _ HISS"
    - "0 -> kcl k / ng _ HISS"
  cluster reduction:
    - "tcl|dcl t|d -> 0 / n|s|f|l _ CLOSURE|FRIC|NASAL"
  assimilation:
    - "n -> ng / _ kcl|gcl"
    - "n -> m / _ pcl|bcl"
    - "t -> ch / _ r"
    - "d -> jh / _ r"
  no release:
    - "RELEASE -> 0 / CLOSURE _ #|CLOSURE|NASAL"
  no closure:
    - "CLOSURE -> 0 / #|CLOSURE _ RELEASE|ch|jh"
  high schwa:
    - "ax -> ix / RELEASE|FRIC|NASAL|ch|jh|dx|l|r _ CLOSURE|FRIC|NASAL|dx"
  caught as cot:
    - "ao -> aa / _ CLOSURE|FRIC|NASAL|dx|l|#"
  fronted u:
    - "uw -> ux / t|d|s|z|n|l|y _"
