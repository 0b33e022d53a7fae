"""A recipe's systems and what each needs, and from those, what a run has to make."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from afr.errors import InputError


@dataclass(frozen=True)
class System:
    """`needs` names parts or other systems. Its results lie in `folder`, or else in the one of its own name.

    It does not run by default under any of the conditions in `left_out_for`. One of Kaldi's runs only on request.
    """

    needs: tuple[str, ...] = ()
    folder: str = ""
    left_out_for: tuple[str, ...] = ()
    kaldi: bool = False


@dataclass(frozen=True)
class Systems:
    """`parts` are what is made on the way to a system, such as a network, each with its own needs."""

    systems: dict[str, System]
    parts: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if twice := self.systems.keys() & self.parts.keys():
            raise InputError(f"'{min(twice)}' is both a system and a part; rename one")
        for name, needs in self.needs.items():
            if not (name.isascii() and name.isidentifier()):
                raise InputError(f"'{name}' cannot be a name; use letters, digits and _")
            if unknown := set(needs) - self.needs.keys():
                raise InputError(f"'{name}' needs '{min(unknown)}', which is not defined; add it to the parts")

    @property
    def needs(self) -> dict[str, tuple[str, ...]]:
        return {name: system.needs for name, system in self.systems.items()} | self.parts

    def choose(self, asked: Sequence[str], conditions: Collection[str], *, kaldi: bool) -> list[str]:
        """Return the systems asked for, or else the default ones. `kaldi` adds all Kaldi's, unless some are named."""
        if unknown := [name for name in asked if name not in self.systems]:
            raise InputError(f"unknown system '{unknown[0]}'; the systems are {' '.join(self.systems)}")
        chosen = list(dict.fromkeys(asked)) or [
            name
            for name, system in self.systems.items()
            if not system.kaldi and set(system.left_out_for).isdisjoint(conditions)
        ]
        if kaldi and not any(self.systems[name].kaldi for name in chosen):
            chosen += [name for name, system in self.systems.items() if system.kaldi]
        return chosen

    def users(self, chosen: Collection[str]) -> dict[str, list[str]]:
        """Return, for each system and part, the chosen systems that need it, however indirectly, or that are it."""
        needs = self.needs
        users: dict[str, list[str]] = {name: [] for name in needs}
        for system in [name for name in self.systems if name in chosen]:
            waiting = [system]
            while waiting:
                name = waiting.pop()
                if system not in users[name]:
                    users[name].append(system)
                    waiting += needs[name]
        return users
