"""Language tags as people type them."""

import re
import reprlib

from afr.errors import InputError

ENGLISH, IPA = "en", "ipa"
_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z\d]{1,8})*")
# ISO 639's three-letter codes for the languages that espeak-ng knows by two.
_THREE_LETTERS = """
afr:af alb:sq amh:am ara:ar arb:ar arg:an arm:hy asm:as aze:az bak:ba baq:eu bel:be ben:bn bos:bs bul:bg bur:my cat:ca
ces:cs chi:zh chv:cv cym:cy cze:cs dan:da deu:de dut:nl ell:el eng:en epo:eo est:et eus:eu fao:fo fas:fa fin:fi fra:fr
fre:fr geo:ka ger:de gla:gd gle:ga gre:el grn:gn guj:gu hat:ht heb:he hin:hi hrv:hr hun:hu hye:hy ice:is ido:io ina:ia
ind:id isl:is ita:it jpn:ja kal:kl kan:kn kat:ka kaz:kk kir:ky kmr:ku kor:ko kur:ku lat:la lav:lv lit:lt ltz:lb mac:mk
mal:ml mao:mi mar:mr may:ms mkd:mk mlt:mt mri:mi msa:ms mya:my nep:ne nld:nl nob:nb nor:no ori:or orm:om pan:pa per:fa
pes:fa pol:pl por:pt que:qu ron:ro rum:ro rus:ru sin:si slk:sk slo:sk slv:sl snd:sd spa:es sqi:sq srp:sr swa:sw swe:sv
swh:sw tam:ta tat:tt tel:te tha:th tsn:tn tuk:tk tur:tr uig:ug ukr:uk urd:ur uzb:uz vie:vi wel:cy zho:zh
"""
_SHORTER = dict(pair.split(":") for pair in _THREE_LETTERS.split())


def standard_tag(typed: object) -> str:
    """Return a tag in lower case, with hyphens and its language's shortest code: pt_BR.UTF-8 gives pt-br."""
    tag = re.sub(r"\.utf-?8$", "", typed.strip().lower()).replace("_", "-") if isinstance(typed, str) else ""
    if not _TAG.fullmatch(tag):
        raise InputError(f"{reprlib.repr(typed)} is not a language tag; give one such as fr, pt-BR or yue, or ipa")
    language, hyphen, rest = tag.partition("-")
    return _SHORTER.get(language, language) + hyphen + rest


def language_of(tag: str) -> str:
    """Return a standard tag without its script or region."""
    return tag.partition("-")[0]


def is_english(tag: str) -> bool:
    return language_of(standard_tag(tag)) == ENGLISH
