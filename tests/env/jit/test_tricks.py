"""Each thing that uno_env/_jit does beyond plain Numba. test_cache.py has those that need a new process."""

import itertools

import numpy as np
import pytest

from uno_env._jit import decorators, intrinsics, products

WORDS = [0, 1, 6, 63, -1, -(2**63), 2**63 - 1, 0x123456789ABCDEF]


def compiled(source):
    """Functions that have no file, and so are never cached."""
    names = vars(decorators) | vars(intrinsics) | vars(products)
    exec(source, names)
    return names


def code_of(function):
    return function.inspect_llvm(function.signatures[0])


def test_a_function_is_compiled_once_for_its_annotations_and_only_entries_get_a_python_wrapper():
    names = compiled(
        "@jit\ndef twice(x: int) -> int: return 2 * x\n"
        "@entry\ndef probe(small: Bytes) -> int: return twice(small[0]) + twice(3) + twice(len(small))"
    )
    assert names["probe"](np.array([200], np.uint8)) == 408
    assert len(names["twice"].signatures) == 1
    assert "cpython" in code_of(names["probe"]) and "cpython" not in code_of(names["twice"])


def test_compiled_code_counts_no_references():
    probe = compiled("@entry\ndef probe(values: Integers) -> int: return len(values[1:])")["probe"]
    assert probe(np.arange(3)) == 2 and "NRT_" not in code_of(probe)


@pytest.mark.parametrize(("decorator", "merged"), [("jit", False), ("inline", True)])
def test_inline_forces_a_merge(decorator, merged):
    names = compiled(
        f"@{decorator}\ndef inner(x: int) -> int: return x\n@entry\ndef probe(x: int) -> int: return inner(x)"
    )
    assert names["probe"](5) == 5 and ("alwaysinline" in code_of(names["inner"])) == merged


def test_a_function_is_not_merged_for_having_a_caller_that_is_and_has_no_machine_code():
    names = compiled(
        "@jit\ndef inner(x: int) -> int: return x\n@inline\ndef outer(x: int) -> int: return inner(x)\n"
        "@entry\ndef probe(x: int) -> int: return outer(x)"
    )
    assert names["probe"](5) == 5 and "alwaysinline" not in code_of(names["inner"])
    libraries = [next(iter(names[name].overloads.values())).library for name in ("inner", "probe")]
    assert [getattr(library, "_compiled", False) for library in libraries] == [False, True]


@pytest.mark.parametrize("rectified", [False, True])
def test_products_are_summed_as_in_python_to_the_last_bit(rectified):
    probe = compiled(
        "@entry\ndef probe(out: Floats, start: Floats, rows: Floats, inputs: Floats, rectified: bool) -> None:\n"
        "    add_products(out, start, rows, inputs, rectified)"
    )["probe"]
    random = np.random.default_rng(0)
    for width, size in itertools.product((1, 4, 12, 48, 117), (1, 3, 33, products.MOST_INPUTS)):
        start, rows, inputs = (random.standard_normal(length, np.float32) for length in (width, width * size, 64))
        inputs[random.random(64) < 0.3], inputs[size:] = 0, np.inf
        ours, plain = np.ones((2, width + 1), np.float32)
        probe(ours[:width], start, rows, inputs[:size], rectified)
        probe.py_func(plain[:width], start, rows, inputs[:size], rectified)
        counted = inputs[:size].clip(0) if rectified else inputs[:size]
        assert ours.tolist() == plain.tolist()
        assert np.allclose(ours[:width], start + counted @ rows.reshape(size, width), atol=1e-4)


def test_an_index_is_not_tested_for_a_minus_sign():
    probe = compiled("@entry\ndef probe(values: Integers, index: int) -> int: return values[index]")["probe"]
    assert probe(np.arange(5)[2:], -1) == 1  # The entry before the view, where Python would give the last.


@pytest.mark.parametrize(
    "name", ["bit", "count", "lowest", "without_lowest", "shift_right", "wrapping_add", "wrapping_multiply"]
)
def test_an_instruction_means_what_its_python_body_says(name):
    plain = getattr(intrinsics, name)
    arity = plain.__code__.co_argcount
    probe = compiled(f"@entry\ndef probe(a: int, b: int) -> int: return {name}({'a, b'[: 3 * arity - 2]})")["probe"]
    first = {"bit": WORDS[:4], "lowest": WORDS[1:]}.get(name, WORDS)
    for pair in itertools.product(first, WORDS[:4] if name == "shift_right" else WORDS):
        assert probe(*pair) == plain(*pair[:arity])


def test_bytes_are_copied_and_added_as_in_python():
    probe = compiled(
        "@entry\ndef probe(out: Bytes, a: Bytes, b: Bytes) -> None:\n"
        "    copy_bytes(out, 1, a, 5)\n    add_bytes(out, 7, a, b, 8)"
    )["probe"]
    first, second = np.random.default_rng(0).integers(100, 256, (2, 9), np.uint8)
    ours, plain = np.zeros((2, 16), np.uint8)
    probe(ours, first, second)
    probe.py_func(plain, first, second)
    assert ours.tolist() == plain.tolist() and np.count_nonzero(ours) >= 12


def test_a_prefetch_is_emitted_and_is_safe_beyond_the_array():
    probe = compiled("@entry\ndef probe(a: Bytes, index: int) -> None: prefetch(a, index, True)")["probe"]
    probe(np.zeros(1, np.uint8), 2**40)
    assert "llvm.prefetch" in code_of(probe)
