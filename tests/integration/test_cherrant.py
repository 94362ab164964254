import csv
import functools
import http.server
import json
import threading

import pytest
from commands import run
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.corpus.m2 import format_m2
from fairseq_multiref.errors import InputError
from fairseq_multiref.scoring import Scorer, Settings, read_hypotheses
from fairseq_multiref.scoring.cherrant import costs, tables

pytestmark = pytest.mark.usefixtures("cherrant_tables")


@pytest.mark.parametrize(
    ("corpus", "golden"),
    [
        ("mucgec/MuCGEC_dev.txt", "mucgec_dev.ref.m2"),
        ("mucgec/example_pred_dev.txt", "mucgec_dev.example_pred.m2"),
        ("nacgec/nacgec.dev.ref.para", "nacgec_dev.ref.m2"),
    ],
)
def test_m2_output_is_the_official_one(shared, tmp_path, corpus, golden):
    run(
        "multiref",
        "score",
        "--metric",
        "cherrant",
        "--gold",
        shared / "data" / corpus,
        "--write-gold-m2",
        tmp_path / "m2",
    )
    assert (tmp_path / "m2").read_bytes() == (shared / "golden" / "cherrant" / golden).read_bytes()


def test_mucgec_example_by_sentence_and_type(shared):
    data, golden = shared / "data" / "mucgec", shared / "golden" / "cherrant"
    files = ["--gold", data / "MuCGEC_dev.txt", "--hyp", data / "example_pred_dev.txt"]
    report = json.loads(
        run("multiref", "score", "--preset", "MuCGEC", *files, "--json", "--by-type", "--per-sentence").out
    )
    assert [report[key] for key in ("tp", "fp", "fn", "precision", "recall", "f")] == [
        1084,
        1635,
        3003,
        0.3987,
        0.2652,
        0.3622,
    ]
    official = [line.split() for line in (golden / "mucgec_dev.score_cat1.txt").read_text().splitlines()[3:7]]
    assert {kind: list(values.values()) for kind, values in report["types"].items()} == {
        row[0]: list(map(float, row[1:])) for row in official
    }
    for index, *row in list(csv.reader((golden / "mucgec_dev.per_sentence.tsv").open(), delimiter="\t"))[1:]:
        ours = list(report["sentences"][int(index)].values())
        assert ours[0] is None or ours == list(map(int, row))


VARIANTS = {
    "default": {},
    "-ds": {"mode": "span-detection"},
    "-dt": {"mode": "token-detection"},
    "-cse": {"mode": "typed-correction"},
    "--max_answer_num 1": {"max_references": 1},
    "--max_answer_num 2": {"max_references": 2},
    "--reference_num 2": {"only_references": 2},
    "-b 1": {"beta": 1},
    "both m2 files made with -s first": {"alignments": "first"},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_official_options(shared, variant):
    golden = shared / "golden" / "cherrant"
    gold = shared / "data" / "mucgec" / "MuCGEC_dev.txt" if "first" in variant else golden / "mucgec_dev.ref.m2"
    hypotheses = read_hypotheses(shared / "data" / "mucgec" / "example_pred_dev.txt", 1137)
    score = Scorer(read_corpus(gold), Settings("cherrant", **VARIANTS[variant])).score(hypotheses)
    rows = {
        name: list(map(float, row))
        for name, *row in list(csv.reader((golden / "mucgec_dev.score_variants.tsv").open(), delimiter="\t"))[1:]
    }
    assert list(score.values.values())[:6] == rows[variant]


def plain_costs(source, target):
    """The table, cell by cell, as the metric defines it."""
    tokens = sorted({*source, *target})
    price = costs.COSTS[costs.cost_classes(tokens)]
    table = [[float(i + j) for j in range(len(target) + 1)] for i in range(len(source) + 1)]
    for i, old in enumerate(source, 1):
        for j, new in enumerate(target, 1):
            options = [
                table[i - 1][j - 1] + price[tokens.index(old), tokens.index(new)],
                table[i][j - 1] + 1,
                table[i - 1][j] + 1,
            ]
            for size in range(2, min(i, j) + 1):
                if table[i - size + 1][j - size + 1] == table[i - size][j - size]:
                    break
                if sorted(source[i - size : i]) == sorted(target[j - size : j]):
                    options.append(table[i - size][j - size] + (size - 1))
                    break
            table[i][j] = table[i - 1][j - 1] if old == new else min(options)
    return table


sentences = st.lists(st.sampled_from("的地得他她了，。a"), min_size=1, max_size=10)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4))
def test_batched_tables_equal_the_plain_ones(pairs):
    pairs = [([*source, "前"], [*target, "后"]) for source, target in pairs]
    for index, table in costs.align(pairs):
        source, target = pairs[index]
        assert table.costs[: len(source) + 1, : len(target) + 1].tolist() == plain_costs(source, target)


