"""A replay as text."""

from collections.abc import Iterable, Iterator

from uno_agents._play.replay.steps import Step
from uno_env._toolkit import scene_text, tell, wrapped

_MARGIN = " " * 7


def story_of(steps: Iterable[Step], agent_name: str | None) -> Iterator[str]:
    """The table where it starts and ends, and between them a line for everything that happens."""
    step = None
    for place, step in enumerate(steps):
        start = f"{step.number:5}  " if step.number else _MARGIN
        for sentence in tell(step.events, step.scene.viewer):
            yield wrapped(sentence, start, _MARGIN + "  ")
            start = _MARGIN
        if place == 0:
            yield scene_text(step.scene) + "\n"
        if step.decision is not None and step.decision.opinion is not None:
            remark = f"[{agent_name} in seat {step.decision.seat}: {step.decision.opinion.text()}]"
            yield wrapped(remark, _MARGIN, _MARGIN + "  ")
    if step is not None and place > 0:
        yield "\n" + scene_text(step.scene)
