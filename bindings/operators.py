"""Which operators have a typed wrapper, in Java and Go alike."""

import json
import pathlib
import re
from typing import Any

Json = dict[str, Any]

# ATen's private names, and what only exported programs use. They can still be invoked by name.
UNWRAPPED = re.compile(r"_.*|sym_.*|lift_fresh.*|grouped_mm_fallback|nonzero_numpy|numpy_T")


def base_name(operator: Json) -> str:
    return str(operator["name"]).partition("::")[2]


def full_name(operator: Json) -> str:
    return ".".join(filter(None, [operator["name"], operator["overload"]]))


def wrapped_operators(path: str) -> list[Json]:
    operators = json.loads(pathlib.Path(path).read_text(encoding="utf-8"))
    return [each for each in operators if not UNWRAPPED.fullmatch(base_name(each))]
