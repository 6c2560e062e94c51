"""Tables inside pickles. Compiled code trusts a table, so one from another layout or a damaged one is refused."""

import zlib

from uno_env._checks import InputError
from uno_env._engine.table import Table, Tables, bytes_of, tables_from

_LAYOUT = zlib.crc32(str(Table.dtype.descr).encode())


def pack_tables(tables: Tables) -> tuple[bytes, int]:
    data = bytes_of(tables)
    return data, zlib.crc32(data, _LAYOUT)


def unpack_tables(packed: tuple[bytes, int]) -> Tables:
    data, check = packed
    if check != zlib.crc32(data, _LAYOUT):
        raise InputError("This pickle is damaged, or is from another version of uno-env. To keep games, use Game.save.")
    return tables_from(data)
