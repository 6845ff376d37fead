"""Fit the rates in history/tariffs.py to half of the recorded usage, and print them.

Run `python -m scripts.fit_tokens` with BLOCKWIRE_CORPUS set. The tests judge the other half.
"""

from math import inf, log

from msgspec.structs import astuple, replace

import blockwire as bw
from blockwire.history.meter import Meter
from blockwire.history.tariffs import RATES, Rates, tariff_of
from blockwire.history.tokens import items
from tests.support.usage import MAKERS, samples

START = Rates(0.2, 0.7, request=2, message=4, call=10, schema=1, tools=100, sealed=0.15)
MOVES = [(name, None) for name in Rates.__struct_fields__]
MOVES += [("letter", "symbol"), ("symbol", "schema"), ("schema", "tools"), ("request", "message")]
BOUNDS = {"letter": (0.16, 0.35), "symbol": (0.6, 1.2), "schema": (0.3, 1.6)}
"""What is plausible of a tokenizer. Beyond these, one rate only stands in for another."""
PULL = 0.2
"""How hard a rate is drawn to its start, which settles those that few records bear on."""


def ratios(rates, cases):
    """Yield each estimate over its recorded count, and how much it weighs.

    Most recorded requests are a few words, and the estimate matters for long ones. So the text of
    long replies is counted too, and a long case weighs more.
    """
    for sample, tariff in cases:
        meter = Meter(replace(tariff, rates=rates), bw.Issuer(sample.format))
        estimate = sum(item[2] for item in items(sample.request, meter))
        yield estimate / sample.tokens, log(sample.tokens, 100)
        if sample.is_prose:
            yield meter.text(sample.reply.text) / sample.reply.usage.output_tokens, 5


def loss(rates, cases):
    if not all(low <= getattr(rates, name) <= high for name, (low, high) in BOUNDS.items()):
        return inf
    drift = sum(abs(log(a / b)) for a, b in zip(astuple(rates), astuple(START), strict=True))
    return PULL * drift + sum(weight * abs(log(ratio)) for ratio, weight in ratios(rates, cases))


def fit(cases):
    """Descend by one rate, or one trade between two, at a time, in ever smaller steps."""
    best, least = START, loss(START, cases)
    for step in (2, 1.4, 1.15, 1.05, 1.02):
        for _ in range(6):
            for up, down in MOVES:
                for factor in (step, 1 / step):
                    trial = replace(best, **{up: getattr(best, up) * factor})
                    if down:
                        trial = replace(trial, **{down: getattr(best, down) / factor})
                    if (error := loss(trial, cases)) < least - 0.01:
                        best, least = trial, error
    return best


if __name__ == "__main__":
    seen = [each for maker in MAKERS for each in samples(maker) if not each.is_held_out]
    priced = [(each, tariff_of(each.request.model, each.format)) for each in seen]
    for family, current in RATES.items():
        cases = [case for case in priced if case[1].rates is current]
        figures = ", ".join(f"{float(f'{rate:.2g}'):g}" for rate in astuple(fit(cases)))
        print(f'    "{family}": Rates({figures}),  # from {len(cases)} requests')
