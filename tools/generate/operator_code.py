"""The C that comes from the operator table: headers, both phases, and a list for the tests."""

import re
import textwrap
from collections.abc import Iterator

from operator_table import Dtypes, Operator, Parameter
from tables import TableError

ABSENT = {"const struct view *": "&absent_view", "struct scalar": "SCALAR_ABSENT"}
UTILITY_HEADER = """#ifndef BELAY_ACLNNOP_ACLNN_UTIL_H
#define BELAY_ACLNNOP_ACLNN_UTIL_H

/* For libraries of custom operators, which mark their exports with it. */
#define ACLNN_API __attribute__((visibility("default")))

#endif"""


def public_header(path: str, operators: list[Operator]) -> Iterator[str]:
    guard = "BELAY_" + re.sub(r"\W", "_", path).upper()
    yield f"#ifndef {guard}\n#define {guard}\n"
    yield '#include "aclnn/aclnn_base.h"\n#include "aclnnop/aclnn_util.h"\n'
    yield '#ifdef __cplusplus\nextern "C" {\n#endif\n'
    for operator in operators:
        yield textwrap.fill(f"/* {operator.doc} */", 100, subsequent_indent=" * ")
        for prototype in operator.prototypes:
            yield textwrap.fill(f"{prototype.text};", 100, subsequent_indent="    ")
        yield ""
    yield "#ifdef __cplusplus\n}\n#endif\n\n#endif"


def bindings(operator: Operator) -> list[tuple[str, str]]:
    pairs = [] if operator.formula else [text.partition("=") for text in operator.arguments]
    return [(name, value) for name, _, value in pairs]


def constant_type(value: str) -> str:
    if value in ("true", "false"):
        return "bool"
    return "double" if "." in value else "int64_t"


def body_fields(operators: list[Operator]) -> dict[str, str]:
    """The type of each field that some row of one body fills."""
    fields: dict[str, str] = {}
    for operator in operators:
        own = {parameter.field: parameter.field_type for parameter in operator.parameters}
        own |= {name: own[value] for name, value in bindings(operator) if value in own}
        for name, c_type in own.items():
            if fields.setdefault(name, c_type) != c_type:
                raise TableError(f"{operator.name}: {name} has two types in {operator.body}")
    for operator in operators:
        for name, value in bindings(operator):
            is_address = value[0] == "&"
            fields.setdefault(
                name, f"const struct {name} *" if is_address else constant_type(value)
            )
    return fields


def by_body(operators: list[Operator]) -> dict[str, list[Operator]]:
    bodies: dict[str, list[Operator]] = {}
    for operator in operators:
        if operator.body:
            bodies.setdefault(operator.body, []).append(operator)
    return bodies


def arguments_struct(body: str, rows: list[Operator]) -> Iterator[str]:
    yield f"struct {body}_arguments {{"
    yield from (
        f"    {c_type} {name};".replace("* ", "*") for name, c_type in body_fields(rows).items()
    )
    yield "};"


def family_header(operators: list[Operator]) -> Iterator[str]:
    yield '#pragma once\n\n#include "nn/base/plan.h"\n'
    for body, rows in by_body(operators).items():
        if not rows[0].formula:
            yield f"/* For {', '.join(row.name for row in rows)}. */"
            pairs = sorted({pair for row in rows for pair in bindings(row) if pair[1][0] == "&"})
            yield from (f"extern const struct {name} {value[1:]};" for name, value in pairs)
            yield from arguments_struct(body, rows)
            yield f"job_function *plan_{body}(struct plan *plan, struct {body}_arguments *a);\n"


def layout(body: str, fields: dict[str, str]) -> Iterator[str]:
    pointers = [
        f"offsetof(struct {body}_arguments, {name}{'' if '*' in c_type else '.values'})"
        for name, c_type in fields.items()
        if "*" in c_type or re.fullmatch(r"struct \w+s", c_type)
    ]
    yield f"static const uint16_t pointers_of_{body}[] = {{{', '.join(pointers)}}};"
    yield f"static const struct arguments_layout layout_of_{body} = {{"
    yield f"    sizeof(struct {body}_arguments), pointers_of_{body}, {len(pointers)}}};\n"


def map_body(operator: Operator) -> Iterator[str]:
    own = {parameter.field for parameter in operator.parameters}
    out = [parameter.field for parameter in operator.parameters if "OUT" in parameter.roles]
    operands = [f"MAP_OPERAND({'a->' * (x in own)}{x})" for x in [out[-1], *operator.arguments]]
    formula = f"formula_{operator.formula}_with_inputs_{len(operator.arguments)}"
    yield f"extern const struct formula {formula};\n"
    yield f"static void describe_{operator.name}(const void *arguments, struct map_call *call)\n{{"
    yield f"    const struct {operator.body}_arguments *a = arguments;"
    yield f"    MAP_CALL(call, &{formula}, {', '.join(operands)});\n}}\n"


