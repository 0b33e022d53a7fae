# The eight articulatory features of Næss, Livescu and Prabhavalkar (2011).
# The features, their values and the 2/3 split are the paper's. The rows are a model-labelled
# reconstruction from phonetics, because the paper's own mapping is in a thesis that we could not obtain.
features:
  LIP-LOC: protruded labial dental
  LIP-OPEN: closed critical narrow wide
  TT-LOC: inter-dental alveolar palato-alveolar retroflex
  TT-OPEN: closed critical narrow mid-narrow mid wide
  TB-LOC: palatal velar uvular pharyngeal
  TB-OPEN: closed critical narrow mid-narrow mid wide
  VEL: closed open
  GLOT: closed critical wide

phones:
  iy y:                 labial    wide     alveolar        mid-narrow palatal    narrow     closed critical
  ih ix ay.2 ey.2 oy.2: labial    wide     alveolar        mid-narrow palatal    mid-narrow closed critical
  eh ey.1:              labial    wide     alveolar        mid        palatal    mid        closed critical
  ae aw.1:              labial    wide     alveolar        wide       velar      wide       closed critical
  aa ay.1:              labial    wide     alveolar        wide       pharyngeal mid-narrow closed critical
  ah ax hv:             labial    wide     alveolar        mid        uvular     mid        closed critical
  hh ax-h:              labial    wide     alveolar        mid        uvular     mid        closed wide
  q:                    labial    wide     alveolar        mid        uvular     mid        closed closed
  ao:                   protruded wide     alveolar        wide       pharyngeal mid-narrow closed critical
  oy.1:                 protruded wide     alveolar        wide       uvular     mid-narrow closed critical
  uh ow.1:              protruded wide     palato-alveolar wide       uvular     mid-narrow closed critical
  aw.2:                 protruded narrow   palato-alveolar wide       uvular     mid-narrow closed critical
  uw ow.2:              protruded narrow   palato-alveolar wide       velar      narrow     closed critical
  ux:                   protruded narrow   alveolar        mid-narrow palatal    narrow     closed critical
  w:                    protruded narrow   palato-alveolar wide       uvular     narrow     closed critical
  er axr:               labial    wide     retroflex       narrow     uvular     mid        closed critical
  r:                    labial    wide     retroflex       narrow     uvular     wide       closed critical
  l el lg:              labial    wide     alveolar        closed     uvular     narrow     closed critical
  m em:                 labial    closed   alveolar        mid        uvular     mid        open   critical
  n en:                 labial    wide     alveolar        closed     uvular     mid        open   critical
  nx:                   labial    wide     alveolar        narrow     velar      mid        open   critical
  ng eng:               labial    wide     palato-alveolar wide       velar      closed     open   critical
  dx:                   labial    wide     alveolar        narrow     velar      mid        closed critical
  bcl:                  labial    closed   alveolar        mid        uvular     wide       closed critical
  pcl:                  labial    closed   alveolar        mid        uvular     wide       closed wide
  b:                    labial    critical alveolar        mid        uvular     wide       closed critical
  p:                    labial    critical alveolar        mid        uvular     wide       closed wide
  dcl:                  labial    wide     alveolar        closed     velar      mid        closed critical
  tcl:                  labial    wide     alveolar        closed     velar      mid        closed wide
  d:                    labial    wide     alveolar        critical   velar      mid        closed critical
  t:                    labial    wide     alveolar        critical   velar      mid        closed wide
  gcl:                  labial    wide     palato-alveolar wide       velar      closed     closed critical
  kcl:                  labial    wide     palato-alveolar wide       velar      closed     closed wide
  g:                    labial    wide     palato-alveolar wide       velar      critical   closed critical
  k:                    labial    wide     palato-alveolar wide       velar      critical   closed wide
  v:                    dental    critical alveolar        mid        velar      mid        closed critical
  f:                    dental    critical alveolar        mid        velar      mid        closed wide
  dh:                   labial    wide     inter-dental    critical   uvular     mid        closed critical
  th:                   labial    wide     inter-dental    critical   uvular     mid        closed wide
  z:                    labial    wide     alveolar        critical   uvular     mid        closed critical
  s:                    labial    wide     alveolar        critical   uvular     mid        closed wide
  zh jh:                labial    wide     palato-alveolar critical   palatal    mid        closed critical
  sh ch:                labial    wide     palato-alveolar critical   palatal    mid-narrow closed wide

# The first part takes two thirds of the time.
split:
  p: pcl p
  b: bcl b
  t: tcl t
  d: dcl d
  k: kcl k
  g: gcl g
  ch: tcl ch
  jh: dcl jh
  aw: aw.1 aw.2
  ay: ay.1 ay.2
  ey: ey.1 ey.2
  ow: ow.1 ow.2
  oy: oy.1 oy.2

silence: "sil h# ? pau epi sp spn nsn <sil> <unk>"

# Written after the phone, as in ih_n_cr. Only nasalization changes a value, which matches the paper's chance errors.
diacritics:
  n: {VEL: open}
  "vl vd cr fr ap epi tr gl on co ! # ?": {}

ipa:
  iy: i
  ih: ɪ
  ix: ɨ
  ey: e ej eɪ
  eh: ɛ
  ae: æ
  aa: a ɑ ɒ
  ao: ɔ
  ow: o ow əw oʊ əʊ
  uh: ʊ
  uw: u ʉ
  ah: ɐ ʌ
  ax: ə
  axr: ɚ ə˞
  er: ɝ ɜ ɹ̩ ɜ˞
  ay: aj aɪ
  aw: aw aʊ
  oy: ɔj ɔɪ
  p: p
  b: b
  t: t ʈ t̪
  d: d ɖ d̪
  k: k c kp
  g: ɡ g ɟ
  q: ʔ
  dx: ɾ
  nx: ɾ̃
  ch: tʃ ʧ
  jh: dʒ ʤ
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
  m: m ɱ
  em: m̩
  n: n ɲ
  en: n̩
  ng: ŋ
  l: l ɫ ʎ
  el: ɫ̩ l̩
  r: ɹ r ɻ
  w: w ʍ
  y: j
  eng: ŋ̩
