"""Training from Python."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from uno_agents._policies.model_agent import ModelAgent
from uno_agents._policies.torch_agent import TorchAgent
from uno_agents._training.settings import FEATURES, Objects, Overrides, Settings, name_in_settings
from uno_env import InputError, Rules
from uno_env._checks import brief, check_flag, needs_extra
from uno_env._files import PathLike, check_path


def import_runs(job: str) -> Any:
    """Return the module `runs`. It imports torch, so it is imported only by a job that trains."""
    try:
        from uno_agents._training import runs
    except ImportError as error:
        raise InputError(f"{job} {needs_extra('train')} ({error})") from None
    return runs


def train(
    network: Any = FEATURES,
    rules: Rules | Sequence[Rules] | None = None,
    *,
    out: PathLike | None = None,
    resume: bool = False,
    callback: Callable[[int, ModelAgent | TorchAgent], object] | None = None,
    log: Callable[[dict[str, float]], object] | None = None,
    device: str = "cpu",
    sample: bool = True,
    **settings: Any,
) -> ModelAgent | TorchAgent:
    """Train a network, and return it as an agent. This needs the `train` extra, and works under `torchrun`.

    Args:
        network: A torch module, which is trained in place; its class; "features"; "plain"; or "module:Class".
        rules: A `Rules` object, a list of them, or None for the defaults.
        out: A folder for the model, its checkpoint and its curve. With None, nothing is written.
        resume: Continue the run in `out`. Give the same arguments again, though `steps` and `minutes` may change.
            `steps` is the total for the whole run, and `minutes` counts from this call.
        callback: After each update, it is given the steps so far and an agent that plays as the network then does.
        log: After each update, it is given a dict of that update's metrics, with `steps`. `wandb.log` is one such.
        device: Where the network runs, such as "cuda".
        sample: Whether the agents and the model in `out` draw from the policy, or else play the likeliest move.
        **settings: Those of a settings file: see docs/settings.md. Here `algorithm` and `reward` may be functions,
            the keys of `opponents` and `partners` may be agents, and `minutes` is 0 unless it is given. With no `seed`,
            it draws one.

    Raises:
        InputError: If an argument or a setting cannot be used, or the network fails its checks.
        KeyboardInterrupt: After Ctrl-C or `kill`, once the update is finished and any `out` has been written.
    """
    if rules is not None and "tables" in settings:
        raise InputError("rules and tables say the same thing. Give one of them.")
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function of the steps and the agent, not {brief(callback)}.")
    if log is not None and not callable(log):
        raise InputError(f"log must be a function of one dict, such as print, not {brief(log)}.")
    if check_flag("resume", resume) and out is None:
        raise InputError("resume goes on with the run in out. Give that folder.")
    sample = check_flag("sample", sample)
    objects: Objects = {}
    checked = _checked_settings(network, rules, settings, objects)
    runs = import_runs("Training")

    def after_update(trainer: Any) -> None:
        if log is not None:
            log(trainer.figures | {"steps": trainer.state.steps})
        if callback is not None:
            callback(trainer.state.steps, trainer.agent())

    if resume:
        run = runs.resume(check_path(out), checked, Overrides(), device, objects, after_update, sample)
    else:
        run = runs.start(checked, out, device, objects, after_update, sample)
    if run.interrupted:
        raise KeyboardInterrupt
    agent: ModelAgent | TorchAgent = run.trainer.agent()
    return agent


def _checked_settings(
    network: Any, rules: Rules | Sequence[Rules] | None, keywords: Mapping[str, Any], objects: Objects
) -> Settings:
    """The settings that the arguments of `train` stand for. The objects among them are added to `objects`."""
    data = {"minutes": 0, **keywords}
    data["network"] = name_in_settings("network", network, objects)
    data["algorithm"] = name_in_settings("algorithm", data.get("algorithm", "ppo"), objects)
    data["reward"] = name_in_settings("reward", data.get("reward", "win"), objects)
    for setting in ("opponents", "partners"):
        if isinstance(data.get(setting), Mapping):
            weights = data[setting].items()
            data[setting] = {name_in_settings("opponents", agent, objects): weight for agent, weight in weights}
    if rules is not None:
        data["tables"] = [rules] if isinstance(rules, Rules) else rules
    return Settings.from_data(data)
