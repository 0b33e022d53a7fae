"""Results as tables."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

Columns = dict[str, Any]  # lists or arrays, all of one length


class Tabular(ABC):
    """A result with rows."""

    @abstractmethod
    def to_dict(self) -> Columns:
        """Return the columns by name, as the data frames of pandas, Polars and Arrow take them."""

    def to_pandas(self) -> Any:
        """Return a data frame. afr does not install pandas."""
        try:
            import pandas
        except ImportError:
            raise ImportError("to_pandas needs pandas; install it, or use to_dict") from None
        return pandas.DataFrame(self.to_dict())


def as_columns(names: Sequence[str], rows: Iterable[Sequence[object]]) -> Columns:
    listed = list(rows)
    return {name: [row[place] for row in listed] for place, name in enumerate(names)}
