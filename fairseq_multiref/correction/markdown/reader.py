"""Finding the passages of prose in a Markdown document or a mail, which may arrive a few lines at a time."""

from collections.abc import Iterator
from itertools import groupby

import regex
from markdown_it.token import Token

from ...text.projection import Span
from ..passages import Markup, PassageLayout
from ..sentences import goes_on
from .blocks import parse_blocks
from .inline import find_inline_markup

MAX_CONTEXT = 2**14  # characters of an open block, such as a long list, that are parsed again in full

_LINE = regex.compile(r"[^\n]*\n|[^\n]+")
_LINE_PREFIX = regex.compile(r"(?<=\n)[ \t>]+")
_QUOTED = regex.compile(r"[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)*>")
_CALLOUT = regex.compile(r"[ \t>]*(?:\[!\w+\]|\*\*\w+(?::\*\*|\*\*:)|\*\*(?:Note|Tip|Warning|Important|Caution)\*\*)")
_NOT_PROSE = regex.compile(
    r"""[ \t]* (?:
      (?:From|To|Cc|CC|Bcc|Date|Sent|Subject|Reply-To|Message-ID|MIME-Version|Content-[\w-]+|X-[\w-]+) : \s  # mail
    | (?:发件人|收件人|抄送|发送时间|主题) [:：]
    | (?=.*[\d,]) (?:On\ .*\ wrote|.*写道) \ ?[:：] \s*$  # the line above a quoted mail
    | \[[^\]^]+\]: \s  # a link definition that the parser refused
    | ::: | !!! | import\ .*\ from\ ["'] | export\ (?:const|default)\b  # directives, and MDX
    )""",
    regex.VERBOSE,
)
_SIGNATURE = regex.compile(r"(?m)^-- {0,2}\n(?:[^\n]*\S[^\n]*(?:\n|\Z))*")
_FORWARDED = regex.compile(r"(?mi)^-{2,} ?(?:original message|forwarded message|原始邮件) ?-{2,} *$")


def _for_parser(text: str) -> str:
    """The text with LF for each line end, and without a byte order mark. Every character keeps its offset."""
    text = text.replace("\r\n", " \n").replace("\r", "\n")
    return "\n" + text[1:] if text.startswith("\ufeff") else text


def _open_lines(tokens: list[Token], lines: list[str]) -> list[int]:
    """The lines that decide how later ones are parsed: the last outermost block's, and any after it.

    Of a long block, only its last line and the first lines of the blocks that hold that one are needed.
    """
    maps = [(token.level, *token.map) for token in tokens if token.map]
    first = max((start for level, start, _ in maps if level == 0), default=0)
    if sum(map(len, lines[first:])) <= MAX_CONTEXT:
        return list(range(first, len(lines)))
    last = max((number for number, line in enumerate(lines) if line.strip()), default=len(lines) - 1)
    kept = {last, len(lines) - 1}
    for start in [*(start for _, start, end in maps if start <= last < end), last]:
        kept.add(start)
        if start > first and not lines[start - 1].strip():
            kept.add(start - 1)
    kept.update(token.map[1] for token in tokens if token.type == "thead_open" and token.map and token.map[0] >= first)
    return sorted(kept)


