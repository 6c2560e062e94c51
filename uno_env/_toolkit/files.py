"""Reading and writing files."""

from uno_env._files import (
    PathLike,
    check_destination,
    check_path,
    claimed,
    first_free,
    is_numbered,
    is_stream,
    output_folder,
    plain_keys,
    read_bytes,
    read_json,
    read_toml,
    rename,
    replacing,
    set_aside,
    write_text,
    writing,
)
from uno_env._game.headers import check_header, header_of, package_version
