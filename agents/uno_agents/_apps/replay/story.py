"""A replay as text."""

from collections.abc import Iterable, Iterator

from uno_agents._apps.replay.mistakes import Mistake
from uno_agents._apps.replay.steps import Decision, Step
from uno_agents._evaluation.notes import Notes
from uno_env._render.ansi import scene_text, wrapped
from uno_env._render.scene import Scene

_MARGIN = " " * 7


def _remarks(decision: Decision, scene: Scene, agent_name: str | None, notes: Notes | None) -> Iterator[str]:
    if decision.opinion is not None:
        yield f"{agent_name} for {scene.words.name(decision.seat)}: {decision.opinion.text(scene)}"
    for line in notes.told(decision.number) if notes else ():
        # A reply may hold anything, such as the codes that control a terminal.
        printable = "".join(letter if letter.isprintable() else " " for letter in line)
        yield f"{scene.words.names[decision.seat]} {printable}"


def story_of(steps: Iterable[Step], agent_name: str | None, notes: Notes | None = None) -> Iterator[str]:
    """The table where it starts and where each round ends, and between them a line for everything that happens."""
    unshown = None
    for place, (number, ((events, scene),), decision) in enumerate(steps):
        start, unshown = f"{number:5}  " if number else _MARGIN, scene
        for sentence in scene.words.tell(events):
            yield wrapped(sentence, start, _MARGIN + "  ")
            start = _MARGIN
        if place == 0 or (scene.view.phase == "over" and scene.view.rules.target_score):
            unshown = None
            yield "\n" * bool(place) + scene_text(scene) + "\n"
        for remark in _remarks(decision, scene, agent_name, notes) if decision else ():
            yield wrapped(f"[{remark}]", _MARGIN, _MARGIN + "  ")
    if unshown is not None:
        yield "\n" + scene_text(unshown)


def mistakes_told(mistakes: list[Mistake], viewer: int | None) -> Iterator[str]:
    yield "\nThe costliest moves, on what their seats knew:" if mistakes else "\nNo move is clearly worse than another."
    for number, text in mistakes:
        yield wrapped(text, f"{number + 1:5}  " if viewer is None else _MARGIN, _MARGIN + "  ")
