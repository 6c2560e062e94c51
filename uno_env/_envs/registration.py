"""The ids under which Gymnasium and PettingZoo know the environments."""

import gymnasium
import pettingzoo

from uno_env._encoding.layout import ENV_VERSION


def register_envs() -> None:
    gymnasium.register(
        f"UnoParty-v{ENV_VERSION}",
        entry_point="uno_env._envs.single_agent:UnoPartyEnv",
        vector_entry_point="uno_env._envs.vector:UnoPartyVectorEnv",
        # The environment makes these checks itself.
        order_enforce=False,
        disable_env_checker=True,
    )
    if hasattr(pettingzoo, "register"):  # Older releases have no registry.
        pettingzoo.register("aec", f"uno_env/uno_party-v{ENV_VERSION}", "uno_env:env")
        pettingzoo.register("parallel", f"uno_env/uno_party-v{ENV_VERSION}", "uno_env:parallel_env")
