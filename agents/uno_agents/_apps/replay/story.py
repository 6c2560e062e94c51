"""A replay as text."""

from collections.abc import Iterable, Iterator

from uno_agents._apps.replay.mistakes import Mistake
from uno_agents._apps.replay.steps import Decision, Step
from uno_agents._evaluation.notes import Notes
from uno_env._game.rules import has_later_rounds
from uno_env._render.ansi import scene_text, wrapped
from uno_env._render.scene import Scene

_MARGIN = " " * 7
_CONTINUATION = _MARGIN + "  "


def _remarks(decision: Decision, scene: Scene, agent_name: str | None, notes: Notes | None) -> Iterator[str]:
    """Yield the agent's hint on a decision, and what the notes say about it."""
    if decision.hint is not None:
        yield f"{agent_name} for {scene.words.name(decision.seat)}: {decision.hint.text(scene)}"
    if notes is None:
        return
    for line in notes.told(decision.number):
        # A reply may hold anything, such as the codes that control a terminal.
        printable = "".join(letter if letter.isprintable() else " " for letter in line)
        yield f"{scene.words.names[decision.seat]} {printable}"


def story_of(steps: Iterable[Step], agent_name: str | None, notes: Notes | None = None) -> Iterator[str]:
    """Yield a line for everything that happens, and the table at the start, at each round's end and at the end."""
    unshown = None
    for place, step in enumerate(steps):
        events, scene = step.moments[0]
        start = f"{step.number:5}  " if step.number else _MARGIN
        for sentence in scene.words.tell(events):
            yield wrapped(sentence, start, _CONTINUATION)
            start = _MARGIN
        unshown = None
        if place == 0:
            yield scene_text(scene) + "\n"
        elif scene.view.phase == "over" and has_later_rounds(scene.view.rules):
            yield "\n" + scene_text(scene) + "\n"
        else:
            unshown = scene
        if step.decision is not None:
            for remark in _remarks(step.decision, scene, agent_name, notes):
                yield wrapped(f"[{remark}]", _MARGIN, _CONTINUATION)
    if unshown is not None:
        yield "\n" + scene_text(unshown)


def mistakes_told(mistakes: list[Mistake], viewer: int | None) -> Iterator[str]:
    """Yield a heading, and a paragraph for each mistake. A seat is not shown the numbers of the moves."""
    yield "\nThe costliest moves, on what their seats knew:" if mistakes else "\nNo move is clearly worse than another."
    for mistake in mistakes:
        yield wrapped(mistake.text, f"{mistake.number + 1:5}  " if viewer is None else _MARGIN, _CONTINUATION)
