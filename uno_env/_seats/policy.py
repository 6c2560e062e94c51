"""`Policy`: the one form in which both packages ask an agent anything."""

from collections.abc import Callable
from typing import Any, NamedTuple

from uno_env._game.game import Game
from uno_env._game.rules import needs_context
from uno_env._jit.decorators import DoubleRows, Floats, Integers
from uno_env._seats.inputs import BASIC_INPUTS, Inputs, Seen
from uno_env._seats.views import Views


class CompiledForm(NamedTuple):
    """How a policy is played without leaving compiled code.

    Attributes:
        driver: The subclass of `Driver` that plays it so, as an environment's opponent.
        style: Which of that driver's ways of playing it has.
        weights: Its network's, or an empty array.
        is_random: Whether its moves depend on its random numbers.
    """

    driver: Callable[..., Any]
    style: int
    weights: Floats
    is_random: bool


class Policy:
    """A way of playing any seat. Our own agents have subclasses, and `adapt` wraps anyone else's in one.

    A policy is asked through `act` with the arrays that `inputs_for` names, or if it `reads_views` through `decide`.
    Neither checks what it is given, and the caller checks that the actions are legal.

    Attributes:
        name: The text that it was loaded from, if any. A policy with a name is ours to copy or to load again.
        built_in_name: For a scripted player, the name that stands for it however it was made.
        agent_class: The class of the object that users know it as.
        inputs: The arrays that it reads.
        reads_views: Whether it needs `Views`, and not only arrays.
        has_distribution: Whether `distribution_of` works.
        has_value: Whether `assess` works.
        has_memory: Whether it may carry something from one call to the next, other than random numbers.
        is_recurrent: Whether its network carries a state from each decision of a seat to the next.
        members: The policies that it asks in turn, if it is made of others.
        compiled: Its compiled form, if it has one.
    """

    name: str | None = None
    built_in_name: str | None = None
    agent_class: type = object
    reads_views = False
    has_distribution = False
    has_value = False
    has_memory = False
    is_recurrent = False
    members: tuple["Policy", ...] = ()
    compiled: CompiledForm | None = None

    @property
    def inputs(self) -> Inputs:
        return BASIC_INPUTS

    @property
    def agent(self) -> Any:
        """The object that holds its state. Two policies are the same player if they have the same one."""
        return self

    def inputs_for(self, needs_context: bool) -> Inputs:
        """The arrays to give it, under rules that need the context or that do not."""
        return self.inputs

    def observe(self, game: Game) -> Seen:
        """Its inputs as the seat asked in one game."""
        return self.inputs_for(needs_context(game.rules)).read_game(game)

    def observe_views(self, views: Views) -> Seen:
        return self.inputs_for(views._needs_context).read_views(views)

    def reseed(self, seed: int | None) -> bool:
        """Restart its random numbers. Returns whether it can."""
        return False

    def act(self, seen: Seen) -> Integers:
        """Return an action for each row."""
        raise NotImplementedError

    def decide(self, views: Views) -> Integers:
        """Return an action for each view."""
        return self.act(self.observe_views(views))

    def distribution(self, seen: Seen) -> DoubleRows:
        """For each row, the probability that `act` gives each action. A greedy policy puts all of it on one."""
        raise NotImplementedError

    def distribution_of(self, views: Views) -> DoubleRows:
        """As `distribution`, for each view."""
        return self.distribution(self.observe_views(views))

    def assess(self, seen: Seen) -> tuple[Any, Any]:
        """For each row, its network's probabilities, whether or not it samples from them, and the expected reward."""
        raise NotImplementedError

    def copy(self) -> "Policy":
        """Return a policy that plays in the same way, and shares no memory with this one."""
        if self.has_memory:
            raise NotImplementedError
        return self

    def digest(self) -> str | None:
        """Text that changes whenever its play does, if it knows its own state well enough to give any."""
        return None

    def __str__(self) -> str:
        return self.name or repr(self)
