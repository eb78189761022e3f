"""The sizes of the shuffle's parts, all derived from one memory budget."""

from dataclasses import dataclass

_MIB = 2**20
_MAX_BLOCKS = 4000
_USUAL_LANES = 64


@dataclass(frozen=True)
class Budget:
    memory: int  # for each core
    cores: int
    nodes: int = 1
    total: int | None = None  # the input's size, where that is known before it is read
    has_all_cores: bool = True  # if not, a queued task would start on a core that is not ours

    @property
    def block(self) -> int:
        """Input bytes for one task: enough to amortize it, few enough to keep every core busy."""
        usual = self.memory // 16
        if self.total is None:
            return usual
        for_balance = max(self.total // (self.cores * 4), 4 * _MIB)
        return max(min(usual, for_balance), min(self.total // _MAX_BLOCKS, self.memory // 4))

    @property
    def flush(self) -> int:
        """Record bytes at which a task sorts and sends what it has, however much input remains."""
        return max(self.memory // 8, self.block * 3 // 2)

    @property
    def lanes(self) -> int:
        """How many pieces a block is cut into. Bounded, so that objects do not grow as blocks x ranges."""
        wanted = _USUAL_LANES // 4 if self.total is None else -(-self.total // (self.memory // 8))
        return self.nodes * max(1, -(-min(wanted, _USUAL_LANES) // self.nodes))

    @property
    def merge(self) -> int:
        """Bytes of overlapping pieces at which a lane merges them."""
        return self.memory // 3

    @property
    def chunk(self) -> int:
        """The size of a merge's outputs. A writer holds one from each merge of a lane, within the budget."""
        merges = max(1, (self.total or 0) // (self.lanes * self.merge))
        return max(self.memory // 256, min(self.memory // 32, self.memory // (2 * merges)))

    @property
    def window(self) -> int:
        """Record bytes that a writer merges at once."""
        return self.memory // 32

    def samples(self, size: int) -> int:
        """How many keys to sample from this many bytes of records."""
        return 256 if self.total is None else max(32, min(2048, 32_768 * size // max(1, self.total)))
