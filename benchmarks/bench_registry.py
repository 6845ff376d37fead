"""Looking a model up, for the first time in a process and after that."""

import subprocess
import sys

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds, duration

FIRST = """
import time, blockwire as bw
start = time.process_time()
{}
print(time.process_time() - start)
"""
MODELS = {
    "a listed id": "anthropic/claude-sonnet-5-6",
    "a Bedrock ARN": "bedrock/arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-pro-v1:0",
    "an alias in the largest file": "fireworks/kimi-k2p7-code-20270101",
}


def first_call(code, runs=9):
    """The median over fresh interpreters, with the imports that the call sets off."""
    command = [sys.executable, "-c", FIRST.format(code)]
    return sorted(float(subprocess.check_output(command)) for _ in range(runs))[runs // 2]


def rows():
    for what, model in MODELS.items():
        first = first_call(f"bw.capabilities({model!r}).supports(bw.Capability.reasoning)")
        yield Row.within(f"First `capabilities` call, {what}", first, 5e-3)
    model, vision = MODELS["a listed id"], bw.Capability.vision
    later, asked = cpu_seconds(
        lambda: bw.capabilities(model), lambda: bw.capabilities(model).supports(vision)
    )
    yield Row.within("Later `capabilities` calls", later, 2e-6)
    yield Row.within("Later `capabilities` calls, with `supports`", asked, 2e-6)
    limits = first_call(f"bw.capabilities({model!r}).accepts")
    yield Row("First `capabilities(...).accepts`, which loads the format", duration(limits))
