"""The markup inside one paragraph: what to hide from the model, and what to show it but hold fixed.

markdown-it-py's inline tokens have no offsets, so each of its rules is wrapped to note where it matched.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import regex
from markdown_it import MarkdownIt
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from ...text.projection import Span
from ..passages import Markup

InlineRule = Callable[[StateInline, bool], bool]

_MAY_HAVE_MARKUP = regex.compile(r"[*_~`\[<$\\&]")
_FIXED_RULES = ("backticks", "math_inline", "autolink", "entity", "escape", "image")
_BRACKETS = r"\[(?P<label>(?:[^\[\]\\]|\\.|\[[^\[\]]{0,200}\]){0,1000}+)\]"
# What people mean as a link or an image, and CommonMark doesn't take for one: its target has spaces, or its
# definition comes in a later block of a pipe.
_LOOSE_LINK = regex.compile(rf"!?{_BRACKETS}(?P<target>\((?:[^()\n]|\([^()\n]*\))*+\)?|\[[^\[\]]+\])?", regex.DOTALL)
_FOOTNOTE = regex.compile(r"\[\^[^\]\s]+\](?:(?<=^\[[^\]]*\]):)?")
_CODE_ELEMENT = regex.compile(r"(?is)<(code|kbd|samp|var|tt|pre|script|style|math)\b[^>]*>.{0,2000}?(?:</\1>|\Z)")
# Code, a comment, a tag or a formula whose end may be in a line that hasn't arrived yet.
_UNCLOSED = regex.compile(r"`|<!--|</?[A-Za-z]|(?<!\w)\$\$?[^\s\d]")
_MAX_UNCLOSED = 300  # characters from the end of a paragraph


@dataclass
class InlineMarkup:
    """What was found in `text`. `delimiters` are the marks that may turn out to be emphasis, with their tokens."""

    text: str
    hidden: list[Markup] = field(default_factory=list)
    fixed: list[Span] = field(default_factory=list)
    delimiters: list[tuple[Span, Token]] = field(default_factory=list)

    def add_link(self, start: int, label_end: int, end: int) -> None:
        self.hidden += [Markup(start, start + 1, opens=True), Markup(label_end, end, opens=False)]


def _note(name: str, state: StateInline, start: int, found: InlineMarkup) -> None:
    """Notes that the rule called `name` has just matched from `start` to the state's position."""
    end = state.pos
    if name in _FIXED_RULES:
        found.fixed.append((start, end))
    elif name == "link":
        found.add_link(start, parseLinkLabel(state, start, True), end)
    elif name == "html_inline":
        found.hidden.append(Markup(start, end, opens=not state.src.startswith("</", start)))
        element = _CODE_ELEMENT.match(state.src, start)
        if element:
            found.fixed.append(element.span())
    elif name in ("emphasis", "strikethrough"):
        for token in reversed(state.tokens):  # the rule gave each mark a token of its own
            if end == start:
                break
            found.delimiters.append(((end - len(token.content), end), token))
            end -= len(token.content)


def _noting(name: str, rule: InlineRule) -> InlineRule:
    def noting_rule(state: StateInline, silent: bool) -> bool:
        start, found = state.pos, state.env["found"]
        matched = rule(state, silent)
        if matched and not silent and state.src is found.text:  # an image's description is parsed as another text
            _note(name, state, start, found)
        return matched

    return noting_rule


def _loose_link(state: StateInline, silent: bool) -> bool:
    """An inline rule for the brackets that the parser's own rules for links and images have refused."""
    found: InlineMarkup = state.env["found"]
    if silent or state.src is not found.text:
        return False
    start, limit = state.pos, state.posMax
    footnote = _FOOTNOTE.match(state.src, start, limit)
    match = footnote or _LOOSE_LINK.match(state.src, start, limit)
    if not match:
        return False
    if footnote:
        found.hidden.append(Markup(start, match.end(), opens=False))
    elif match["target"] and state.src[start] == "[":
        found.add_link(start, match.end("label"), match.end())
        state.pos, state.posMax = match.span("label")
        state.level += 1
        state.md.inline.tokenize(state)
        state.level -= 1
    else:  # an image, or `[text]`, whose text may be the name of a link definition
        found.fixed.append(match.span())
    state.pos, state.posMax = match.end(), limit
    return True


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("strikethrough")
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.inline.ruler2.disable("fragments_join")  # it would merge the tokens of unused emphasis marks
    ruler = parser.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        ruler.at(name, _noting(name, rule))
    ruler.after("image", "loose_link", _loose_link)
    return parser


def _unclosed(found: InlineMarkup) -> list[Span]:
    """The rest of the text after the first code span, comment, tag or formula that is still open at its end."""
    text = found.text
    closed = [span for span in found.fixed if text[span[0] : span[1]].strip("`")]
    closed += [(markup.start, markup.end) for markup in found.hidden]
    for opening in _UNCLOSED.finditer(text, max(0, len(text) - _MAX_UNCLOSED)):
        if not any(start <= opening.start() < end for start, end in closed):
            return [(opening.start(), len(text))]
    return []


def find_inline_markup(text: str, may_go_on: bool) -> tuple[list[Markup], list[Span]]:
    """The markup to hide in a paragraph, and the spans to hold fixed. `may_go_on`: more of its lines may follow."""
    if not _MAY_HAVE_MARKUP.search(text):
        return [], []
    found, parser = InlineMarkup(text), _parser()
    parser.inline.parse(text, parser, {"found": found}, [])
    emphasis = [(span, token) for span, token in found.delimiters if token.type != "text" or not token.content]
    # Of `**`, one mark's token says whether it opens or closes, and the other's is left empty.
    openings = {end for (_, end), token in emphasis if token.nesting == 1}
    for (start, end), token in emphasis:
        opens = token.nesting == 1 or (token.nesting == 0 and end + 1 in openings)
        found.hidden.append(Markup(start, end, opens))
    if may_go_on:
        found.fixed += _unclosed(found)
    return found.hidden, found.fixed
