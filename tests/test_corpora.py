"""The readers of training corpora, on made-up folders in the makers' layouts, and Whisper's labels."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import ROOT, run

from afr.errors import InputError
from afr.io.audio import write_wav
from afr.io.datadir import Utterance, read_data_dir, read_map, sorts_by_speaker, write_data_dir
from afr.io.settings import convert
from afr.io.text import read_yaml, write_lines
from afr.training.model_labels import is_credible, without_silent_ends
from local.corpora.entry import Entry
from local.corpora.readers import READERS

CONF = ROOT / "egs/pretrained/conf"
SORBIAN = "upper_sorbian/step3_model_training_kaldi/inputs"


def common_voice(folder, locale, *sentences, table="validated", first=1):
    names = [f"common_voice_{locale}_{first + n}.mp3" for n in range(len(sentences))]
    rows = "".join(f"anna\t{name}\t{sentence}\t2\t\n" for name, sentence in zip(names, sentences))
    files = {f"{folder}/clips/{name}": "" for name, sentence in zip(names, sentences) if sentence != "Lost."}
    return files | {f"{folder}/{table}.tsv": f"client_id\tpath\tsentence\tup_votes\tsegment\n{rows}"}


SOURCES = {
    "librispeech/19/198/19-198.trans.txt": "19-198-0000 NORTHANGER ABBEY",
    "librispeech/19/198/19-198-0000.flac": "",
    **common_voice("cv_english", "en", '"Go, he said.', '"""No"", I said."', "Lost.", '"Yes."'),
    **common_voice("cv_english", "en", "Unheard.", table="other", first=9),
    **common_voice("cv_persian", "fa", "سلام"),
    **common_voice("cv_persian", "fa", "آب", table="other", first=2),
    **common_voice("common_voice/sv-SE", "sv-SE", "Hej då."),
    **common_voice("common_voice/zh-HK", "zh-HK", "你好"),
    **common_voice("common_voice/ja", "ja", "弟子"),
    **common_voice("common_voice/gu-IN", "gu-IN", "એક"),
    **common_voice("common_voice/tw", "tw", "Akwaaba"),
    "speechocean762/train/wav.scp": "011\tWAVE/SPEAKER0001/011.WAV\n012\tWAVE/SPEAKER0001/012.WAV",
    "speechocean762/train/text": "011\tWE CALL IT BEAR\n012\tLOST",
    "speechocean762/train/utt2spk": "011 0001\n012 0001",
    "speechocean762/WAVE/SPEAKER0001/011.WAV": "",
    "an4/etc/an4_train.transcription": "<s> A M SIX </s> (an255-fash-b)",
    "an4/wav/an4_clstk/fash/an255-fash-b.wav": "",
    "an4/wav/an4test_clstk/fcaw/an406-fcaw-b.wav": "",
    "kerstin/metadata.csv": "de_rhasspy-0004|Guten Tag.\nde_rhasspy-0005|Lost.",
    "kerstin/verified/de_rhasspy-0004.flac": "",
    "kerstin/audio/de_rhasspy-0005.webm": "",
    "nathalie/metadata.csv": "nl_rhasspy_1|Dag.",
    "nathalie/verified/nl_rhasspy_1.flac": "",
    "flemishguy/metadata.csv": "nl_rhasspy_1_160|Hallo.",
    "flemishguy/wavs/nl_rhasspy_1_160.wav": "",
    "festvox_ru/voices/nsh/etc/txt.done.data": '( ru_0001 "+Окна, вол+ос." )',
    "festvox_ru/voices/nsh/wav/ru_0001.wav": "",
    "arabic_commands/dataset/zoom in/00000001_NO_01.wav": "",
    "arabic_commands/dataset/zoom in/00000001_NO_02.wav": "",
    "arabic_commands/dataset/no/00000010_NO_01.wav": "",
    f"{SORBIAN}/lexicon/hsb.lex": "Z\t. s .\nZ\t. z .\nDOSĆ\t. d O s tS .",
    f"{SORBIAN}/trl/CV/CV1/one.trl": "Z\nDOSĆ",
    f"{SORBIAN}/lab/CV/CV1/one.lab": "Created by dLabPro.\n#\n" + "".join(f"0.1 121 {p}\n" for p in [*"#zdOs", "tS"]),
    f"{SORBIAN}/sig/CV/CV1/one.wav": "",
    "esc10/002 - Rain/1-17367-A.ogg": "",
    "esc10/002 - Rain/5-181766-A.ogg": "",
    "esc10/004 - Baby cry/1-187207-A.ogg": "",
}


@pytest.fixture
def sources(tmp_path):
    for name, text in SOURCES.items():
        write_lines(tmp_path / "sources" / name, [text])
    return tmp_path / "sources"


