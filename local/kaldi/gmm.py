"""Viterbi training of Kaldi's Gaussian systems. The links `lang` and `previous` lead to the earlier steps' output."""

from dataclasses import dataclass

from local.kaldi.features import SPLICE, adapt_command, transform_command
from local.kaldi.programs import Kaldi

SCALES = "--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
POSTERIORS = "ali-to-post ark:ali.PART ark:-"
WITHOUT_SILENCE = "weight-silence-post 0.0 1:2:3:4:5:6:7:8:9:10"
TRANSFORM_PASSES = (2, 4, 6, 12)


@dataclass(frozen=True)
class GmmSize:
    gaussians: int
    passes: int
    leaves: int = 0


class GmmTrainer:
    """Holds final.mdl, tree, feats.PART and ali.PART in Kaldi's folder, and improves them in turn."""

    def __init__(self, kaldi: Kaldi, kind: str, size: GmmSize, parts: list[int]) -> None:
        self._kaldi, self._kind, self._size, self._parts = kaldi, kind, size, parts
        self._feats = "adapted" if kind == "tri3b" else "feats"
        self._text = "short_text" if kind == "mono" else "text"

    def _each(self, command: str) -> None:
        self._kaldi.run_parts(command, self._parts)

    def train(self) -> None:
        """Train the model, then align all the training data with it."""
        first = self._start_flat() if self._kind == "mono" else self._start_from_previous()
        passes, mono = self._size.passes, self._kind == "mono"
        for number in range(1, passes):
            if (number <= 10 or number % 2 == 0) if mono else number % 10 == 0:
                self._align(beam=6 if number == 1 else 10)
            if number in TRANSFORM_PASSES and self._kind == "tri2b":
                self._fit_mllt()
            if number in TRANSFORM_PASSES and self._kind == "tri3b":
                self._each(adapt_command(POSTERIORS, "final.mdl", "lang", "adapted", "adapted"))
            growth = min(1, (number - 1) / (0.72 * passes))  # The last passes only refine.
            self._estimate(f"--mix-up={round(first + growth * (self._size.gaussians - first))}")
        if mono:
            self._text = "text"
            self._each(transform_command("mono", "lang", "."))
            self._compile_graphs()
        self._align()
        if self._kind == "tri3b":  # The first pass of decoding needs the same model for unadapted features.
            self._each(
                f"{POSTERIORS} | gmm-acc-stats-twofeats final.mdl ark:adapted.PART ark:feats.PART ark,s,cs:- acc.PART"
            )
            self._kaldi.run(
                "gmm-sum-accs - acc.* | gmm-est --remove-low-count-gaussians=false final.mdl - final.alimdl"
            )

    def _start_flat(self) -> int:
        self._each(
            "subset-feats --include=lang/short_text.PART ark:lang/mfcc.PART ark:- | add-deltas ark:- ark:feats.PART"
        )
        self._kaldi.run("""cat feats.* | subset-feats --n=10 ark:- ark:sample || true
            gmm-init-mono --shared-phones=lang/sets.int --train-feats=ark:sample lang/topo 39 final.mdl tree""")
        self._compile_graphs()
        self._each("align-equal-compiled ark:graphs.PART ark:feats.PART ark:ali.PART")
        self._estimate("--min-gaussian-occupancy=3")
        return 130

    def _start_from_previous(self) -> int:
        if self._kind == "tri2b":
            self._each(f"""{SPLICE} ark:lang/mfcc.PART ark:spliced.PART
                ali-to-post ark:previous/ali.PART ark:- | {WITHOUT_SILENCE} previous/final.mdl ark:- ark:- |
                  acc-lda --rand-prune=4 previous/final.mdl ark:spliced.PART ark,s,cs:- lda.PART""")
            self._kaldi.run("est-lda --dim=40 final.mat lda.*; rm spliced.*")
        if self._kind == "tri3b":
            self._kaldi.run("cp previous/final.mat .")
        self._each(transform_command(self._kind, "lang", "."))
        if self._kind == "tri3b":
            self._each(
                adapt_command(
                    "ali-to-post ark:previous/ali.PART ark:-", "previous/final.mdl", "lang", "feats", "adapted"
                )
            )
        self._each(f"""acc-tree-stats --ci-phones=1:2:3:4:5:6:7:8:9:10 previous/final.mdl ark:{self._feats}.PART \
            ark:previous/ali.PART counts.PART""")
        self._kaldi.run(f"""sum-tree-stats counts counts.*
            cluster-phones counts lang/sets.int clusters.int
            cat clusters.int lang/positions.int > questions.int
            compile-questions lang/topo questions.int questions
            build-tree --max-leaves={self._size.leaves} counts lang/roots.int questions lang/topo tree
            gmm-init-model --write-occs=occupancy tree counts lang/topo first.mdl
            gmm-mixup --mix-up={self._size.leaves} first.mdl occupancy final.mdl""")
        self._each("convert-ali previous/final.mdl final.mdl tree ark:previous/ali.PART ark:ali.PART")
        self._compile_graphs()
        return self._size.leaves

    def _compile_graphs(self) -> None:
        self._each(f"compile-train-graphs tree final.mdl lang/L.fst ark:lang/{self._text}.PART ark:graphs.PART")

    def _align(self, beam: int = 10) -> None:
        boost = 1.25 if self._kind in ("mono", "tri1") else 1  # Young models need help to give pauses to silence.
        self._each(f"""gmm-boost-silence --boost={boost} 1 final.mdl - |
            gmm-align-compiled {SCALES} --beam={beam} --retry-beam={4 * beam} - \
              ark:graphs.PART ark:{self._feats}.PART ark:ali.PART || test ! -s lang/{self._text}.PART""")

    def _estimate(self, options: str) -> None:
        self._each(f"""gmm-acc-stats-ali final.mdl ark:{self._feats}.PART ark,s,cs:ali.PART acc.PART""")
        power = 0.2 if self._kind == "tri3b" else 0.25
        self._kaldi.run(f"gmm-sum-accs sum acc.*; gmm-est --power={power} {options} final.mdl sum final.mdl")

    def _fit_mllt(self) -> None:
        self._each(f"""{POSTERIORS} | {WITHOUT_SILENCE} final.mdl ark:- ark:post.PART
            gmm-acc-mllt --rand-prune=4 final.mdl ark:feats.PART ark,s,cs:post.PART mllt.PART""")
        self._kaldi.run("""est-mllt rotation mllt.*
            gmm-transform-means rotation final.mdl final.mdl
            compose-transforms rotation final.mat final.mat""")
        self._each(transform_command("tri2b", "lang", "."))
