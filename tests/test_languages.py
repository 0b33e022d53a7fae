"""Other languages: their text through the real espeak-ng, and transcripts, word lists and lexicons in IPA."""

import re
import shutil
import sys
import unicodedata

import numpy as np
import pytest
from conftest import DEMO, ROOT, missing, run

import afr
from afr.commands.align import given_text
from afr.io.audio import read_audio, write_wav
from afr.io.lexicon import check_lexicon, read_word_list
from afr.io.model import ModelFolder
from afr.io.textgrid import read_textgrid
from afr.language.espeak import program
from afr.language.espeak.phones import phones_in
from afr.language.markup import stretches
from afr.language.registry import pronouncer_of
from afr.phonology.ipa import is_phone

PHONOLOGY = (FOLDER := ModelFolder("english")).network(FOLDER.manifest.roles.align).phonology


@pytest.fixture(scope="module")
def espeak():
    return shutil.which("espeak-ng") or missing("espeak-ng")


@pytest.fixture
def without_espeak(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


def said(language, text, own=()):
    """Return each token's first reading, with the first pronunciation of each word."""
    pronouncer = pronouncer_of(language)([text], {word: [("a",)] for word in own}, PHONOLOGY)
    tokens = [token for part in stretches(text, pronouncer.own_spellings) for token in pronouncer.readings(part.text)]
    return [(word, " ".join(next(iter(pronouncer.word(word)), ()))) for token in tokens for word in token[0]]


def lexicon_of(folder, text):
    (folder / "lexicon").write_text(text)
    lexicon = check_lexicon(folder / "lexicon", knows=PHONOLOGY.knows)
    return {word: " | ".join(map(" ".join, own)) for word, own in lexicon.items()} | lexicon.unusable


@pytest.mark.parametrize(
    ("language", "text", "phones"),
    [
        ("fr", "L’eau", "l o"),
        ("fr", "y", "i"),
        ("FR", "21", "v ɛ̃ t e œ̃"),
        ("fr-CA", "3,5", "t ʁ w a v i ʁ ɡ y l s ɛ̃ k"),
        ("fra", "1 000", "m i l"),
        ("fr", "2e", "d ø z j ɛ m"),
        ("fr", "XIV", "k a t ɔ ʁ z"),
        ("de", "durch", "d ʊ ɐ ç"),
        ("es", "cine", "θ i n e"),
        ("es_MX", "cine", "s i n e"),
        ("no", "ti", "t iː"),
        ("ru", "был", "b ɨ ɫ"),
        ("zh", "吃", "ʈʂʰ ɨ"),
        ("zh-HK", "他", "tʰ aː"),
        ("tr", "KIZ", "k ɯ z"),
    ],
)
def test_words_and_numbers_are_said_as_dictionaries_have_them(espeak, language, text, phones):
    assert [found for _, found in said(language, text)] == [phones]


@pytest.mark.parametrize(
    ("language", "text", "own", "words"),
    [
        ("fr", "« Est-ce l' eau ? » 5 % ; $3", (), "est-ce l'eau 5 % 3 $"),
        ("fr", "L'eau, dit-il, C++", ("l'", "eau", "dit", "-il", "c++"), "l' eau dit -il c++"),
        ("tr", "İstanbul'da IŞIK 3'te", (), "istanbul'da ışık 3'te"),
        ("hi", "मैं हिन्दी बोलता हूँ।", (), "मैं हिन्दी बोलता हूँ"),
        ("ar", "مَرْحَبًا، ٢١ كتاب؟", (), "مَرْحَبًا ٢١ كتاب"),
        ("zh", "你好，世界21个。", ("世界",), "你 好 世界 21 个"),
        ("th", "สวัสดีครับ", ("สวัสดี", "ครับ", "ค"), "สวัสดี ครับ"),
        ("vi", unicodedata.normalize("NFD", "Tiếng Việt"), (), "tiếng việt"),
    ],
)
def test_any_script_is_cut_into_words(espeak, language, text, own, words):
    found = said(language, text, own)
    assert [word for word, _ in found] == words.split()
    assert all(phones and all(map(is_phone, phones.split())) for _, phones in found)


def test_liaison_and_ordinals_are_choices_and_no_guesses(espeak):
    french = pronouncer_of("fr")(["les"], {}, PHONOLOGY)
    assert french.word("les") == [("l", "e"), ("l", "e", "z")] and not french.warnings()
    german = pronouncer_of("de")(["am 3. Mai"], {}, PHONOLOGY)
    assert german.readings("am 3. Mai")[1] == [("3",), ("3.",)] and german.word("3.")[-1][-2:] == ("t", "ə")


def test_what_espeak_only_describes_is_reported(espeak):
    japanese = pronouncer_of("ja")(["本です"], {}, PHONOLOGY)
    assert japanese.word("です") and not japanese.word("本")
    assert japanese.warnings() == ["cannot pronounce '本'; give it with --lexicon"]


def test_answers_stay_with_their_words(espeak):
    texts = ["oui", "", "un. Deux. Trois", "[[fpfp]]\n", "la" * 600, "--help", "non"]
    answers = [phones_in(one, "fr") for one in program.transcribe(program.voice_of("fr"), texts)]
    assert (answers[0], answers[1], answers[-1], len(answers)) == (("w", "i"), (), ("n", "ɔ̃"), len(texts))


def test_a_list_takes_one_call_and_is_remembered(espeak, monkeypatch):
    words, calls, real = [str(number) for number in range(100, 200)], [], program._run
    program.voice_of("it")
    monkeypatch.setattr(program, "_run", lambda *arguments: calls.append(1) or real(*arguments))
    for _ in range(2):
        assert all(map(pronouncer_of("it")(words, {}, PHONOLOGY).text, words))
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("language", "printed", "phones"),
    [
        ("fr", "(en)|w|ˈiː|k|(fr)| l|ˈe-", "w iː k l e"),
        ("vi", "tʃ|ˈaːɜ|w| ˈe-7|ɲ|", "tʃ aː w ɛ ɲ"),
        ("ky", "dZ|ˈo:|t[|S", "dʒ oː t̪ ʃ"),
        ("ro", "ts|ʲ|ʲ ˈa|ʲ|e", "tsʲ a j e"),
        ("it", "r|ˈo|ss|o", "r o sː o"),
        ("hi", "b|ˈʌ|r.|aː", "b ʌ ɽ aː"),
        ("de", "ˈɜ|$|ˈɔø", "ɜ ɔø"),
    ],
)
def test_espeaks_own_marks_become_ipa(language, printed, phones):
    assert phones_in(printed, language) == tuple(phones.split())


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_ipa_words_keep_their_spelling(form):
    words = {"ˈkʰã.tə": "kʰ ã t ə", "ka:": "k a:", "es'ta": "e s t a", "t͡ʃʼa˥˩": "t͡ʃʼ a", "lez‿ami": "l e z a m i"}
    typed = [unicodedata.normalize(form, word) for word in words]
    assert said("ipa", "[{} {}] | /{} {}, {}/.".format(*typed)) == list(zip(typed, words.values()))


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("<unk>\tspn\n稻\t0.99\t0.1\t1.0\t1.0\tt aw˥˩\n权\t1\t0\t1\t1\ttɕʷ e˧˥ n", ["spn", "t aw˥˩", "tɕʷ e˧˥ n"]),
        ("chào\tt͡ɕ aː w ˨˩\nmã\tm aː ˦ˀ˥\nдень\td ⁽ʲ ⁾ e nʲ", ["t͡ɕ aː w", "m aː", "dʲ e nʲ"]),
        ("cat\tkæt\nchip\tˈtʃɪp\nbon jour\tbɔ̃ ʒuʁ", ["k æ t", "tʃ ɪ p", "b ɔ̃ ʒ u ʁ"]),
        ("plus\t/ply/, /plys/\nya [ʝa]\nos\tɔs ~ o", ["p l y | p l y s", "ʝ a", "ɔ s | o"]),
        ("casa\t'kasa\thouse\nperro\tpero, pe.ro:\tdog", ["k a s a", "p e r o | p e r o:"]),
        ("word,gloss,IPA\nchat,cat,ʃa\nnon,no,nɔ̃", ["ʃ a", "n ɔ̃"]),
        ("key K IY1\ndo D UW1\ncat kætʰs", ["K IY1", "D UW1", "k æ tʰ s"]),
        ("chat;ʃa;cat\nnon;nɔ̃;no", ["ʃ a", "n ɔ̃"]),
        ("oh\tow\nuh\tah", ["ow", "ah"]),
    ],
)
def test_lexicons_in_ipa_are_read_as_their_makers_write_them(tmp_path, text, entries):
    assert list(lexicon_of(tmp_path, text).values()) == entries


