import random

import pytest

from rules.projections.chunked_sequence import ChunkedSequence


def test_replace_tail_matches_equivalent_list_operations():
    rng = random.Random(1)
    chunked, expected = ChunkedSequence(), []
    for keep_count, added_count in (0, 0), (0, 256), (256, 1), (257, 600), (512, 0), (511, 2), (300, 700), (0, 3):
        tail = [rng.random() for _ in range(added_count)]
        chunked, expected = chunked.replace_tail(keep_count, tail), expected[:keep_count] + tail

        assert list(chunked) == [chunked[index] for index in range(len(chunked))] == expected
        assert chunked[-3:] == expected[-3:]
        assert chunked[250:260] == expected[250:260]
        assert chunked[2000:] == []
        assert chunked == ChunkedSequence().replace_tail(0, expected)
        with pytest.raises(IndexError):
            chunked[len(expected)]