class _Document:
    """The lines that have just arrived, after those that `MarkdownReader` has kept from earlier."""

    def __init__(self, text: str, new_from: int, at_start: bool, is_markdown: bool) -> None:
        self.text, self.new_from = text, new_from
        self.blocks = parse_blocks(text, at_start, is_markdown)
        self.lines: list[str] = _LINE.findall(text)
        self.starts = [match.start() for match in _LINE.finditer(text)] + [len(text)]
        self._content_end = len(text.rstrip())
        forwarded = _FORWARDED.search(text)
        self.forwarded_from = forwarded.start() if forwarded else len(text)
        self._signatures = [match.span() for match in _SIGNATURE.finditer(text, 0, self.blocks.markdown_from)]

    def _content(self, token: Token, search_from: int) -> Span | None:
        """Where an inline token's content is in the text. The parser gives only its lines."""
        assert token.map
        start, end = max(search_from, self.starts[token.map[0]]), self.starts[token.map[1]]
        first, *rest = (line.strip() for line in token.content.strip().split("\n"))
        if not rest and first not in self.text[start:end]:
            first = first.replace("|", "\\|")  # the parser takes this escape out of a table's cell
        start = self.text.find(first, start, end)
        if start < 0 or not first:
            return None
        if not rest:
            return start, start + len(first)
        return start, start + len(self.text[start:end].rstrip())

    def _is_prose(self, line_number: int, in_quote: bool) -> bool:
        line, start = self.lines[line_number], self.starts[line_number]
        # In a mail, the line under a quotation is the answer. In Markdown, it continues the quotation.
        if in_quote and (start >= self.blocks.markdown_from or _QUOTED.match(line)):
            return False
        in_signature = any(first <= start < last for first, last in self._signatures)
        return self.new_from <= start < self.forwarded_from and not in_signature and not _NOT_PROSE.match(line)

    def _markup(self, start: int, end: int) -> tuple[list[Markup], list[Span]]:
        """What to hide in a paragraph, including the indentation and quote marks of its lines, and what to fix."""
        content = self.text[start:end]
        may_go_on = end >= self._content_end and self.text.count("\n", end) == 1
        blanked = _LINE_PREFIX.sub(lambda prefix: " " * len(prefix[0]), content)
        inline, fixed = find_inline_markup(blanked, may_go_on)
        prefixes = [Markup(prefix.start(), prefix.end(), opens=False) for prefix in _LINE_PREFIX.finditer(content)]
        hidden: list[Markup] = []
        for markup in sorted(inline + prefixes):
            if not hidden or hidden[-1].end <= start + markup.start:
                hidden.append(Markup(start + markup.start, start + markup.end, markup.opens))
        return hidden, [(start + first, start + last) for first, last in fixed]

    def _layouts(self, token: Token, content: Span, is_fragment: bool, in_quote: bool) -> Iterator[PassageLayout]:
        """A layout for each run of an inline token's lines that is prose, with offsets into the new lines."""
        assert token.map
        hidden, fixed = self._markup(*content)
        joins_lines = content[0] >= self.blocks.markdown_from
        for is_prose, run in groupby(range(*token.map), lambda number: self._is_prose(number, in_quote)):
            numbers = list(run)
            if not is_prose:
                continue
            start, end = max(content[0], self.starts[numbers[0]]), min(content[1], self.starts[numbers[-1] + 1])
            keeps_first_letter = is_fragment
            if numbers[0] > token.map[0]:
                previous = self.lines[numbers[0] - 1]
                keeps_first_letter = goes_on(previous.rstrip("\n"), self.text[start:end], joins_lines)
            layout = PassageLayout(start - self.new_from, end - self.new_from, [], [], keeps_first_letter, joins_lines)
            for markup in hidden:
                if markup.start < end and start < markup.end:
                    layout.hidden.append(Markup(*self._clipped(markup.start, markup.end, layout), markup.opens))
            for first, last in fixed:
                if first < end and start < last:
                    layout.fixed.append(self._clipped(first, last, layout))
            yield layout

    def _clipped(self, start: int, end: int, layout: PassageLayout) -> Span:
        """The part of a span that lies in a passage, with offsets into the new lines."""
        return max(start - self.new_from, layout.start), min(end - self.new_from, layout.end)

    def layouts(self) -> Iterator[PassageLayout]:
        """Those of the passages in the new lines, in order."""
        parents: list[Token] = []
        done = 0
        for token in self.blocks.tokens:
            if token.nesting == 1:
                parents.append(token)
            elif token.nesting == -1:
                parents.pop()
            elif token.type == "inline" and token.map and self.starts[token.map[1]] > self.new_from:
                content = self._content(token, done)
                if content:
                    done = content[1]
                    is_fragment = any(parent.tag in ("li", "table") or parent.markup[:1] == "#" for parent in parents)
                    yield from self._layouts(token, content, is_fragment, any(map(self._is_quotation, parents)))

    def _is_quotation(self, token: Token) -> bool:
        """Whether a token opens someone else's words, and not a callout such as `> **Note:**`."""
        return token.tag == "blockquote" and token.map is not None and not _CALLOUT.match(self.lines[token.map[0]])


class MarkdownReader:
    """Finds the prose of one document. Call `read` with its blocks of whole lines, in order.

    With `is_markdown` false, the text may be plain prose or a mail until it shows a sign of Markdown. Up to there, an
    indented sentence is prose, and a short line ends a sentence.
    """

    def __init__(self, is_markdown: bool) -> None:
        self._is_markdown = is_markdown
        self._context = ""  # the earlier lines that are parsed again with the next ones
        self._at_start = True  # whether the context starts where the document does
        self._forwarded = False  # whether the rest is a forwarded or quoted mail

    def read(self, block: str) -> list[PassageLayout]:
        """The passages of the next block, with offsets into it."""
        if self._forwarded or not block:
            return []
        text = self._context + _for_parser(block)
        document = _Document(text, len(self._context), self._at_start, self._is_markdown)
        layouts = list(document.layouts())

        kept = _open_lines(document.blocks.tokens, document.lines)
        signature = _SIGNATURE.search(text, max(0, text.rfind("\n--")))
        if signature and signature.end() == len(text):  # its first line may have been taken for a heading's underline
            kept = sorted({*kept, text.count("\n", 0, signature.start())})
        self._context = "".join(document.lines[number] for number in kept)
        self._at_start = self._at_start and not text[: document.starts[kept[0]]].strip()
        self._is_markdown = document.blocks.markdown_from < len(text)
        self._forwarded = document.forwarded_from < len(text)
        return layouts