def test_an_entry_that_is_not_ipa_is_named(tmp_path):
    assert "lexicon:2: 'b' has the unknown phone 'b@d'" in lexicon_of(tmp_path, "a\tkæt\nb\tb@d\nc\tdɒɡ")["b"]


def test_english_is_aligned_alike_from_arpabet_an_ipa_lexicon_and_ipa_text(sentence, tmp_path):
    ipa = ["pʰ l iː z", "ɛ n tʰ ɚ", "j ʊ ɹ", "pʰ æ s w ɝ d", "f ɑ l ow d", "b aj", "ð ə", "pʰ aw n d", "cʰ iː"]
    (tmp_path / "lexicon").write_text("\n".join(map("\t".join, zip(sentence.text.split(), ipa))))
    usual = afr.align(sentence.source, sentence.text)
    own = afr.align(sentence.source, sentence.text, lexicon=tmp_path / "lexicon", language="en-GB")
    text = "[pliːz ˈɛn.tɚ jʊɹ ˈpʰæswɝd ˈfɑloʊd baɪ ðə paʊnd kiː]"
    direct = afr.align(sentence.source, text, model="english", language="ipa")
    assert [phone.label for phone in own.phones] == " ".join(ipa).split()
    assert [word.label for word in direct.words] == text.strip("[]").split()
    for found in (own, direct):
        assert [word.start for word in found.words] == pytest.approx([word.start for word in usual.words], abs=0.06)


