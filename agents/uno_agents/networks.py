"""The networks and losses that `train` has, to build on. It needs the `train` extra. See docs/networks.md."""

from uno_env._checks import needs_extra

try:
    from uno_agents._policies.belief.module import Belief
    from uno_agents._policies.network.module import Features
    from uno_agents._training.distribution import MaskedCategorical
    from uno_agents._training.losses import Minibatch, mmd_loss, ppo_loss
    from uno_agents._training.plain import Plain
except ImportError as error:
    raise ImportError(f"uno_agents.networks {needs_extra('train')}") from error

__all__ = ["Belief", "Features", "MaskedCategorical", "Minibatch", "Plain", "mmd_loss", "ppo_loss"]
