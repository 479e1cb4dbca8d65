"""A disk that a test can fill: a small tmpfs where the system permits one, else a limit on file size."""

import contextlib
import functools
import os
import resource
import subprocess
import sys

_INSIDE = "TEST_HAS_OWN_MOUNTS"
_UNSHARE = ("unshare", "--user", "--map-root-user", "--mount")
_MOUNT = ("mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "none")


@functools.cache
def _may_mount(folder):
    with contextlib.suppress(FileNotFoundError):
        return subprocess.run([*_UNSHARE, *_MOUNT, folder], capture_output=True).returncode == 0
    return False


def ran_with_own_mounts(request, scratch):
    """Runs the calling test again in a mount namespace, unless this is that run or there can be none."""
    if _INSIDE in os.environ or not _may_mount(scratch):
        return False
    command = [
        *_UNSHARE,
        sys.executable,
        "-m",
        "pytest",
        "-qs",
        "-p",
        "no:cacheprovider",
        request.node.nodeid,
    ]
    inner = subprocess.run(
        command, cwd=request.config.rootpath, env=os.environ | {_INSIDE: "1"}, capture_output=True, text=True
    )
    print(inner.stdout, inner.stderr)
    assert inner.returncode == 0
    return True


def under(folder):
    folder.mkdir()
    return _Tmpfs(folder) if _INSIDE in os.environ else _SizeLimit()


class _Tmpfs:
    database_says = files_say = "the disk is full"

    def __init__(self, folder):
        subprocess.run([*_MOUNT, folder], check=True)
        self._filler = folder / "filler"

    @contextlib.contextmanager
    def full(self, pid=None, but_for=0):
        with self._filler.open("wb", buffering=0) as filler:
            with contextlib.suppress(OSError):
                while True:
                    filler.write(bytes(1024 * 1024))
            filler.truncate(filler.tell() - but_for)
        try:
            yield
        finally:
            self._filler.unlink()


class _SizeLimit:
    database_says, files_say = "check the disk", "File too large"

    @contextlib.contextmanager
    def full(self, pid=None, but_for=0):
        """For this process, those that it starts, and `pid`."""
        before, pids = resource.getrlimit(resource.RLIMIT_FSIZE), {os.getpid(), pid} - {None}
        for each in pids:
            resource.prlimit(each, resource.RLIMIT_FSIZE, (but_for, before[1]))
        try:
            yield
        finally:
            for each in pids:
                with contextlib.suppress(ProcessLookupError):
                    resource.prlimit(each, resource.RLIMIT_FSIZE, before)
