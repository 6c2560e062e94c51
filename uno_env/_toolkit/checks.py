"""Checks on what users pass in."""

from uno_env._checks import (
    MAX_SEED,
    brief,
    check_choice,
    check_device,
    check_flag,
    check_indices,
    check_integer,
    check_known,
    check_list,
    check_number,
    check_seed,
    needs_extra,
    plain_name,
    unknown,
)
