"""An immutable sequence whose tail can be replaced without copying the preceding elements."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar, overload

T = TypeVar("T")

_CHUNK_SIZE = 256  # items


@dataclass(frozen=True)
class ChunkedSequence(Sequence[T]):
    chunks: tuple[tuple[T, ...], ...] = ()  # all but the last are full, and none is empty

    def __len__(self) -> int:
        if not self.chunks:
            return 0
        return _CHUNK_SIZE * (len(self.chunks) - 1) + len(self.chunks[-1])

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(self.chunks)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        positions = range(len(self))  # `range` resolves negative indexes and slices
        if isinstance(index, slice):
            return [self.chunks[position // _CHUNK_SIZE][position % _CHUNK_SIZE] for position in positions[index]]
        chunk, offset = divmod(positions[index], _CHUNK_SIZE)
        return self.chunks[chunk][offset]

    def replace_tail(self, keep: int, end: Sequence[T]) -> ChunkedSequence[T]:
        """Return the first `keep` items followed by the items of `end`."""
        shared_chunk_count = keep // _CHUNK_SIZE
        tail = (*self[shared_chunk_count * _CHUNK_SIZE : keep], *end)
        new_chunks = [tail[start : start + _CHUNK_SIZE] for start in range(0, len(tail), _CHUNK_SIZE)]
        return ChunkedSequence((*self.chunks[:shared_chunk_count], *new_chunks))
