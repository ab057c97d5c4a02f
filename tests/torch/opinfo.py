"""Runs PyTorch's own OpInfo samples on `npu`, and holds values and gradients to the CPU's.

Run it with `belay run`. Each operator gets a process of its own. A sample that differs or raises
fails, unless exceptions.tsv says why torch_npu or the hardware does the same.
"""

import argparse
import collections
import fnmatch
import os
import pickle
import random
import re
import signal
import sys
import warnings
from pathlib import Path

os.environ.setdefault("TASK_QUEUE_ENABLE", "0")  # so that an error belongs to its own sample
os.environ["TORCH_NPU_FALLBACK_CPU_DISABLE"] = "1"
os.environ["TORCH_CPP_LOG_LEVEL"] = "ERROR"
warnings.simplefilter("ignore")

import torch  # noqa: E402
from torch.testing._internal.common_methods_invocations import op_db  # noqa: E402
from torch.testing._internal.common_utils import noncontiguous_like  # noqa: E402
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402
from torch.utils._pytree import tree_leaves, tree_map  # noqa: E402

DTYPES = ("float32", "float16", "bfloat16", "int64", "bool")
HALVES = (torch.float16, torch.bfloat16)
# Of a result's own size, and of the largest in its tensor: a sum's error follows its terms.
TOLERANCES = {torch.float16: (4e-3, 2e-3), torch.bfloat16: (3.2e-2, 1.6e-2)}
FULL_PRECISION = (1e-4, 1e-5)
SECONDS_EACH = 300
NOT_ON_NPU = re.compile(
    r"fallback.*disabled|not currently supported on the NPU|Could not run 'aten"
)


def read_exceptions():
    lines = (Path(__file__).parent / "exceptions.tsv").read_text().splitlines()[1:]
    return [line.split("\t")[:3] for line in lines]


def is_excepted(name, dtype, message):
    return any(
        any(fnmatch.fnmatchcase(name, pattern) for pattern in names.split())
        and (dtypes == "*" or dtype in dtypes.split())
        and re.search(symptom, message)
        for names, dtypes, symptom in EXCEPTIONS
    )


def floats_of(tree):
    return [x for x in tree_leaves(tree) if torch.is_tensor(x) and x.is_floating_point()]


def call(op, sample, device, *, widened=False, strided=False, gradients=False):
    """The results, then the gradients of a fixed weighting of them, on the CPU."""

    def place(value):
        if isinstance(value, torch.dtype) and widened and value in HALVES:
            return torch.float32
        if not torch.is_tensor(value):
            return device if str(value) == "cpu" else value
        wanted = gradients and value.requires_grad
        value = value.detach()
        value = value.to(
            device, torch.float32 if widened and value.dtype in HALVES else None, copy=True
        )
        return (noncontiguous_like(value) if strided else value).requires_grad_(wanted)

    first, rest, named = tree_map(place, (sample.input, sample.args, sample.kwargs))
    results = op(first, *rest, **named)
    leaves = [x for x in floats_of((first, rest, named)) if x.requires_grad]
    outputs = [y for y in floats_of(sample.output_process_fn_grad(results)) if y.requires_grad]
    grads = ()
    if leaves and outputs:
        weights = [(torch.arange(y.numel()) % 7 / 4 - 0.5).view(y.shape).to(y) for y in outputs]
        grads = torch.autograd.grad(outputs, leaves, weights, allow_unused=True)
    values = (tree_leaves(results), grads)
    return tree_map(lambda x: x.detach().cpu().to_dense() if torch.is_tensor(x) else x, values)


def compare(what, got, expected, dtype):
    assert len(got) == len(expected), f"{what}: {len(got)} in place of {len(expected)}"
    for index, (ours, theirs) in enumerate(zip(got, expected, strict=True)):
        assert ours is not None or theirs is None, f"{what} {index} is missing"
        rtol = atol = 0
        if isinstance(theirs, float):
            ours, theirs = torch.tensor(ours), torch.tensor(theirs)
        if torch.is_tensor(theirs) and (theirs.is_floating_point() or theirs.is_complex()):
            coarsest = ours.dtype if ours.dtype in HALVES else dtype
            rtol, share = TOLERANCES.get(coarsest, FULL_PRECISION)
            theirs = (
                theirs.to(ours.dtype) if dtype in HALVES and ours.is_floating_point() else theirs
            )
            sizes = theirs.abs().double().nan_to_num(0, 0, 0)
            atol = share * max(1, float(sizes.max()) if sizes.numel() else 0)
        elif not torch.is_tensor(theirs):
            assert ours == theirs, f"{what} {index}: {ours} in place of {theirs}"
            continue
        torch.testing.assert_close(
            ours,
            theirs,
            rtol=rtol,
            atol=atol,
            equal_nan=True,
            msg=lambda text, index=index: f"{what} {index}: {text}",
        )


