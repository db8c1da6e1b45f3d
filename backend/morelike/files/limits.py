"""What a file may hold. Each limit is far above what a team brings, and is checked before it costs much."""

from morelike.errors import InputError

MAX_BYTES = 2**30  # after unpacking
MAX_YAML_BYTES = 2**26  # parsed YAML takes many times its size
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_JSON_OBJECTS = 10_000_000
MAX_TEXT_LENGTH = 1_000_000
MAX_LABEL_LENGTH = 1_000
MAX_CLASSES = 2_000
MAX_NESTING = 64

TOO_DEEP = f"its values are nested more than {MAX_NESTING} levels deep. Flatten them."


def check_size(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(f"it holds more than {limit // 2**20:,} MiB when unpacked. Split it, or drop some columns.")


def check_shape(rows: int, columns: int) -> None:
    check_count(rows, MAX_ROWS, "rows")
    check_count(columns, MAX_COLUMNS, "columns")
    check_count(rows * columns, MAX_CELLS, "cells")


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"it has more than {limit:,} {things}, which is the most that morelike reads.")
