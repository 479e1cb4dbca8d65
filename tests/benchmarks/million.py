"""The speed benchmark at ten times the size. It takes long, so it runs only when named."""

from benchmarks import speed


def main():
    speed.main((100_000, 1_000_000))
