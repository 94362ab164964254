"""Only the prose of Markdown and mail is corrected, however it arrives. The scripted model turns "are" into "is"."""

import string
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import replacing, scripted_corrector

from fairseq_multiref.correction.markdown import reader
from fairseq_multiref.errors import InputError
from fairseq_multiref.text.tokenization import Characters

TOKENIZER = Characters.train(["a b", string.printable, "我很喜欢你他，。"])

# ARE is prose, and must be corrected. Every other "are" must stay.
FRONT_MATTER = ["---\ntitle: it are\n\nnote: it are\n---\n", "+++\ntitle = 'it are'\n+++\n"]
BLOCKS = [
    "# It ARE a heading\n",
    "It ARE a heading\n================\n",
    "```python\nit are\n\n~~~\nit are\n```\n",
    "~~~~\nit are\n~~~\nit are\n~~~~\n",
    "Run it:\n\n    It are code here.\n\n    it are\n",
    "- it ARE one\n  - it ARE two\n\n    ```\n    it are\n    ```\n\n        it are\n- [x] it ARE three\n",
    "1. It ARE one.\n\n   It ARE more.\n2. It ARE two.\n",
    "| it ARE | b |\n|---|---|\n| `it are` | it ARE |\n| it ARE \\| so | it ARE |\n",
    "<!-- it are\n\nit are -->\n",
    '<div class="it are">\nit are\n</div>\n',
    'It ARE <b title="it are">so, it ARE</b> <!-- it are --> and <code>it are</code>.\n',
    "It ARE `it are` and ``it ` are``, and `it are\nit are` so.\n",
    'It ARE [it ARE](./it are.pdf), [it ARE](<it are> "it are") and ![it are](it are.png).\n',
    "It ARE [it ARE][it are], [it are] and [it are][].[^are]\n",
    '[it are]: ./a.md "it are"\n[b]: ./it are.pdf\n',
    "It ARE $x are y$ and \\(x are y\\), and $5 ARE not $6.\n",
    "$$\nx are y\n\n- x are y\n$$\n",
    "\\begin{align}\nx are y\n\\end{align}\n",
    "> It are a quotation.\n> > It are too.\n",
    "> **Note:** It ARE a callout,\n> and it ARE ours.\n",
    "It **ARE** so, it *ARE* so, it ***ARE*** so, and it ~~ARE~~ so.\n",
    "\u3000\n\u3000\u3000It ARE indented as in Chinese.\n",
    "It ARE {{ it are }} and --are and it_are.\n",
]
MAIL = """From: it are <a@b.org>
Subject: it are

\tIt ARE an indented paragraph.

On Friday, it are who wrote:
> it are quoted
It ARE the answer.

Best,
--
it are a signature
it are

It ARE a postscript.

-----Original Message-----
It are older.

It are older.
"""


def corrected(marked, cuts=(), rewrite=None, **options):
    """The correction of a marked text that arrives in blocks, which start at the lines numbered `cuts`."""
    lines = marked.replace("ARE", "are").splitlines(keepends=True)
    blocks = ["".join(lines[start:end]) for start, end in pairwise([0, *sorted(cuts), len(lines)])]
    corrector = scripted_corrector(TOKENIZER, rewrite or replacing("are", "is"), is_tokenized=False, keeps_fixed=True)
    return "".join(block.text for block in corrector.correct_blocks(blocks, **options))


@pytest.mark.parametrize("markup", ["auto", "markdown"])
@pytest.mark.parametrize("marked", FRONT_MATTER + BLOCKS)
def test_only_prose_is_corrected(marked, markup):
    assert corrected(marked, markup=markup) == marked.replace("ARE", "is")


@given(
    front=st.sampled_from(["", *FRONT_MATTER]),
    blocks=st.lists(st.sampled_from(BLOCKS), max_size=4),
    cuts=st.sets(st.integers(1, 30)) | st.just(range(60)),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
    context=st.sampled_from([0, reader.MAX_CONTEXT]),
)
def test_a_pipe_gives_what_the_whole_text_does(front, blocks, cuts, line_end, mark, context):
    marked = mark + (front + "\n".join(blocks)).replace("\n", line_end)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "MAX_CONTEXT", context)
        assert corrected(marked, cuts) == marked.replace("ARE", "is")


@pytest.mark.parametrize("cuts", [(), range(20)])
def test_a_mails_headers_quotations_and_signature_stay(cuts):
    assert corrected(MAIL, cuts) == MAIL.replace("ARE", "is")


def test_plain_takes_every_line_for_prose():
    marked = "```\nit ARE\n```\n> it ARE, but `it are`\n"
    assert corrected(marked, markup="plain") == marked.replace("ARE", "is")
    with pytest.raises(InputError, match="auto, plain, markdown"):
        corrected(marked, markup="rst")


def test_the_model_sees_whole_sentences_without_markup():
    corrector = scripted_corrector(TOKENIZER, is_tokenized=False)
    corrector.correct(["These **option** is in [the\n  guide](a.md), with `run it`."], markup="markdown")
    assert corrector.decoder.seen == ["These option is in the guide, with `run it`."]
    assert corrector.decoder.fixed == [["`run it`"]]


@pytest.mark.parametrize(
    ("source", "old", "new", "expected"),
    [
        ("Two **cat** sat.", "cat", "cats", "Two **cats** sat."),
        ("See **cat** now.", "cat", "a cat", "See a **cat** now."),
        ("See [cat](a.md) now.", "cat", "a cat", "See a [cat](a.md) now."),
        ("*So* we left.", "So", "So,", "*So*, we left."),
        ("See *the* cats now.", "the ", "", None),
        ("我**喜欢**你。", "喜欢", "很喜欢", "我很**喜欢**你。"),
        ("我**喜欢你**他很喜欢。", "你", "，", None),
        ("## an item\n\n- an item", "an item", "An item.", None),
    ],
)
def test_edits_keep_the_markup_working(source, old, new, expected):
    assert corrected(source, rewrite=replacing(old, new), guard_meaning=False) == (expected or source)
