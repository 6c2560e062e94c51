"""TRL trains a small language model in `TextEnv`: first the form of an answer, and then the moves, with GRPO."""

import argparse
import copy
import os
import random
import statistics

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import torch
from datasets import Dataset
from scipy import stats
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from uno_agents import TextEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--examples", type=int, default=40, help="random legal answers to imitate")
parser.add_argument("--groups", type=int, default=20, help="GRPO's steps, each with four replies to one position")
parser.add_argument("--tests", type=int, default=32, help="positions to score on, from other deals")
parser.add_argument("--layers", type=int, default=6, help="only so many of the last ones learn, which spares a CPU")
parser.add_argument("--out", default="runs/trl")
arguments = parser.parse_args()
MOST_TOKENS = 24


def position(seed: int) -> tuple[TextEnv, list[dict[str, str]], list[str]]:
    """An environment some random moves into a game, with its messages and its legal moves."""
    env, chance = TextEnv("heuristic", reward="moves", edition="classic", num_players=2), random.Random(seed)
    messages, info = env.reset(seed=seed)
    for _ in range(chance.randrange(8)):
        messages, _, terminated, truncated, info = env.step(f"Move: {chance.choice(info['legal_moves'])}")
        if terminated or truncated:
            messages, info = env.reset()
    return env, messages, info["legal_moves"]


def step(env: TextEnv, tokens: list[int]) -> tuple[float, bool]:
    """What a copy of the environment pays, and whether the reply was usable. One that was cut off is not."""
    reply = tokenizer.decode(tokens, skip_special_tokens=True) if tokenizer.eos_token_id in tokens else ""
    _, reward, _, _, info = copy.deepcopy(env).step(reply)
    return reward, info["usable"]


def reward(completion_ids: list[list[int]], number: list[int], **_: object) -> list[float]:
    return [step(groups[group][0], tokens)[0] for group, tokens in zip(number, completion_ids, strict=True)]


def report(name: str, rewards: list[float], usable: int) -> None:
    mean, margin = statistics.mean(rewards), stats.sem(rewards) * stats.t.ppf(0.975, len(rewards) - 1)
    interval = f"95% interval {mean - margin:.3f} to {mean + margin:.3f}"
    print(f"{name}: {mean:.3f} ({interval}; {usable} of {len(rewards)} replies usable)", flush=True)


def score(name: str) -> None:
    steps = []
    for env, messages, _ in tests:
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        whole = model.eval().generate(**prompt.to(model.device), max_new_tokens=MOST_TOKENS, use_cache=True)
        steps.append(step(env, whole[0, prompt.input_ids.shape[1] :].tolist()))
    report(name, [paid for paid, _ in steps], sum(usable for _, usable in steps))


set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(arguments.model)
model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32).requires_grad_(False)
model.model.layers[-arguments.layers :].requires_grad_(True)
tests = [position(seed) for seed in range(arguments.tests)]
examples = [position(10**6 + seed) for seed in range(arguments.examples)]
groups = [position(2 * 10**6 + seed) for seed in range(arguments.groups)]
common = {"output_dir": arguments.out, "num_train_epochs": 1, "save_strategy": "no", "report_to": "none"}
common |= {"bf16": False, "gradient_checkpointing": False, "logging_steps": 4}

by_chance = [statistics.mean(copy.deepcopy(env).step(move)[1] for move in moves) for env, _, moves in tests]
report("a random move", by_chance, len(tests))
score("untrained")

# GRPO learns from differences within a group, so it has nothing to go on until some replies are usable.
answers = [
    {"prompt": messages, "completion": [{"role": "assistant", "content": f"Move: {random.choice(moves)}"}]}
    for _, messages, moves in examples
]
settings = SFTConfig(per_device_train_batch_size=1, learning_rate=5e-4, **common)
SFTTrainer(model, settings, train_dataset=Dataset.from_list(answers), processing_class=tokenizer).train()
score("after imitation")

prompts = Dataset.from_list([{"prompt": messages, "number": group} for group, (_, messages, _) in enumerate(groups)])
sampling = {"num_generations": 4, "per_device_train_batch_size": 4, "max_completion_length": MOST_TOKENS}
settings = GRPOConfig(learning_rate=1e-4, **sampling, **common)
trainer = GRPOTrainer(model, reward, settings, train_dataset=prompts, processing_class=tokenizer)
trainer.train()
trainer.save_model()
score("trained")
