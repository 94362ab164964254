"""Chat-format JSON, as language models are tuned on: the user gives a source, and the assistant corrects it."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import Levenshtein

from ...errors import InputError
from ...text.distance import alike
from ..records import NO_ERROR, NOT_SENTENCES
from .cells import SAMPLE, most

logger = logging.getLogger(__name__)

CHAT_KEYS = ("messages", "conversations")
_ROLES = {"system": "system", "developer": "system", "user": "user", "human": "user"}
_ROLES |= dict.fromkeys(["assistant", "gpt", "model", "bot"], "assistant")
_INSTRUCTION_END = re.compile(r"(?:[\n：。？！]|[:.?!]\s|:(?=[^\W\d]))\s*")
_QUOTES = tuple("\"'“”`")
_MAX_CUTS = 50  # places that are tried as the end of an instruction
_MIN_SHARED = 4  # so many characters are no chance, if every text starts or ends with them


class Chat(NamedTuple):
    prompt: str
    answer: str | None  # a test set has none


class _Instruction(NamedTuple):
    """What a prompt holds before and after its source."""

    before: str = ""
    after: str = ""

    def fits(self, prompt: str) -> bool:
        return prompt.startswith(self.before) and prompt[len(self.before) :].endswith(self.after)

    def remove_from(self, prompt: str) -> str:
        return prompt.removeprefix(self.before).removesuffix(self.after).strip()


def parse_chat(turns: Any, place: str) -> Chat:
    """Takes OpenAI's `role` and `content`, whole or in parts, and ShareGPT's `from` and `value`."""
    texts: dict[str, list[str]] = {"system": [], "user": [], "assistant": []}
    try:
        for turn in turns:
            role = _ROLES[turn.get("role", turn.get("from")).lower()]
            content = turn.get("content", turn.get("value"))
            if isinstance(content, list):
                content = "\n".join(part["text"] for part in content)
            texts[role].append(content.replace("\r\n", "\n").strip())
    except (AttributeError, KeyError, TypeError):
        raise InputError(f'{place}: expected turns such as {{"role": "user", "content": "..."}}') from None
    prompts, answers = texts["user"], texts["assistant"]
    if len(prompts) != 1 or len(answers) > 1:
        raise InputError(f"{place}: expected one user's turn and its answer, found {len(prompts)} and {len(answers)}")
    return Chat(prompts[0], answers[0] if answers else None)


def _shared_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(list(texts))  # noqa: RUF071 (these are not paths)


def _corrects(chat: Chat) -> bool:
    return chat.answer is not None and chat.answer != NO_ERROR and chat.answer not in NOT_SENTENCES


def _own_instruction(chat: Chat) -> _Instruction:
    """The one that leaves the text most like the answer. An instruction after the source starts a line."""
    prompt, answer = chat.prompt, chat.answer or ""
    starts = [0, *(match.end() for match in _INSTRUCTION_END.finditer(prompt))][:_MAX_CUTS]
    start = max(starts, key=lambda at: Levenshtein.ratio(prompt[at:], answer))
    ends = [len(prompt), *(at for at in range(len(prompt) - 1, start, -1) if prompt[at] == "\n")][:_MAX_CUTS]
    end = max(ends, key=lambda at: Levenshtein.ratio(prompt[start:at], answer))
    return _Instruction(prompt[:start], prompt[end:])


def _shared_instruction(prompts: Sequence[str], name: str) -> _Instruction:
    """With no answers to go by: what all prompts start and end with."""
    before = after = ""
    if len(set(prompts)) > 1:
        start = _shared_start(prompts)
        before = start[: max((match.end() for match in _INSTRUCTION_END.finditer(start)), default=0)]
        end = _shared_start([prompt[::-1] for prompt in prompts])[::-1]
        after = end[end.index("\n") :] if "\n" in end else ""
    if not before and not after and most(re.search("[:：\n]", prompt) for prompt in prompts):
        raise InputError(f"{name}: with no answers, instructions can't be told from sources; give the sources alone")
    return _Instruction(before, after)


def _instructions(chats: Sequence[Chat], name: str) -> list[_Instruction]:
    """One answer may drop its source's first words, so a rare instruction yields to a common one that fits too."""
    own = [_own_instruction(chat) if _corrects(chat) else None for chat in chats]
    counts = Counter(filter(None, own))
    if not counts:
        return [_shared_instruction([chat.prompt for chat in chats], name)] * len(chats)
    common = [instruction for instruction, count in counts.most_common() if count >= max(2, len(chats) / 100)]
    preferred = common or sorted(counts, key=lambda instruction: len("".join(instruction)))[:100]
    instructions = []
    for chat, instruction in zip(chats, own, strict=True):
        if instruction not in common:
            instruction = next((other for other in preferred if other.fits(chat.prompt)), instruction)
        instructions.append(instruction or _Instruction())
    return instructions


def _check(sources: Sequence[str], answers: Sequence[str], name: str) -> None:
    """What is left must be sentences beside their corrections, with no template around either."""
    if answers and not most(map(alike, sources, answers)):
        raise InputError(f"{name}: most answers are not just a correction of the user's text: {answers[0][:60]!r}")
    if len(set(sources)) < 3:
        return
    for step in (1, -1):  # their starts, and then their ends
        shared = [_shared_start([text[::step] for text in texts]) for texts in (sources, answers)]
        shorter, longer = sorted(shared, key=len)
        one_sided = not shorter or shorter[0] != longer[0]
        if one_sided and (len(longer) >= _MIN_SHARED or longer.startswith(_QUOTES)):
            side = "prompt" if longer == shared[0] else "answer"
            raise InputError(f"{name}: every {side} holds {longer[::step][:60]!r}, which is not text; remove it")


def chat_sources(chats: Sequence[Chat], name: str) -> list[str]:
    """Each prompt without its instruction, such as "Correct this sentence:"."""
    instructions = _instructions(chats, name)
    sources = [instruction.remove_from(chat.prompt) for chat, instruction in zip(chats, instructions, strict=True)]
    sample = [at for at, chat in enumerate(chats) if _corrects(chat)][:SAMPLE]
    _check([sources[at] for at in sample], [chats[at].answer or "" for at in sample], name)
    removed = Counter(instruction for instruction in instructions if any(instruction))
    if removed:
        example = "...".join(removed.most_common(1)[0][0])
        logger.info(f"{name}: removed an instruction such as {example[:80]!r} from {removed.total():,} prompts")
    return sources
