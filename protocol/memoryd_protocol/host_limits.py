"""How a host that takes only so much text measures it. As light as `home`."""


def fits(text: str, max_chars: int | None = None, max_bytes: int | None = None) -> bool:
    """Characters are counted as JavaScript counts them, in UTF-16 units."""
    sizes = (len(text.encode("utf-16-le")) // 2, max_chars), (len(text.encode()), max_bytes)
    return all(most is None or size <= most for size, most in sizes)
