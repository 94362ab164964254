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
from .cells import SAMPLE_ROWS, at_least_half

logger = logging.getLogger(__name__)

CHAT_KEYS = ("messages", "conversations")
_ROLES = {"system": "system", "developer": "system", "user": "user", "human": "user"}
_ROLES |= dict.fromkeys(["assistant", "gpt", "model", "bot"], "assistant")
_INSTRUCTION_END = re.compile(r"(?:[\n：。？！]|[:.?!]\s|:(?=[^\W\d]))\s*")
_QUOTES = tuple("\"'“”`")
_MAX_CUTS = 50  # places that are tried as the end of an instruction
_MIN_TEMPLATE = 4  # if every text starts or ends with the same so many characters, that is no chance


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
    """The chat in a JSON list of turns: OpenAI's, with `role` and `content`, or ShareGPT's, with `from` and `value`."""
    texts: dict[str, list[str]] = {"system": [], "user": [], "assistant": []}
    try:
        for turn in turns:
            role = _ROLES[turn.get("role", turn.get("from")).lower()]
            content = turn.get("content", turn.get("value"))
            if isinstance(content, list):
                content = "\n".join(part["text"] for part in content)
            texts[role].append(content.replace("\r\n", "\n").strip())
    except AttributeError, KeyError, TypeError:
        raise InputError(f'{place}: expected turns such as {{"role": "user", "content": "..."}}') from None
    prompts, answers = texts["user"], texts["assistant"]
    if len(prompts) != 1 or len(answers) > 1:
        raise InputError(f"{place}: expected one user's turn and its answer, found {len(prompts)} and {len(answers)}")
    return Chat(prompts[0], answers[0] if answers else None)


def _shared_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(list(texts))  # noqa: RUF071 (these are not paths)


def _shared_end(texts: Sequence[str]) -> str:
    return _shared_start([text[::-1] for text in texts])[::-1]


def _corrects(chat: Chat) -> bool:
    """Whether the answer is a sentence, and not missing or an annotator's marker."""
    return chat.answer is not None and chat.answer != NO_ERROR and chat.answer not in NOT_SENTENCES


def _own_instruction(chat: Chat) -> _Instruction:
    """The instruction whose removal leaves the prompt most like the answer. One after the source starts a line."""
    prompt, answer = chat.prompt, chat.answer or ""
    starts = [0, *(match.end() for match in _INSTRUCTION_END.finditer(prompt))]
    start = max(starts[:_MAX_CUTS], key=lambda cut: Levenshtein.ratio(prompt[cut:], answer))
    line_breaks = [position for position in range(start + 1, len(prompt)) if prompt[position] == "\n"]
    ends = [len(prompt), *reversed(line_breaks)]
    end = max(ends[:_MAX_CUTS], key=lambda cut: Levenshtein.ratio(prompt[start:cut], answer))
    return _Instruction(prompt[:start], prompt[end:])


def _shared_instruction(prompts: Sequence[str], name: str) -> _Instruction:
    """The instruction of a file that has no answers to go by: what all its prompts start and end with."""
    before = after = ""
    if len(set(prompts)) > 1:
        start, end = _shared_start(prompts), _shared_end(prompts)
        cuts = [match.end() for match in _INSTRUCTION_END.finditer(start)]
        if cuts:
            before = start[: cuts[-1]]
        if "\n" in end:
            after = end[end.index("\n") :]
    if not before and not after and at_least_half(re.search("[:：\n]", prompt) for prompt in prompts):
        raise InputError(f"{name}: with no answers, instructions can't be told from sources; give the sources alone")
    return _Instruction(before, after)


def _instructions(chats: Sequence[Chat], name: str) -> list[_Instruction]:
    """Each chat's instruction.

    An answer may drop its source's first words, which then look like an instruction. So a rare instruction yields to
    one that is common in the file and fits the prompt too, or if none is common, to a short one.
    """
    own = [_own_instruction(chat) if _corrects(chat) else None for chat in chats]
    counts = Counter(instruction for instruction in own if instruction is not None)
    if not counts:
        return [_shared_instruction([chat.prompt for chat in chats], name)] * len(chats)
    min_count = max(2, len(chats) / 100)
    common = [instruction for instruction, count in counts.most_common() if count >= min_count]
    preferred = common or sorted(counts, key=lambda instruction: len(instruction.before + instruction.after))[:100]
    instructions = []
    for chat, instruction in zip(chats, own, strict=True):
        if instruction not in common:
            instruction = next((other for other in preferred if other.fits(chat.prompt)), instruction)
        instructions.append(instruction or _Instruction())
    return instructions


def _check_no_template(in_prompts: str, in_answers: str, edge: int, name: str) -> None:
    """Raises InputError if a template is left on one side, such as "Corrected: " before every answer.

    `in_prompts` and `in_answers` are what all those texts start with, if `edge` is 0, or end with, if it is -1.
    """
    shorter, longer = sorted([in_prompts, in_answers], key=len)
    if not longer or (shorter and shorter[edge] == longer[edge]):  # on both sides, it is part of the text
        return
    if len(longer) >= _MIN_TEMPLATE or longer[edge] in _QUOTES:
        side = "prompt" if longer == in_prompts else "answer"
        raise InputError(f"{name}: every {side} holds {longer[:60]!r}, which is not text; remove it")


def _check_pairs(sources: Sequence[str], answers: Sequence[str], name: str) -> None:
    """Raises InputError unless these are sentences beside their corrections, with no template around either."""
    if answers and not at_least_half(map(alike, sources, answers, strict=True)):
        raise InputError(f"{name}: most answers are not just a correction of the user's text: {answers[0][:60]!r}")
    if len(set(sources)) >= 3:
        _check_no_template(_shared_start(sources), _shared_start(answers), 0, name)
        _check_no_template(_shared_end(sources), _shared_end(answers), -1, name)


def chat_sources(chats: Sequence[Chat], name: str) -> list[str]:
    """Each prompt without its instruction, such as "Correct this sentence:". `name` is the file's, for messages."""
    instructions = _instructions(chats, name)
    sources = [instruction.remove_from(chat.prompt) for chat, instruction in zip(chats, instructions, strict=True)]
    sample = [index for index, chat in enumerate(chats) if _corrects(chat)][:SAMPLE_ROWS]
    _check_pairs([sources[index] for index in sample], [chats[index].answer or "" for index in sample], name)
    removed = Counter(instruction for instruction in instructions if instruction.before or instruction.after)
    if removed:
        [(commonest, _)] = removed.most_common(1)
        example = f"{commonest.before}...{commonest.after}"
        logger.info(f"{name}: removed an instruction such as {example[:80]!r} from {removed.total():,} prompts")
    return sources