def test_a_word_list_in_ipa_is_no_lexicon_and_slashes_are_no_path(words, tmp_path):
    entries = ["['dɪsɛmbɚ]", "/sɛpˈtɛmbɚ/", "ðə kæt", "ə dɔɡ", "ɪn ɪt"]
    (path := tmp_path / "list").write_text("\n".join(entries))
    assert read_word_list(path, in_ipa=True) == entries and given_text(entries[1], in_ipa=True) == entries[1]
    model, audio = afr.load_model("english", language="ipa"), next(u.source for u in words if u.text == "september")
    assert model.recognize(audio, path).word == entries[1]
    with pytest.raises(afr.InputError, match="'S' in 'Sip' is not IPA"):
        model.recognize(audio, ["Sip"])
    with pytest.raises(afr.InputError, match="give --words or --lexicon"):
        model.recognize(audio)


def test_french_words_are_found_where_they_were_put(espeak, tmp_path):
    """Each word is synthesized apart, so its place is known without any aligner."""
    words, pieces, starts = ["Bonjour", "21", "l'école", "samedi"], [], [0.0]
    for word in words:
        run(espeak, "-v", "fr", "-s", "140", "-w", tmp_path / "word.wav", word)
        pieces.append(np.pad(read_audio(tmp_path / "word.wav", 16000), (4000, 0)))
        starts.append(starts[-1] + len(pieces[-1]) / 16000)
    write_wav(tmp_path / "a.wav", np.concatenate(pieces), 16000)
    options = ["--model", "english", "--language", "fr", "--out", tmp_path, "--text", " ".join(words)]
    assert "guessed" not in run("afr", "align", tmp_path / "a.wav", *options).stderr
    found, phones, *_ = (tier.items for tier in read_textgrid(tmp_path / "a.TextGrid"))
    assert [word.label for word in found] == [word.lower() for word in words]
    assert [word.start for word in found] == pytest.approx([start + 0.25 for start in starts[:-1]], abs=0.1)
    assert [phone.label for phone in phones[:5]] == ["b", "ɔ̃", "ʒ", "u", "ʁ"]


@pytest.mark.parametrize(
    ("language", "remedy"), [("xx", "espeak-ng --voices"), ("French", "such as fr"), ("", "such as fr"), (3, "tag")]
)
def test_an_unknown_language_is_refused_with_the_remedy(espeak, sentence, language, remedy):
    with pytest.raises(afr.InputError, match=remedy):
        afr.align(sentence.source, "key", model="english", language=language)


def test_without_espeak_one_line_says_how_to_install_it(without_espeak, sentence, tmp_path):
    options = ["--model", "english", "--language", "fr", "--out", tmp_path, "--text", "oui"]
    [line] = run("afr", "align", sentence.source, DEMO / "words", *options, status=1).stderr.splitlines()
    assert "apt install espeak-ng" in line


def test_a_lexicon_or_analysis_needs_no_espeak(without_espeak, words, tmp_path):
    model, audio = afr.load_model("english", language="xx"), next(u.source for u in words if u.text == "september")
    (lexicon := tmp_path / "lexicon").write_text("sèptèmbeur\tsɛptɛmbɚ")
    assert model.align(audio, "Sèptèmbeur !", lexicon=lexicon).warnings == [] and len(model.analyze(audio).times)
    assert "apt install espeak-ng" in model.align(audio, "sèptèmbeur oui", lexicon=lexicon).warnings[0]
    with pytest.raises(afr.InputError, match=r"'oui' .*apt install espeak-ng"):
        model.word_list(["sèptèmbeur", "oui"], lexicon)


def test_another_language_picks_the_universal_model(sentence):
    assert [afr.load_model(language=tag).name for tag in ("en_GB", "eng", "fr", "ipa")] == [
        "english", "english", "universal", "universal",
    ]  # fmt: skip
    found = afr.align(sentence.source, sentence.text, model="universal")
    assert [word.label for word in found.words] == sentence.text.split()


@pytest.mark.slow
def test_the_tutorial_runs_with_the_universal_model(espeak, tmp_path):
    page = (ROOT / "docs/tutorial-language.md").read_text()
    for language, code in re.findall(r"```(bash|python)\n(.*?)```", page, re.DOTALL):
        run(*(["bash", "-eo", "pipefail"] if language == "bash" else [sys.executable]), "-c", code, cwd=tmp_path)
    for folder in ("aligned", "corrected", "transcribed"):
        assert len(read_textgrid(tmp_path / folder / "chats.TextGrid")[0].items) == 6
