"""How the workflow's processes manage memory, which affects only their speed."""

import atexit
import gc

# Otherwise glibc hands each temporary array back to the system, and asks for memory a small page at a time.
# That takes up to half of a job's time.
_MALLOC = {"mmap_max": 0, "trim_threshold": 2**30, "top_pad": 2**23, "hugetlb": 1}
KEEP_FREED_MEMORY = "GLIBC_TUNABLES=" + ":".join(f"glibc.malloc.{k}={v}" for k, v in _MALLOC.items())


def collect_garbage_less_often() -> None:
    """By default Python searches the imported libraries for garbage many times, and once more on leaving."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
