"""The service under a real systemd, and power cuts: `python host.py FOLDER`, after `build.sh FOLDER`.

Killing the emulator loses all that the guest had not sent to its disk. The disk itself loses nothing.
"""

import json
import random
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager

CUTS = 10
LONGEST_BOOT_SECONDS = 900


@contextmanager
def booted(folder):
    command = [
        *("qemu-system-x86_64", "-cpu", "max", "-m", "1024", "-nic", "none", "-display", "none", "-monitor", "none"),
        *("-kernel", f"{folder}/vmlinuz", "-initrd", f"{folder}/initrd.img"),
        *("-append", "root=/dev/vda rw console=ttyS0", "-drive", f"file={folder}/disk.img,format=raw,if=virtio"),
        *("-serial", f"file:{folder}/console.log", "-serial", "stdio"),
    ]  # fmt: skip
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as machine:
        (deadline := threading.Timer(LONGEST_BOOT_SECONDS, machine.kill)).start()
        try:
            yield machine
        finally:
            deadline.cancel()
            machine.kill()


def reports(machine):
    for line in machine.stdout:
        if not line.startswith("{"):
            print(line, end="", flush=True)
            # The guest has failed, and the rest of its traceback follows.
            threading.Timer(5, machine.kill).start()
        elif line.rstrip().endswith("}"):
            yield json.loads(line)


def main(folder):
    chance, acknowledged = random.Random(0), set()
    for cuts in range(CUTS + 1):
        found = None
        with booted(folder) as machine:
            for report in reports(machine):
                if "passed" in report:
                    print(f"Passed: {report['passed']}.", flush=True)
                elif "stored" in report:
                    found, lost_by_control = Counter(report["stored"]), acknowledged - set(report["control"])
                    assert {text: found[text] for text in acknowledged} == dict.fromkeys(acknowledged, 1)
                    print(
                        f"After {cuts} cuts: all {len(acknowledged):,} acknowledged changes are there once; "
                        f"a file that is never flushed has lost {len(lost_by_control):,}.",
                        flush=True,
                    )
                    threading.Timer(chance.uniform(5, 20), machine.kill).start()
                else:
                    acknowledged.add(report["acknowledged"])
        assert found is not None, f"the guest did not report; see {folder}/console.log"
    assert lost_by_control, "the cuts lost nothing at all, so they prove nothing"


if __name__ == "__main__":
    main(sys.argv[1])
