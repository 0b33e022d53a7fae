# The table of a model for any language. It starts with one stop, one nasal and one vowel, and gains the phones that a
# text needs. A unit's name is its IPA, and a stop is its closure and then its burst.
features:
  manner: vowel schwa diphthong fric affr stop plosive nasal trill
  place: labial dental alveolar retroflex palatal velar glottal uvular pharyngeal
  voicing: voiced voiceless

phones:
  a: vowel   glottal  voiced
  n: nasal   alveolar voiced
  t̚: stop    alveolar voiceless
  t: plosive alveolar voiceless

split:
  t: t̚ t

silence: sil sp spn nsn
names_are_ipa: true

classes:
  VOWEL: a
  NASAL: n
  CLOSURE: t̚
  RELEASE: t

rules:
  no release:
    - "RELEASE -> 0 / CLOSURE _ #|CLOSURE|NASAL"
  no closure:
    - "CLOSURE -> 0 / #|CLOSURE _ RELEASE"
