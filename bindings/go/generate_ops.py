"""Usage: generate_ops.py OPERATORS_JSON

Prints package ops: a Go function for each operator.
"""

import sys

from bindings.operators import Json, base_name, full_name, wrapped_operators

HEADER = """// Code generated from the operators' schemas by generate_ops.py. DO NOT EDIT.

package ops

import weft "github.com/tensorweft/tensorweft/bindings/go"
"""

# An overload that is its operator's usual form adds nothing to the name. Of two such, the first
# gets the plain name, so a new one that would take it from api.txt needs an entry in CHOSEN_NAMES.
USUAL_OVERLOADS = {
    "",
    "Tensor",
    "Tensor_Tensor",
    "dtype",
    "input",
    "int",
    "memory_format",
    "self",
    "using_ints",
    "vec",
}
# "Scalar" at the end of a name means that the second operand is one.
CHOSEN_NAMES = {
    "aten::bitwise_left_shift.Tensor_Scalar": "BitwiseLeftShiftScalar",
    "aten::bitwise_right_shift.Tensor_Scalar": "BitwiseRightShiftScalar",
    "aten::pow.Scalar": "ScalarPow",
    "aten::pow.Tensor_Scalar": "PowScalar",
    "aten::where": "WhereTrue",  # Its usual form is where.self.
}
INITIALISMS = {"mse", "nll", "rms"}
# Go's keywords, and the names that a function's own text uses.
RESERVED = set(
    """break case chan const continue default defer else fallthrough for func go goto if import
    interface map package range return select struct switch type var
    any bool byte float64 int string options result s weft""".split()
)
PLAIN_TYPES = {
    "bool": "bool",
    "bytes": "[]byte",
    "dtype": "weft.DType",
    "float": "float64",
    "int": "int",
    "string": "string",
    "tensor": "*weft.Tensor",
}


def camel_case(words: str) -> str:
    return "".join(
        word.upper() if word in INITIALISMS else word[:1].upper() + word[1:]
        for word in words.split("_")
    )


def function_name(operator: Json, in_full: bool) -> str:
    if full_name(operator) in CHOSEN_NAMES:
        return CHOSEN_NAMES[full_name(operator)]
    base, overload = base_name(operator), operator["overload"]
    return (
        camel_case(base)
        + (camel_case(overload) if in_full or overload not in USUAL_OVERLOADS else "")
        + ("InPlace" if base.endswith("_") else "")
    )


def parameter_name(name: str) -> str:
    first, _, rest = name.partition("_")
    name = first.lower() + camel_case(rest)
    return name + "Arg" if name in RESERVED else name


def go_type(declared: Json) -> str:
    elements = [go_type(element) for element in declared.get("elements", [])]
    if declared["kind"] == "optional":
        return elements[0] if elements[0].startswith(("*", "any")) else "*" + elements[0]
    if declared["kind"] == "list":
        return "[]" + elements[0]
    return PLAIN_TYPES.get(declared["kind"], "any")


def own_parameters(operator: Json) -> list[Json]:
    """Those with no default, and the optional tensors, such as a bias, that directly follow."""
    chosen: list[Json] = []
    for index, parameter in enumerate(operator["parameters"]):
        is_tensor = go_type(parameter["type"]) == PLAIN_TYPES["tensor"]
        follows = len(chosen) == index and not parameter["keyword_only"]
        if "default" not in parameter or (is_tensor and follows):
            chosen.append({**parameter, "by_position": follows})
    return chosen


def body(operator: Json, arguments: str) -> tuple[str, list[str]]:
    """The function's result types and its statements."""
    types = [go_type(declared) for declared in operator["returns"]]
    call = f'(s, "{full_name(operator)}"{arguments})'
    if not types:
        return "", [f"weft.Apply[any]{call}"]
    if len(types) == 1:
        return f" {types[0]}", [f"return weft.Apply[{types[0]}]{call}"]
    width = len(str(len(types) - 1))
    names = [f"R{index:0{width}}" for index in range(len(types))]
    return f" ({', '.join(types)})", [
        "result := weft.Apply[struct {",
        *(f"\t{name} {each}" for name, each in zip(names, types)),
        f"}}]{call}",
        "return " + ", ".join(f"result.{name}" for name in names),
    ]


def render(operator: Json, name: str) -> str:
    type_parameters: list[str] = []
    parameters = ["s *weft.Scope"]
    arguments = []
    chosen = own_parameters(operator)
    for parameter in chosen:
        variable = parameter_name(parameter["name"])
        declared = go_type(parameter["type"])
        if parameter["type"]["kind"] == "scalar":
            declared = f"S{len(type_parameters) + 1}"
            type_parameters.append(declared)
        parameters.append(f"{variable} {declared}")
        keyword = f'weft.Kw("{parameter["name"]}", {variable})'
        arguments.append(variable if parameter["by_position"] else keyword)
    listed = "".join(f", {argument}" for argument in arguments)
    if len(chosen) < len(operator["parameters"]):
        parameters.append("options ...weft.Keyword")
        listed = f", with(options{listed})..."
    generics = f"[{', '.join(type_parameters)} Scalar]" if type_parameters else ""
    results, statements = body(operator, listed)
    return "\n".join(
        [
            f"// {name} runs",
            "//",
            f"//\t{operator['declaration']}",
            f"func {name}{generics}({', '.join(parameters)}){results} {{",
            *(f"\t{statement}" for statement in statements),
            "}\n",
        ]
    )


def main() -> None:
    functions: dict[str, str] = {}
    for operator in wrapped_operators(sys.argv[1]):
        name = function_name(operator, in_full=False)
        if name in functions:
            name = function_name(operator, in_full=True)
        if name in functions:
            sys.exit(f"{operator['declaration']} would be a second function named {name}")
        functions[name] = render(operator, name)
    print(HEADER, *(functions[name] for name in sorted(functions)), sep="\n", end="")


if __name__ == "__main__":
    main()
