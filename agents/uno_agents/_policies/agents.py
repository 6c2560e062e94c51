"""The public methods of the built-in agents. Each checks what it is given, and asks the agent's `Policy`."""

from typing import Any

from uno_env._jit.decorators import DoubleRows, Integers
from uno_env._jit.devices import CPU, Device
from uno_env._seats.adapter import NativeAgent
from uno_env._seats.checking import check_seen
from uno_env._seats.inputs import Seen
from uno_env._seats.views import Views


class BuiltInAgent(NativeAgent):
    def reseed(self, seed: int | None) -> None:
        """Restart the agent's random numbers.

        Args:
            seed: From 0 to 2**64 - 1, or None for a new one.
        """
        self._policy.reseed(seed)

    def decide(self, views: Views) -> Integers:
        """Choose an action for each view, as `int64` of shape `(views,)`.

        Args:
            views: The decisions.
        """
        return self._policy.decide(views)

    def __repr__(self) -> str:
        return repr(self._policy)


class ArrayAgent(BuiltInAgent):
    """An agent that needs only arrays."""

    @property
    def history(self) -> int:
        """The rows of events that it reads."""
        return self._policy.inputs.history

    def act(
        self, observations: Any, action_masks: Any, context: Any = None, events: Any = None, **others: Any
    ) -> Integers:
        """Choose an action for each row. An input that the agent does not read is ignored.

        Args:
            observations: Whole numbers as an environment gives them: of shape `(batch, 500)`, or 628 wide with the
                context appended.
            action_masks: Of shape `(batch, 89)`, not 0 for each legal action.
            context: Of shape `(batch, encoding.CONTEXT_SIZE)`, if it is not appended. With neither, a scripted player
                or `ppo` takes the rules to be ones that need no context.
            events: Of shape `(batch, history, encoding.EVENT_SIZE)`, or with more rows. Without them `ppo` has no
                memory, and a network that was never trained without them refuses.
            **others: Any other input of a network, such as `hands`.

        Returns:
            `int64` of shape `(batch,)`.

        Raises:
            InputError: If an array has another shape, or values outside the observation space, or if an input that
                the agent needs is missing.
        """
        return self._policy.act(self._checked(observations, action_masks, context=context, events=events, **others))

    def probabilities(self, views: Views) -> DoubleRows:
        """The probability that it plays each action, as `float64` of shape `(views, 89)`.

        An agent that plays its likeliest move gives that move a probability of 1.

        Args:
            views: The decisions, or anything else with `observation`, `action_mask` and the agent's other inputs.
        """
        inputs = self._policy.inputs
        return self._policy.distribution(check_seen(inputs.read_views(views), inputs))

    def _checked(self, observations: Any, action_masks: Any, **extras: Any) -> Seen:
        given = {"observation": observations, "action_mask": action_masks, **extras}
        return check_seen(given, self._policy.inputs, self._device_for(observations))

    def _device_for(self, observations: Any) -> Device:
        return CPU


class ValueAgent(ArrayAgent):
    """An agent whose network also has a critic."""

    def assess(
        self, observations: Any, action_masks: Any, context: Any = None, events: Any = None, **others: Any
    ) -> tuple[Any, Any]:
        """What the network makes of each row.

        Its probabilities are the network's own, whether or not the agent samples from them. So for an agent that plays
        its likeliest move, as `ppo` does, they differ from those of `probabilities`, which says what is played.

        Args:
            observations: As for `act`.
            action_masks: As for `act`.
            context: As for `act`.
            events: As for `act`.
            **others: As for `act`.

        Returns:
            Each action's probability, of shape `(batch, 89)`, and the reward that the critic expects, of shape
            `(batch,)`.
        """
        return self._policy.assess(self._checked(observations, action_masks, context=context, events=events, **others))
