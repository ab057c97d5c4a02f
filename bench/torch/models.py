"""Times whole models, with seeded weights, on `npu` and on `cpu` in one process.

usage: models.py [--checker] [WORD...]
It runs the rows whose names hold every WORD. With --checker it compares `npu` under `belay check`
with `npu` under `belay run`, in a process each.
"""

import argparse
import copy
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import torch
import transformers as hf
from timing import Work, milliseconds, to_device

Batch = dict[str, torch.Tensor]
SMOL = {"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 30, "vocab_size": 49152}


@cache
def build(name: str) -> Any:
    resnet18 = {"layer_type": "basic", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512]}
    small = {"n_layer": 4, "n_embd": 256, "n_head": 4, "vocab_size": 8192}
    makers: dict[str, Callable[[], Any]] = {
        "GPT-2": lambda: hf.GPT2LMHeadModel(hf.GPT2Config()),
        "Llama 135M": lambda: hf.LlamaForCausalLM(
            hf.LlamaConfig(**SMOL, num_attention_heads=9, num_key_value_heads=3)
        ),
        "BERT": lambda: hf.BertModel(hf.BertConfig()),
        "T5-small": lambda: hf.T5Model(hf.T5Config()),
        "Whisper-tiny": lambda: hf.WhisperModel(hf.WhisperConfig()),
        "ResNet-50": lambda: hf.ResNetForImageClassification(hf.ResNetConfig()),
        "small GPT-2": lambda: hf.GPT2LMHeadModel(
            hf.GPT2Config(**small, eos_token_id=0, bos_token_id=0)
        ),
        "ResNet-18": lambda: hf.ResNetForImageClassification(hf.ResNetConfig(**resnet18)),
    }
    return makers[name]()


def infer(model: Any, batch: Batch) -> Work:
    model.eval().requires_grad_(False)
    return lambda: model(**batch)


def generate(model: Any, batch: Batch) -> Work:
    model.eval()
    return lambda: model.generate(**batch, min_new_tokens=16, max_new_tokens=16, pad_token_id=0)


def train(model: Any, batch: Batch) -> Work:
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=1e-4, eps=1e-4)

    def step() -> None:
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()

    return step


def rows() -> list[tuple[str, str, Callable[[Any, Batch], Work], Batch]]:
    text, sound = torch.randint(1, 8000, (4, 64)), torch.randn(1, 80, 3000)
    images, classes = torch.randn(4, 3, 224, 224), torch.tensor([0, 1, 1, 0])
    return [
        ("GPT-2", "16 tokens", generate, {"input_ids": text[:1, :8]}),
        ("Llama 135M", "16 tokens", generate, {"input_ids": text[:1, :8]}),
        ("GPT-2", "4 x 64 tokens", infer, {"input_ids": text}),
        ("BERT", "4 x 64 tokens", infer, {"input_ids": text}),
        ("T5-small", "4 x 64 tokens", infer, {"input_ids": text, "decoder_input_ids": text}),
        ("Whisper-tiny", "30 s", infer, {"input_features": sound, "decoder_input_ids": text[:1]}),
        ("ResNet-50", "4 images", infer, {"pixel_values": images}),
        ("small GPT-2", "a training step", train, {"input_ids": text, "labels": text}),
        (
            "ResNet-18",
            "a training step",
            train,
            {"pixel_values": images[..., :64, :64], "labels": classes},
        ),
    ]


def times(words: list[str], device: str) -> Iterator[tuple[str, float]]:
    torch.manual_seed(0)
    for dtype in (torch.float32, torch.bfloat16, torch.float16):
        for name, what, prepare, batch in rows():
            label = f"{name}, {what} | {str(dtype).removeprefix('torch.')}"
            if all(word in label for word in words):
                model = copy.deepcopy(build(name)).to(device, dtype)
                placed = {key: to_device(value, device, dtype) for key, value in batch.items()}
                yield label, milliseconds(prepare(model, placed), device, 1000)


def times_under(mode: str, words: list[str]) -> Iterator[tuple[str, float]]:
    belay = os.path.join(os.environ["BELAY_PREFIX"], "bin", "belay")
    command = [belay, mode, sys.executable, "-B", __file__, "--only", "npu", *words]
    for line in subprocess.check_output(command, text=True).splitlines():
        label, time = line.split("\t")
        yield label, float(time)


def compare(measure: Callable[[str], Iterator[tuple[str, float]]], first: str, second: str) -> None:
    print(f"| Model | Type | {first}, ms | {second}, ms | {second} / {first} |\n{'|---' * 5}|")
    baseline = dict(measure(first))
    for label, time in measure(second):
        base = baseline[label]
        print(f"| {label} | {base:.0f} | {time:.0f} | {time / base:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--checker", action="store_true")
    parser.add_argument("--only", choices=["cpu", "npu"], help="print one device's times")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    hf.logging.set_verbosity_error()
    if options.only:
        for label, time in times(options.words, options.only):
            print(label, time, sep="\t", flush=True)
    elif options.checker:
        compare(lambda mode: times_under(mode, options.words), "run", "check")
    else:
        compare(lambda device: times(options.words, device), "cpu", "npu")


main()
