"""markdown-it-py's block parser, with rules for front matter, math, and indented prose in plain text."""

from dataclasses import dataclass
from functools import cache

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, code
from markdown_it.token import Token

# These blocks count as open until their end comes, as a code fence does, since a pipe may not have sent it yet.
_FRONT_MATTER = regex.compile(
    r"""(?P<fence>---|\+\+\+) [ \t]*\n
    (?= \s*\Z | \s* (?: [\w"'. -]+[:=] | [\#\[] ) )  # a key follows, or else the line is a horizontal rule
    .*? (?: ^(?:(?P=fence)|\.\.\.)[ \t]*$ | \Z )""",
    regex.VERBOSE | regex.DOTALL | regex.MULTILINE,
)
_MATH = regex.compile(
    r"""\$\$ (?=[ \t]*\n) .*? (?: \$\$ | \Z )
    | \\\[ (?=[ \t]*\n) .*? (?: \\\] | \Z )
    | \$\$ (?![^\n]*\$\$) .*? (?: \$\$ | \n[ \t]*\n | \Z )
    | \\begin\{ (?P<name>(?:equation|align|gather|multline|eqnarray|displaymath|[a-z]?matrix|cases)\w*\*?) \}
      .*? (?: \\end\{(?P=name)\} | \Z )""",
    regex.VERBOSE | regex.DOTALL,
)
# A line that shows a text to be Markdown: a heading, a code fence, or the line under a table's header.
_MARKDOWN_SIGN = regex.compile(r"(?m)^ {0,3}(?:#{1,6} +\S|```|~~~\w|\|? *:?-{3,}:? *\|)")
_PROSE_START = regex.compile(r"""["“‘'(]?(?:\p{Lu}[\p{Ll}'’]*,?(?: +[\w'’-]+,?){2}|\p{Han}.*[，。！？])""")
_CODE_SIGN = regex.compile(r"[={}<>_\\`|#]|\w\(|;\s*$| --?\w")
_INTRODUCTION = regex.compile(r"(?r)[:：]\s*\Z")


@dataclass
class ParsedBlocks:
    """`markdown_from` is the offset from which the text is known to be Markdown, or its length if it never is."""

    tokens: list[Token]
    markdown_from: int


def _verbatim(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """A block rule for front matter and display math."""
    start = state.bMarks[start_line] + state.tShift[start_line]
    match = None
    if state.env["at_start"] and start_line <= 1 and not state.src[:start].strip():
        match = _FRONT_MATTER.match(state.src, start)
        if match:
            state.env["markdown_from"] = 0
    match = match or _MATH.match(state.src, start)
    if match and not silent:
        state.line = min(end_line, start_line + 1 + match[0].rstrip().count("\n"))
        state.push("verbatim", "", 0).map = [start_line, state.line]
    return bool(match)


def _indented_code(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """The rule for indented code. Until a text has shown itself to be Markdown, an indented sentence is prose."""
    start = state.bMarks[start_line] + state.tShift[start_line]
    if state.is_code_block(start_line) and start < state.env["markdown_from"]:
        line = state.src[start : state.eMarks[start_line]]
        if _PROSE_START.match(line) and not _CODE_SIGN.search(line) and not _INTRODUCTION.match(state.src, 0, start):
            return False
    return code(state, start_line, end_line, silent)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("table")
    parser.block.ruler.at("code", _indented_code)
    parser.block.ruler.after("code", "verbatim", _verbatim, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    return parser


def parse_blocks(text: str, at_start: bool, is_markdown: bool) -> ParsedBlocks:
    """Parses a text whose lines end in LF. `at_start`: it opens the document. `is_markdown`: that is known already."""
    markdown_from = 0
    if not is_markdown:
        sign = _MARKDOWN_SIGN.search(text)
        markdown_from = sign.start() if sign else len(text)
    parser, tokens = _parser(), list[Token]()
    env = {"at_start": at_start, "markdown_from": markdown_from}
    parser.block.parse(text, parser, env, tokens)
    return ParsedBlocks(tokens, env["markdown_from"])
