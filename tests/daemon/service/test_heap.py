import platform
import subprocess
import sys

import pytest

# In a process of its own, since the setting cannot be taken back.
WHERE_A_BLOCK_LANDS = """
import ctypes, sys
from memoryd import heap

if sys.argv[1] == "configured":
    heap.configure()
libc = ctypes.CDLL(None)
libc.malloc.restype = libc.sbrk.restype = ctypes.c_void_p
start = libc.sbrk(0) - 2**28
libc.free(ctypes.c_void_p(libc.malloc(16 * 2**20)))
block = libc.malloc(8 * 2**20)
print("heap" if start < block < libc.sbrk(0) else "apart")
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's allocator")
@pytest.mark.parametrize(("allocator", "place"), [("configured", "apart"), ("untouched", "heap")])
def test_a_large_block_stays_out_of_the_heap_after_a_larger_one_was_freed(allocator, place):
    assert (
        subprocess.check_output([sys.executable, "-c", WHERE_A_BLOCK_LANDS, allocator], text=True).strip()
        == place
    )