@given(sentences, sentences | st.just([]))
def test_the_edits_give_the_target(source, target):
    scorer = Scorer(
        [Record("1", "中文句子" * 3 + "".join(source), ("中文句子" * 3 + "".join(target),))],
        Settings("cherrant", alignments="first"),
    )
    (block,) = scorer.metric.gold_blocks
    assert block.corrected() == [list("中文句子" * 3) + target]


def test_protocols():
    gold = [Record("1", "他买了iPhone手机，很贵。", ("他买了iPhone12手机；很贵。",))]
    assert Scorer(gold, "mucgec").score([gold[0].source]).values["fn"] == 2
    assert Scorer(gold, "fcgec").score(["他买了iPhone12手机很贵"]).values["f"] == 1
    assert "S 他 买 了 iPhone 手 机 ，" in format_m2(Scorer(gold, "nasgec").metric.gold_blocks)
    assert Scorer(gold, "mucgec").score([""]).values["fp"] == 1


def test_fcgec_skips_correct_sentences_and_the_paper_does_not(tmp_path):
    gold = [
        Record("1", "他去了了学校，很高兴。", ("他去了学校；很高兴。",)),
        Record("2", "我喜欢看书。", ("我喜欢看书。",)),
        Record("3", "今天下雨。", ("没有错误",)),
        Record("4", "你来吗。", ("你来吗？",)),  # an error of punctuation is still an error
        Record("5", "天气很好。", ("没有错误", "天气真好。")),
    ]
    outputs = ["他去了学校，很高兴。", "我爱看书。", "明天下雨。", "您来吗。", "天气真好。"]
    fcgec, paper = (Scorer(gold, preset).score(outputs) for preset in ("fcgec", "liu2024"))
    assert [row["reference"] for row in fcgec.sentences] == [0, None, None, 0, 1]
    assert [fcgec.values[key] for key in ("tp", "fp", "fn")] == [2, 1, 0]
    assert [paper.values[key] for key in ("tp", "fp", "fn")] == [2, 3, 2]


def test_fcgec_removes_only_the_marks_that_it_lists():
    scorer = Scorer([Record("1", "《马克·吐温》说：“3-1=2，对吗？”……(是)", ("对",))], "fcgec")
    assert "".join(scorer.metric.gold_blocks[0].tokens) == "马克·吐温说3-1=2对吗是"


@pytest.fixture
def server(cherrant_tables, tmp_path, monkeypatch):
    """The tables on a local web server, and an empty cache."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=cherrant_tables)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        monkeypatch.setattr(tables, "BASE_URL", f"http://127.0.0.1:{running.server_port}/")
        monkeypatch.setattr(tables.platformdirs, "user_cache_dir", lambda name: tmp_path)
        monkeypatch.delenv("MULTIREF_DATA")
        yield running
        running.shutdown()


def test_tables_are_downloaded_once_and_checked(server, tmp_path, monkeypatch):
    lines = tables.table_lines("chinese_vocab.txt")
    monkeypatch.setitem(tables.HASHES, "cilin.txt", "0" * 64)
    with pytest.raises(InputError, match="can't download"):
        tables.table_lines("cilin.txt")
    monkeypatch.setattr(tables, "BASE_URL", tables.BASE_URL + "gone/")
    assert tables.table_lines("chinese_vocab.txt") == lines
    with pytest.raises(InputError, match=f"Save http.* as {tmp_path}/confusion_dict.txt, or set MULTIREF_DATA"):
        tables.table_lines("confusion_dict.txt")
    (tmp_path / "chinese_vocab.txt").write_text("other")
    with pytest.raises(InputError, match="checksum differs"):
        tables.table_lines("chinese_vocab.txt")
    monkeypatch.setenv("MULTIREF_DATA", str(tmp_path))
    with pytest.raises(InputError, match="not in MULTIREF_DATA"):
        tables.table_lines("cilin.txt")
