"""The batch as pure functions for JAX. It needs the `jax` extra. See docs/jax.md."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_env._batch.kernels import PENDING_COLUMNS
from uno_env._checks import InputError, brief, check_known, needs_extra
from uno_env._engine.table import byte_rows
from uno_env._envs.batch import BatchEnv, BatchStep, tables_in
from uno_env._game.rules import OPTIONS, Rules
from uno_env._jax import operation
from uno_env._jax.operation import Call, State

try:
    import jax
    import jax.numpy as jnp

    from uno_env._jax import ffi
except ImportError as error:
    raise ImportError(f"uno_env.jax {needs_extra('jax')}") from error

__all__ = ["JaxEnv"]

ffi.register(operation.NAME, operation.run)
_WORD = 8  # The bytes of one of the state's numbers.


class JaxEnv:
    """`BatchEnv` as a pure `reset` and `step`, which work under `jit`, `scan` and `vmap`. The games run on the CPU.

    A step is a `BatchStep`, whose `seat` is `int32` and whose `rewards` are `float32`. An illegal action loses the
    game, since compiled JAX code cannot raise an error.

    Args:
        num_envs: The number of games.
        rules: As for `BatchEnv`.
        reward: "win", "points" or "dense".
        context: Whether each observation has the context appended. None is true if any of the rules needs it.
        skip_forced: Whether a move is made without a step when it is the only legal one.
        **options: The options of `Rules`, such as `edition` and `num_players`.

    Attributes:
        num_envs: The number of games.
        rules: The `Rules` of every game, or the list that they take in turn.
        single_observation_space: The space of one observation.
        single_action_space: The space of one action.

    Raises:
        InputError: If an argument or option is unknown or out of range.
    """

    def __init__(
        self,
        num_envs: int = 1024,
        *,
        rules: Rules | Sequence[Rules] | None = None,
        reward: str = "win",
        context: bool | None = None,
        skip_forced: bool = False,
        **options: Any,
    ) -> None:
        check_known("option of JaxEnv", options, list(OPTIONS))
        # A batch checks the arguments. Its tables, before they are dealt, are where every reset starts from.
        batch = BatchEnv(num_envs, 0, rules=rules, reward=reward, context=context, skip_forced=skip_forced, **options)
        self.num_envs = batch.num_envs
        self.rules = batch.rules
        self.single_observation_space = batch.single_observation_space
        self.single_action_space = batch.single_action_space
        num_setups = len(self.rules) if isinstance(self.rules, list) else 1
        self._undealt = byte_rows(tables_in(batch).tables)[:num_setups].copy()
        self._call = Call(False, self.num_envs, tables_in(batch).scheme, skip_forced)

        step = batch.reset()
        batch.step(batch.sample_actions())  # This compiles the kernels, which must not happen inside a call from XLA.
        narrow_types = {"seat": np.int32, "rewards": np.float32}
        self._step_shapes = [
            jax.ShapeDtypeStruct(array.shape, narrow_types.get(name, array.dtype))
            for name, array in step._asdict().items()
        ]
        by_seat = (self.num_envs, _WORD * step.rewards.shape[1])
        self._state_shapes = State(
            tables=(self.num_envs, self._undealt.shape[1]),
            pending=(self.num_envs, _WORD * PENDING_COLUMNS),
            potential=by_seat,
            owed=by_seat,
            seed=(_WORD,),
        )

    def reset(self, key: Any) -> tuple[State, BatchStep]:
        """Deal every game, and return the state and the first step.

        Args:
            key: One of JAX's random keys. `jax.random.key(seed)` gives the games of `BatchEnv` with that seed.
        """
        words = jax.random.key_data(key)
        if words.ndim != 1:
            raise InputError(f"reset takes one key, not keys of shape {words.shape[:-1]}. For several, use jax.vmap.")
        low_word_first = words[-2:][::-1]
        state = State._make(jnp.zeros(shape, jnp.uint8) for shape in self._state_shapes)._replace(
            tables=jnp.asarray(self._undealt)[jnp.arange(self.num_envs) % len(self._undealt)],
            seed=jax.lax.bitcast_convert_type(low_word_first, jnp.uint8).ravel(),
        )
        return self._run(self._call._replace(is_reset=True), state, jnp.zeros(self.num_envs, jnp.int32))

    def step(self, state: State, actions: Any) -> tuple[State, BatchStep]:
        """Play one action in each game, and return the next state and step. A game that ends is dealt again.

        Args:
            state: From `reset` or `step`. It is not changed, so it can be stepped again.
            actions: Integers of shape `(num_envs,)`.

        Raises:
            InputError: If the state is not this environment's, or the actions have another shape or type.
        """
        shapes = [(np.shape(array), array.dtype) for array in state] if isinstance(state, State) else None
        if shapes != [(shape, np.uint8) for shape in self._state_shapes]:
            raise InputError(f"state must be one that this environment's reset or step returned, not {brief(state)}.")
        actions = jnp.asarray(actions)
        if actions.shape != (self.num_envs,) or not jnp.issubdtype(actions.dtype, jnp.integer):
            raise InputError(
                f"actions must be integers of shape ({self.num_envs},), not {actions.dtype} of shape {actions.shape}."
            )
        return self._run(self._call, state, actions.astype(jnp.int32))

    def _run(self, call: Call, state: State, actions: Any) -> tuple[State, BatchStep]:
        """The state's buffers are also results, so XLA copies them only where an old state is used again."""
        state_shapes = [jax.ShapeDtypeStruct(shape, np.uint8) for shape in self._state_shapes]
        results = jax.ffi.ffi_call(
            operation.NAME,
            [*state_shapes, *self._step_shapes],
            vmap_method="broadcast_all",
            input_output_aliases={number: number for number in range(len(state))},
        )(*state, actions, np.array(call, np.int32))
        return State._make(results[: len(state)]), BatchStep._make(results[len(state) :])
