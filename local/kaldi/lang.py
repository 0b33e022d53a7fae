"""Kaldi's description of the language: phones marked by word position, their topology, lexicons and graphs."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from afr.io.text import read_lines, write_lines
from afr.records import Lexicon
from local.kaldi.programs import Kaldi

POSITIONS = ("_B", "_E", "_I", "_S")
UNKNOWN = "<unk>"
MAX_HOMOPHONES = 40


def _positioned(phones: Sequence[str]) -> tuple[str, ...]:
    marks = ["_S"] if len(phones) == 1 else ["_B", *["_I"] * (len(phones) - 2), "_E"]
    return tuple(phone + mark for phone, mark in zip(phones, marks))


def _topology_entry(phones: Sequence[int], successors: Sequence[dict[int, float]]) -> str:
    states = [
        f"<State> {state} <PdfClass> {state} "
        + "".join(f"<Transition> {to} {p} " for to, p in arcs.items())
        + "</State>"
        for state, arcs in enumerate(successors)
    ]
    opening = f"<TopologyEntry> <ForPhones> {' '.join(map(str, phones))} </ForPhones>"
    return "\n".join([opening, *states, f"<State> {len(states)} </State> </TopologyEntry>"])


def write_phones(kaldi: Kaldi, lexicon: Lexicon) -> None:
    """Write the phone table, the topology, and the sets and questions for building trees."""
    bases = sorted({phone for own in lexicon.values() for phones in own for phone in phones})
    families = [[base + mark for mark in ("", *POSITIONS)] for base in ("<sil>", "<spn>")]
    families += [[base + mark for mark in POSITIONS] for base in bases]
    names = ["<eps>", *(name for family in families for name in family), *(f"#{n}" for n in range(MAX_HOMOPHONES + 1))]
    number = {name: index for index, name in enumerate(names)}
    sets = [" ".join(str(number[name]) for name in family) for family in families]
    quiet, spoken = ([number[name] for family in part for name in family] for part in (families[:2], families[2:]))
    by_position = [[n for n in group if names[n].endswith(mark)] for group in (spoken, quiet) for mark in POSITIONS]
    by_position.append([number["<sil>"], number["<spn>"]])
    left_to_right = [{state: 0.75, state + 1: 0.25} for state in range(3)]
    wandering = [dict.fromkeys(range(4), 0.25), *[dict.fromkeys(range(1, 5), 0.25)] * 3, {4: 0.75, 5: 0.25}]
    files = {
        "phones.txt": [f"{name} {index}" for name, index in number.items()],
        "topo": [
            "<Topology>",
            _topology_entry(spoken, left_to_right),
            _topology_entry(quiet, wandering),
            "</Topology>",
        ],
        "sets.int": sets,
        "roots.int": [f"shared split {members}" for members in sets],
        "positions.int": [" ".join(map(str, members)) for members in [*by_position, quiet, spoken]],
        "disambig.int": [str(number[name]) for name in names if name.startswith("#")],
    }
    for name, lines in files.items():
        write_lines(kaldi.folder / name, lines)


def _lexicon_arcs(lexicon: Lexicon, number: dict[str, str], disambiguate: bool) -> Iterator[str]:
    """State 0 starts, 1 lies between words and 2 owes a silence, which follows a word half of the time."""
    half, silence = math.log(2), number["<sil>"]
    yield from (f"0 1 0 0 {half}", f"0 2 0 0 {half}", f"2 1 {silence} 0")
    entries = [(index, _positioned(phones)) for index, own in enumerate(lexicon.values(), 1) for phones in own]
    counts, used, fresh = Counter(phones for _, phones in entries), Counter[tuple[str, ...]](), 3
    for word, phones in entries:
        used[phones] += 1
        symbols = [*phones, f"#{used[phones]}"] if disambiguate and counts[phones] > 1 else phones
        state = 1
        for symbol in symbols[:-1]:
            yield f"{state} {fresh} {number[symbol]} {word if state == 1 else 0}"
            state, fresh = fresh, fresh + 1
        yield from (f"{state} {to} {number[symbols[-1]]} {word if state == 1 else 0} {half}" for to in (1, 2))
    yield "1"


def write_lexicon_fst(kaldi: Kaldi, lang: str, lexicon: Lexicon, *, disambiguate: bool) -> None:
    """Write L.fst. Words are numbered from 1 in the lexicon's order."""
    number = dict(line.split() for _, line in read_lines(kaldi.folder / lang / "phones.txt"))
    write_lines(kaldi.folder / "L.txt", _lexicon_arcs(lexicon, number, disambiguate))
    kaldi.run("fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst")


def write_one_word_graph(kaldi: Kaldi, lexicon: Lexicon, context_width: int) -> None:
    """Write HCLG.fst for exactly one word, all equally likely, from the links `lang` and `model`."""
    write_lexicon_fst(kaldi, "lang", lexicon, disambiguate=True)
    arcs = [f"0 1 {word} {word} {math.log(len(lexicon))}" for word in range(1, len(lexicon) + 1)]
    write_lines(kaldi.folder / "G.txt", [*arcs, "1"])
    kaldi.run(f"""fstcompile G.txt | fstarcsort > G.fst
        fsttablecompose L.fst G.fst | fstdeterminizestar --use-log=true | fstminimizeencoded | fstpushspecial |
          fstcomposecontext --context-size={context_width} --central-position={context_width // 2} \
            --read-disambig-syms=lang/disambig.int contexts | fstarcsort > CLG.fst
        make-h-transducer --disambig-syms-out=marks.int contexts model/tree model/final.mdl |
          fsttablecompose - CLG.fst | fstdeterminizestar --use-log=true | fstrmsymbols marks.int | fstrmepslocal |
          fstminimizeencoded | add-self-loops --self-loop-scale=0.1 --reorder=true model/final.mdl |
          fstconvert --fst_type=const > HCLG.fst""")
