import random

from afr.scoring.statistics import edit_counts, wer_line


def test_edits_are_counted_by_kind():
    assert edit_counts(["the", "cat", "sat", "down"], ["a", "cat", "sat"]) == (0, 1, 1)
    assert edit_counts([], ["é", "é"]) == (2, 0, 0)


def test_the_errors_of_random_sentences_are_those_of_compute_wer(kaldi, tmp_path):
    """Where several alignments are equally cheap, their kinds of error may differ from Kaldi's."""
    draw = random.Random(0)
    texts = {
        name: [draw.choices(["a", "b", "ab", "ŋ"], k=draw.randint(1, 12)) for _ in range(300)]
        for name in ("ref", "hyp")
    }
    for name, sentences in texts.items():
        (tmp_path / name).write_text("".join(f"u{n:03} {' '.join(words)}\n" for n, words in enumerate(sentences)))
    assert wer_line(*texts.values()).split(",")[0] == kaldi("compute-wer ark:ref ark:hyp", tmp_path).split(",")[0]
