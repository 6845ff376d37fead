"""Estimates against what providers counted, on the records that the rates were not fitted to."""

from statistics import median, quantiles

import pytest

import blockwire as bw
from tests.support.usage import MAKERS, samples


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize(("images_only", "most"), [(False, 0.2), (True, 0.1)], ids=["all", "image"])
def test_the_median_error_is_small(maker, images_only, most):
    errors = [
        abs(bw.count_tokens(each.request, each.format) / each.tokens - 1)
        for each in samples(maker)
        if each.is_held_out and (each.has_image or not images_only)
    ]
    worst = quantiles(errors, n=10, method="inclusive")[-1]
    print(f"{maker}: {len(errors)} requests, median {median(errors):.1%}, 90th centile {worst:.1%}")
    assert median(errors) <= most


def test_long_prose_is_counted_as_well_as_short_requests():
    errors = [
        abs(_text_tokens(each) / each.reply.usage.output_tokens - 1)
        for maker in MAKERS
        for each in samples(maker)
        if each.is_held_out and each.is_prose
    ]
    print(f"{len(errors)} long replies, median {median(errors):.1%}")
    assert median(errors) <= 0.15


def _text_tokens(sample):
    request = bw.Request([sample.reply.message], sample.request.model)
    items = bw.itemize_tokens(request, sample.format)
    return sum(item.tokens for item in items if item.kind == "text")
