"""pandas objects as plain data, and back."""

from typing import Any

import numpy as np
import pandas as pd

_EXTENSIONS = {"category", "str", "string", "boolean", "Float32", "Float64", "Int32", "Int64"}
_MAX_COLUMNS = 10_000


def describe(value: Any) -> tuple[Any, ...] | None:
    if isinstance(value, pd.Series):
        return ("series", _column(value), _index(value.index), value.name)
    if isinstance(value, pd.DataFrame):
        columns = [_column(column) for _, column in value.items()]
        return ("frame", columns, _index(value.index), _index(value.columns))
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return ("plain", _column(value)[0])
    if value is pd.NA or value is pd.NaT:
        return ("plain", float("nan"))
    return None


def rebuild(described: Any) -> Any:
    match described:
        case ("series", column, index, name):
            return _series(column).set_axis(_rebuild_index(index)).rename(name)
        case ("frame", list(columns), index, labels) if len(columns) <= _MAX_COLUMNS:
            rows = _rebuild_index(index)
            if any(len(column[0]) != len(rows) for column in columns):
                raise ValueError("columns of different lengths")
            frame = pd.DataFrame(dict(enumerate(map(_series, columns))), index=range(len(rows)))
            return frame.set_axis(rows).set_axis(_rebuild_index(labels), axis="columns")
        case ("plain", value):
            return value
    raise ValueError("not a pandas object")


def _column(column: Any) -> tuple[Any, str]:
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy(), ""
    return column.to_numpy(dtype=object, na_value=None), str(column.dtype)


def _series(column: Any) -> Any:
    array, dtype = column
    if not isinstance(array, np.ndarray) or array.ndim != 1:
        raise ValueError("not a column")
    series = pd.Series(array, dtype=object if array.dtype == object else None)
    if not dtype:
        return series
    return series.astype(dtype) if dtype in _EXTENSIONS else series.infer_objects()


def _index(index: Any) -> list[Any]:
    return [(_column(index.get_level_values(at)), name) for at, name in enumerate(index.names)]


def _rebuild_index(levels: Any) -> Any:
    parts = [pd.Index(_series(column), name=name) for column, name in levels]
    return parts[0] if len(parts) == 1 else pd.MultiIndex.from_arrays(parts)