def test_the_recipes_list_gives_each_corpus_its_texts_and_languages(sources, tmp_path):
    done = run("local/prepare_corpora.py", CONF / "corpora.yaml", sources, tmp_path / "out")
    found, everything = {}, []
    for folder in (tmp_path / "out").glob("[!.]*"):
        utterances, languages = read_data_dir(folder), read_map(folder / "utt2lang")
        found[folder.name] = [(languages[u.key], u.text) for u in utterances]
        everything += utterances
    assert found == {
        "librispeech": [("en", "NORTHANGER ABBEY")],
        "cv_english_labelled": [("en", '"Go, he said.'), ("en", '"No", I said.'), ("en", '"Yes."')],
        "cv_english_transcribed": [("en", None)],
        "speechocean762": [("en", "WE CALL IT BEAR")],
        "an4": [("en", "a. m. six")],
        "common_voice": [("sv", "Hej då."), ("yue", "你好")],
        "cv_persian": [("fa", "سلام"), ("fa", "آب")],
        "upper_sorbian": [("ipa", "z dɔst͡ʃ")],
        "kerstin": [("de", "Guten Tag.")],
        "nathalie": [("nl", "Dag.")],
        "flemishguy": [("nl", "Hallo.")],
        "festvox_ru": [("ru", "Окна, волос.")],
        "arabic_commands": [("ipa", "takbiːɾ")],
    }
    assert len({u.key for u in everything}) == len(everything) and sorts_by_speaker(everything)
    assert "gu-IN ja tw\n" in done.stderr


def test_the_other_list_holds_no_noise_of_the_test_fold_and_trains_on_none_with_a_voice(sources):
    found = {
        name: [clip.audio.name for clip in READERS[entry.reader].read(sources / entry.folder, entry.part)]
        for name, entry in convert(dict[str, Entry], read_yaml(CONF / "other_corpora.yaml"), "").items()
    }
    assert found == {"noises": ["1-17367-A.ogg"], "tuning_noises": ["1-17367-A.ogg", "1-187207-A.ogg"]}


@pytest.mark.parametrize(
    "entry, complaint",
    [
        ("reader: timit, folder: an4", "unknown reader 'timit'"),
        ("reader: an4, folder: an4, part: dev", "the parts are train, test"),
        ("reader: librispeech, folder: an4", "found no recording"),
        ("reader: festvox, folder: festvox_ru", "tells no language"),
    ],
)
def test_a_wrong_entry_is_named(sources, tmp_path, entry, complaint):
    write_lines(listed := tmp_path / "list.yaml", [f"mine: {{{entry}}}"])
    message = run("local/prepare_corpora.py", listed, sources, tmp_path / "out", status=1).stderr
    assert "list.yaml: mine: " in message and complaint in message


def test_a_damaged_line_is_named(sources):
    write_lines(sources / "kerstin/metadata.csv", ["de_rhasspy-0004|Tag.", "de_rhasspy-0005"])
    with pytest.raises(InputError, match=r"metadata\.csv:2"):
        list(READERS["rhasspy"].read(sources / "kerstin", "all"))


def test_repetition_remarks_and_other_scripts_are_not_credible():
    assert all(map(is_credible, ["It's very, very old.", 'He said "no" in 1990.', "This is his isle."]))
    assert not any(map(is_credible, ["", "...", "[Music]", "Привет", "No, no, no.", "He went home. He went home."]))


def test_silent_ends_are_cut_with_a_margin():
    kept = without_silent_ends(np.pad(np.ones(16000, np.float32), 32000))
    assert kept.sum() == 16000 and len(kept) == 16000 + 2 * 3840


def test_whisper_labels_only_english_speech_that_lacks_text(sentence, words, tmp_path):
    write_wav(long := tmp_path / "long.wav", np.random.default_rng(0).normal(0, 0.1, 31 * 16000), 16000)
    spoken = replace(sentence, text=None, phones=None, speaker="s")
    word = next(u.source for u in words if u.text == "september")
    utterances = [
        replace(spoken, key="bare"),
        replace(spoken, key="french"),
        replace(spoken, key="given", text="Kept as it is"),
        Utterance("long", "s", str(long)),
        Utterance("word", "s", word),
    ]
    write_data_dir(data := tmp_path / "data", utterances)
    write_lines(data / "utt2lang", ["bare en-us", "french fr", "given de", "long en", "word en"])
    options = ("--model", "openai/whisper-tiny", "--min-log-probability", -1.5)
    run("steps/transcribe.py", *options, data, out := tmp_path / "out")
    texts = read_map(out / "text")
    assert texts.pop("given") == "Kept as it is"
    assert {key: text.lower().replace(",", "").rstrip(".") for key, text in texts.items()} == {
        "bare": "please enter your password followed by the pound key",
        "word": "september",
    }
    assert read_map(out / "utt2lang") == {"bare": "en-us", "given": "de", "word": "en"}
    assert list(read_map(out / "model_labelled")) == ["bare", "word"]
