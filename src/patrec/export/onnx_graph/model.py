"""The whole ONNX model: rows in blocks, named outputs, and what a caller needs to know."""

import json
from collections.abc import Iterable, Mapping

import numpy as np
from onnx import ModelProto, TensorProto, helper

import patrec
from patrec.errors import InputError
from patrec.export.onnx_graph.nodes import DOUBLE, FLOAT, WHOLE, Graph
from patrec.export.onnx_graph.steps import Steps, widest
from patrec.program import Program

INPUT = "X"
_OPSET, _IR_VERSION = 17, 8
_CELLS_IN_A_BLOCK, _MOST_IN_A_BLOCK = 2**18, 1024
_MOST_BYTES = 2**31 - 2**26  # of tensors: a protobuf message holds 2 GB
_SINGLES = "best", "status", "confidence", "risk", "typicality"


def model_of(
    program: Program, layouts: Mapping[int, list[int]], double: bool, method: str
) -> ModelProto:
    """`layouts` has, for each width of the input, the places of the program's columns."""
    node, kind, classes = Graph(), DOUBLE if double else FLOAT, [*map(str, program.classes)]
    results = _in_blocks(node, program, _places(node, layouts) if len(layouts) > 1 else None)
    if sum(each.ByteSize() for each in node.tensors) > _MOST_BYTES:
        raise InputError(
            "The model is larger than the 2 GB of an ONNX file. Train with --max-size."
        )
    sizes = node.whole([1] * len(_SINGLES) + [len(classes)])
    *singles, posteriors = node.several(len(_SINGLES) + 1, "Split", results, sizes, axis=1)
    best, status, *numbers = (node.shaped(each, -1) for each in singles)
    best, status = node("Cast", best, to=WHOLE), node("Cast", status, to=WHOLE)
    decision = node("Where", node("Equal", status, node.whole(0)), best, node.whole(len(classes)))
    names, statuses = _texts(node, [*classes, ""]), _texts(node, program.statuses)
    texts = {"decision": (names, decision), "status": (statuses, status), "best": (names, best)}
    outputs = []
    for name, inputs in texts.items():
        node.nodes.append(helper.make_node("Gather", inputs, [name]))
        outputs.append(helper.make_tensor_value_info(name, TensorProto.STRING, ["rows"]))
    for name, value in zip([*_SINGLES[2:], "posteriors"], [*numbers, posteriors], strict=True):
        node.nodes.append(helper.make_node("Cast", [value], [name], to=kind))
        shape: list[str | int] = ["rows", len(classes)] if value == posteriors else ["rows"]
        outputs.append(helper.make_tensor_value_info(name, kind, shape))
    width = "columns" if len(layouts) > 1 else len(program.columns)
    X = helper.make_tensor_value_info(INPUT, kind, ["rows", width])
    model = helper.make_model(
        helper.make_graph(node.nodes, "recogniser", [X], outputs, node.tensors),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="patrec",
        producer_version=patrec.__version__,
    )
    facts = {
        "columns": [str(each.name) for each in program.columns],
        "categories": {
            str(x.name): x.categories for x in program.columns if x.categories is not None
        },
        "classes": classes,
        "method": method,
    }
    helper.set_model_props(model, {name: json.dumps(value) for name, value in facts.items()})
    return model


def _places(node: Graph, layouts: Mapping[int, list[int]]) -> str:
    """Any other width fails, and the runtime then prints the name of the node."""
    beyond, width = max(layouts) + 1, node("Squeeze", node("Shape", INPUT, start=1))
    numbers = np.full(beyond + 1, len(layouts))
    numbers[[*layouts]] = range(len(layouts))
    number = node("Gather", node.whole(numbers), node("Min", width, node.whole(beyond)))
    places = node("Gather", node.whole([*layouts.values()]), number)
    node.nodes[-1].name = f"{INPUT} must have {' or '.join(map(str, sorted(layouts)))} columns"
    return places


def _in_blocks(node: Graph, program: Program, places: str | None) -> str:
    """The outputs side by side. Blocks keep the memory small, however many rows come."""
    most = int(np.clip(_CELLS_IN_A_BLOCK // widest(program), 1, _MOST_IN_A_BLOCK))
    given, one = node("Shape", INPUT, end=1), node.whole([1])

    def divided_up(count: str, by: str) -> str:
        return node("Div", node("Add", count, node("Sub", by, one)), by)

    count = node("Max", given, one)  # no operator then meets an empty matrix
    n_blocks = divided_up(count, node.whole([most]))
    size = divided_up(count, n_blocks)

    def block(node: Graph, turn: str) -> str:
        start = node("Mul", turn, size)
        rows = node("Slice", INPUT, start, node("Add", start, size))
        rows = node("Gather", rows, places, axis=1) if places else rows
        lacking = node("Sub", size, node("Shape", rows, end=1))  # all blocks must be alike
        shape = node("Concat", lacking, node.whole([len(program.columns)]), axis=0)
        zeros = node("Expand", node.constant(0.0), shape)
        steps = Steps(program, node, node("Concat", node("Cast", rows, to=DOUBLE), zeros, axis=0))
        steps.work(program.steps)
        results = [steps.in_full(program.outputs[name]) for name in (*_SINGLES, "posteriors")]
        return node("Concat", *results, axis=1)

    blocks = node.loop(node("Squeeze", n_blocks), block)
    rows = node.shaped(blocks, -1, len(_SINGLES) + len(program.classes))
    return node("Slice", rows, node.whole([0]), given)


def _texts(node: Graph, texts: Iterable[str]) -> str:
    encoded = [each.encode(errors="backslashreplace") for each in texts]
    tensor = TensorProto(name=node.name(), data_type=TensorProto.STRING, dims=[len(encoded)])
    tensor.string_data.extend(encoded)
    node.tensors.append(tensor)
    return tensor.name