def parameter_entry(operator: Operator, parameter: Parameter, dtypes: Dtypes) -> str:
    names = [other.name for other in operator.parameters if other.is_pointer]
    model = names.index(parameter.dtype_of) if parameter.dtype_of else -1
    return (
        f'{{"{parameter.name}", {dtypes.expression(parameter.dtypes) or 0}, '
        f"offsetof(struct {operator.body}_arguments, {parameter.field}), "
        f"PARAMETER_{parameter.kind.upper()}, {' | '.join(parameter.roles) or 0}, {model}}}"
    )


def phases(operator: Operator, fields: dict[str, str], dtypes: Dtypes) -> Iterator[str]:
    name, body = operator.name, operator.body
    own = {parameter.field for parameter in operator.parameters}
    pointers = [parameter for parameter in operator.parameters if parameter.is_pointer]
    values = {p.field: p.name for p in operator.parameters if not p.is_pointer}
    values |= {f: ABSENT[t] for f, t in fields.items() if t in ABSENT and f not in own}
    aliases = {field: value for field, value in bindings(operator) if value in own}
    for field, value in bindings(operator):
        if field not in aliases:
            wrapped = f"scalar_of_{constant_type(value).removesuffix('_t')}({value})"
            values[field] = wrapped if fields[field] == "struct scalar" else value

    yield f"static job_function *plan_row_{name}(struct plan *plan, void *arguments)\n{{"
    yield f"    struct {body}_arguments *a = arguments;"
    yield from (f"    a->{field} = a->{value};" for field, value in aliases.items())
    call = f"plan_map(plan, describe_{name}, a)" if operator.formula else f"plan_{body}(plan, a)"
    yield f"    return {call};\n}}\n"

    # A workspace's size does not depend on the shapes, so its maximum is found in the same way.
    for prototype in operator.prototypes[:-1]:
        yield f"{prototype.text}\n{{"
        yield "    static const struct parameter parameters_[] = {"
        yield from (f"        {parameter_entry(operator, p, dtypes)}," for p in pointers)
        yield "    };\n    static const struct operator_row row_ = {"
        yield f"        parameters_, {len(pointers)}, plan_row_{name}, &layout_of_{body}}};"
        initial = ", ".join(f".{field} = {value}" for field, value in values.items())
        yield f"    const struct {body}_arguments arguments_ = {{{initial or 0}}};"
        handles = (
            f"{p.condition} ? {p.name} : HANDLE_IGNORED" if p.condition else p.name
            for p in pointers
        )
        yield f"    const void *const handles_[] = {{{', '.join(handles)}}};"
        yield "    return operator_plan(&row_, &arguments_, handles_, workspaceSize, executor);"
        yield "}\n"

    yield f"{operator.prototypes[-1].text}\n{{"
    yield f'    return executor_launch("aclnn{name}", workspace, workspaceSize, executor, stream);'
    yield "}\n"


def family_source(family: str, operators: list[Operator], dtypes: Dtypes) -> Iterator[str]:
    yield from (f'#include "nn/base/{name}.h"' for name in ("elementwise", "executor", "operator"))
    yield f'#include "operators/{family}.h"\n'
    for body, rows in by_body(operators).items():
        if rows[0].formula:
            yield from arguments_struct(body, rows)
            yield from map_body(rows[0])
        fields = body_fields(rows)
        yield from layout(body, fields)
        for operator in rows:
            yield from phases(operator, fields, dtypes)


def union_member(parameter: Parameter) -> str:
    if parameter.is_pointer:
        return "pointer"
    return "real" if parameter.kind in ("float", "double") else "integer"


def test_list(operators: list[Operator], dtypes: Dtypes) -> Iterator[str]:
    """See tests/support/operator_list.h."""
    operators = [operator for operator in operators if operator.body]
    yield from sorted({f'#include "{operator.header}"' for operator in operators})
    for operator in operators:
        passed = (f"given[{i}].{union_member(p)}" for i, p in enumerate(operator.parameters))
        yield f"\nDEFINE_PHASES({operator.name}, {', '.join(passed)})"
        yield f"static const struct listed_parameter parameters_of_{operator.name}[] = {{"
        for p in operator.parameters:
            flags = (
                f"{int('OPTIONAL' in p.roles)}, {int(bool(p.condition))}, {int('OUT' in p.roles)}"
            )
            yield f'    {{"{p.name}", "{p.kind}", {dtypes.expression(p.dtypes) or 0}, {flags}}},'
        yield "};"
    yield "\nstatic const struct listed_operator listed_operators[] = {"
    yield from (f"    LISTED_OPERATOR({operator.name})," for operator in operators)
    yield "};"