class Draws(TorchDispatchMode):
    """Notices random numbers, even where the sample restores the generator afterwards."""

    seen = False

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        before = torch.get_rng_state()
        result = function(*args, **(kwargs or {}))
        self.seen |= not torch.equal(before, torch.get_rng_state())
        return result


def is_random(op, sample):
    with Draws() as draws:
        call(op, sample, "cpu", widened=True)
    return draws.seen


def judge(op, sample, dtype, strided, gradients):
    """What is wrong, or the empty string; None if the CPU refuses the sample, or it is random."""
    try:
        expected = call(op, sample, "cpu", widened=True, strided=strided, gradients=gradients)
    except Exception:
        return None
    try:
        got = call(op, sample, "npu", strided=strided, gradients=gradients)
    except Exception as error:
        text = " ".join(str(error).split())
        return None if NOT_ON_NPU.search(text) else f"raises {text}"
    try:
        for what, ours, theirs in zip(("result", "gradient"), got, expected, strict=True):
            compare(what, ours, theirs, dtype)
    except (AssertionError, TypeError) as error:
        # The CPU's own 16-bit answer counts too: rounding can decide a comparison or a step.
        try:
            narrow = call(op, sample, "cpu", strided=strided, gradients=gradients)
            for ours, theirs in zip(got, narrow, strict=True):
                compare("", ours, theirs, dtype)
        except Exception:
            text = " ".join(str(error).split())
            return None if "are not close" in text and is_random(op, sample) else text
    return ""


def describe(sample):
    given = (sample.input, *sample.args, sample.kwargs)
    return str(tree_map(lambda x: x.shape if torch.is_tensor(x) else x, given))


def sweep(op, given):
    """Counts the verdicts on one operator, and describes its first failures."""
    counts, failures = collections.Counter(), []
    for name in given.dtypes:
        dtype = getattr(torch, name)
        if not op.supports_dtype(dtype, "cpu"):
            continue
        gradients = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
        samples = list(enumerate(op.sample_inputs("cpu", dtype, requires_grad=gradients)))
        chooser = random.Random(f"{given.seed} {op.full_name} {name}")
        shown = 0
        for index, sample in sorted(chooser.sample(samples, min(given.samples, len(samples)))):
            forms = [("", op, gradients), (" strided", op, gradients)]
            if op.inplace_variant and not sample.broadcasts_input:
                forms.append((" strided, in place", op.inplace_variant, False))
            for form, function, differentiates in forms:
                fault = judge(function, sample, dtype, bool(form), differentiates)
                if not fault:
                    counts["skipped" if fault is None else "passed"] += 1
                elif is_excepted(op.full_name, name, fault):
                    counts["excepted"] += 1
                else:
                    counts["failed"] += 1
                    if (shown := shown + 1) <= given.show:
                        fault = re.sub(
                            r"^raises .*\[PID: \d+\] \S+|, and nearly all others of.*", "", fault
                        )
                        failures.append(
                            f"{op.full_name} {name} #{index}{form}: {fault[:330]}\n"
                            f"    {describe(sample)[:330]}"
                        )
                if fault != "":
                    break
    return counts, failures


def sweep_in_child(op, given):
    reader, writer = os.pipe()
    if not (child := os.fork()):
        signal.alarm(SECONDS_EACH)
        try:
            os.write(writer, pickle.dumps(sweep(op, given)))
        except Exception as error:
            print(op.full_name, repr(error), flush=True)
        os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        answer = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if answer:
        return pickle.loads(answer)
    fault = f"dies with status {status}"
    if is_excepted(op.full_name, "*", fault):
        return collections.Counter(excepted=1), []
    return collections.Counter(failed=1), [f"{op.full_name}: {fault}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="shell patterns of OpInfo names")
    parser.add_argument("--dtypes", type=lambda text: text.split(","), default=DTYPES)
    parser.add_argument("--samples", type=int, default=10**6, help="most for each type")
    parser.add_argument("--seed", default="1", help="chooses those samples")
    parser.add_argument("--show", type=int, default=1, help="failures shown for each type")
    given = parser.parse_args()
    torch.set_num_threads(1)
    totals = collections.Counter()
    for op in op_db:
        if any(fnmatch.fnmatchcase(op.full_name, name) for name in given.names):
            counts, failures = sweep_in_child(op, given)
            totals += counts
            print(*failures, sep="\n", end="\n" * bool(failures), flush=True)
    print(f"{totals['excepted']} listed as exceptions\n{totals['skipped']} skipped")
    print(f"{totals['passed']} passed, {totals['failed']} failed")
    sys.exit(bool(totals["failed"] or not totals["passed"]))


EXCEPTIONS = read_exceptions()
main()
