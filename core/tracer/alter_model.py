"""Writes a copy of a .pt2 archive with one change: alter_model.py ARCHIVE COPY.

The copy's name says which change.
"""

import json
import sys
import zipfile
from pathlib import Path
from typing import Any


def node(operator: str, argument: str, result: str | None) -> dict[str, Any]:
    """A call of an operator of one tensor."""
    return {
        "target": f"torch.ops.aten.{operator}.default",
        "inputs": [{"name": "self", "arg": {"as_tensor": {"name": argument}}, "kind": 1}],
        "outputs": [{"as_tensor": {"name": result}} if result else {"as_none": True}],
        "metadata": {},
    }


def members_of(change: str, name: str, contents: bytes) -> dict[str, bytes]:
    """What one member of the archive becomes."""
    is_graph, is_sample = name.endswith("/models/model.json"), "/sample_inputs/" in name
    if change == "on_cuda" and name.endswith(".json"):
        return {name: contents.replace(b'"cpu", "index": null', b'"cuda", "index": 0')}
    if change == "unknown_operator" and is_graph:
        return {name: contents.replace(b"aten.tanh.", b"aten.no_such_operator.")}
    if change == "no_inputs" and is_sample:
        return {name: b""}
    if change == "runs_once" and is_graph:
        # It refuses a bias of zeros, and leaves its bias so.
        program = json.loads(contents)
        program["graph_module"]["graph"]["nodes"] += [
            node("any", "p_4_bias", "fresh"),
            node("_assert_async", "fresh", None),
            node("detach", "p_4_bias", "bias"),
            node("zero_", "bias", "spent"),
        ]
        return {name: json.dumps(program).encode()}
    if change == "three_methods" and (is_graph or "/model" in name and "/data/" in name):
        # The second has sample inputs and the third has none.
        folder, file = name.rsplit("/", 1)
        second = contents.replace(b"aten.tanh.", b"aten.sin.") if is_graph else contents
        third = contents.replace(b"aten.tanh.", b"aten.cos.") if is_graph else contents
        return {
            name: contents,
            f"{folder}/{file.replace('model', 'second')}": second,
            f"{folder}/{file.replace('model', 'third')}": b"" if is_sample else third,
        }
    return {name: contents}


def main(source: str, copy: str) -> None:
    with zipfile.ZipFile(source) as given, zipfile.ZipFile(copy, "w") as made:
        for member in given.namelist():
            for name, contents in members_of(Path(copy).stem, member, given.read(member)).items():
                made.writestr(zipfile.ZipInfo(name), contents)


if __name__ == "__main__":
    main(*sys.argv[1:])
