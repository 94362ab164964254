"""fairseq-generate and fairseq-interactive."""

import pytest
from commands import fairseq, run, train
from toy_task import write_jsonl


def like(model, folder, text):
    (folder / "text").write_text(text)
    run("multiref", "prepare", "--test", folder / "text", "--like", model, "--out", folder / "bin")
    return folder / "bin"


def fixed(lines):
    return [line.replace("z", "y") for line in lines]


def test_one_output_per_record_with_repeats_and_missing_references(toy_model, tmp_path):
    text = "1\tabxc\tabyc\tabzc\n2\tdefgxh\t无法标注\n3\tabxc\t没有错误\n4\thxgf\n"
    result = fairseq("generate", like(toy_model, tmp_path, text), "--path", toy_model)
    assert result.lines("S") == ["abxc", "defgxh", "abxc", "hxgf"]
    assert fixed(result.lines("D")) == ["abyc", "defgyh", "abyc", "hygf"]


def test_a_test_set_without_references(toy_model, tmp_path):
    result = fairseq("generate", like(toy_model, tmp_path, "abxc\n" * 11), "--path", toy_model, "--nbest", 2)
    assert fixed(result.lines("D")[::2]) == ["abyc"] * 11
    assert result.lines("D")[1::2] == [pieces.replace(" ", "") for pieces in result.lines("H")[1::2]]
    assert not result.lines("T")


@pytest.mark.parametrize("flags", [[], ["--buffer-size", 9, "--batch-size", 2], ["--bf16"]])
def test_typed_lines_keep_what_the_model_cannot_see(toy, toy_model, flags):
    lines = ["gfedx", "  abxc ", "", "\tabxc", "hxgf"]
    result = fairseq("interactive", toy, "--path", toy_model, *flags, stdin="\ufeff" + "\r\n".join(lines))
    assert fixed(result.lines("D")) == [line.replace("x", "y") for line in lines]


def test_unknown_characters_come_back_in_both_commands(toy, toy_model, tmp_path):
    lines = ["“abxc", "👩abxc", "abxcd中"]
    typed = fairseq("interactive", toy, "--path", toy_model, "--buffer-size", 3, stdin="\n".join(lines))
    stored = fairseq("generate", like(toy_model, tmp_path, "\n".join(lines)), "--path", toy_model)
    assert typed.lines("D") == stored.lines("D")
    assert all(mark in line for mark, line in zip("“👩中", typed.lines("D"), strict=True))
    assert stored.lines("S") == lines


def test_an_output_that_runs_away_is_limited_by_its_source_and_not_used(tmp_path):
    """A model that has only learnt to write 'a'."""
    corpus = write_jsonl(tmp_path / "c", [("b" * size, ["a" * 500]) for size in (3, 150)])
    run("multiref", "prepare", "--train", corpus, "--valid", corpus, "--characters", "--out", tmp_path / "bin")
    train(tmp_path / "bin", tmp_path, "--max-update", 10, "--eval-metric", "gleu", "--validate-interval", 99)
    assert (tmp_path / "valid.10.txt").read_text().split()[1] == "b" * 150

    flags = ["--path", tmp_path / "checkpoint_last.pt", "--gen-subset", "valid", "--beam", 1]
    default, short, stock = (
        fairseq("generate", tmp_path / "bin", *flags, *limit)
        for limit in ([], ["--max-len-b", 9], ["--max-len-b", 200])
    )
    for result, lengths in ((default, [2 * 4 + 20, 2 * 151 + 20]), (short, [9, 9]), (stock, [200, 200])):
        assert [len(pieces.split()) for pieces in result.lines("H")] == lengths
    assert default.lines("D") == default.lines("S") and short.lines("D")[1] == "b" * 150
    assert "for ids 0 1 (2 of 2 lines so far)" in default.out + default.err


def test_a_line_over_the_models_limit_is_decoded_in_parts(toy, toy_model, tmp_path):
    lines = ["abxc ", "  ".join(["abxcd", "hxgfe"] * 128), " hxgf"]
    typed = fairseq(
        "interactive", toy, "--path", toy_model, "--buffer-size", 2, "--max-tokens", 500, stdin="\n".join(lines)
    )
    assert fixed(typed.lines("D")) == ["abyc ", lines[1], " hygf"]  # each word lies at a cut, where no edit is trusted
    assert fixed(typed.lines("H"))[1] == " ".join("abycdhygfe" * 128)
    assert len(typed.lines("P")[1].split()) == 1280 + 1
    stored = fairseq("generate", like(toy_model, tmp_path, lines[1]), "--path", toy_model)
    assert stored.lines("H") == typed.lines("H")[1:2] and stored.lines("D") == lines[1:2]


def test_without_splitting_such_a_line_is_refused_or_skipped(toy, toy_model):
    flags = ["--path", toy_model, "--buffer-size", 3, "--split-sentences", "never"]
    text = "\n".join(["abxc ", "a" * 2000, " hxgf"])
    fairseq("interactive", toy, *flags, stdin=text, check=False).refuses("2001 tokens", "1024")
    result = fairseq("interactive", toy, *flags, "--skip-invalid-size-inputs-valid-test", stdin=text)
    assert fixed(result.lines("D")) == ["abyc ", " hygf"]


def test_shards_share_the_sentences_even_of_one_batch(toy, toy_model, tmp_path):
    flags = ["--path", toy_model, "--num-shards", 2, "--shard-id"]
    shards = [fairseq("generate", toy, *flags, shard).lines("S") for shard in (0, 1)]
    assert list(map(len, shards)) == [20, 20] and len({*shards[0], *shards[1]}) == 40
    fairseq("generate", toy, *flags, 2, check=False).refuses("--shard-id")


def test_an_nbest_list_holds_no_text_twice(toy, toy_model, tmp_path):
    """The model's changes to unknown characters are left out, so most of its hypotheses give one text."""
    lines = ["中文字", "abxc", "汉语词"]
    flags = ["--path", toy_model, "--beam", 8, "--nbest", 4]
    typed = fairseq("interactive", toy, *flags, "--buffer-size", 3, stdin="\n".join(lines))
    stored = fairseq("generate", like(toy_model, tmp_path, "\n".join(lines)), *flags)
    for result in (typed, stored):
        rows = [line.split("\t") for line in result.out.splitlines() if line.startswith("D-")]
        lists = [[text for key, _, text in rows if key == f"D-{number}"] for number in range(3)]
        assert all(len(set(texts)) == len(texts) for texts in lists)
        assert len(lists[0]) < 4 == len(lists[1])
        assert "中文字" in lists[0][0] and "汉语词" in lists[2][0]


def test_references_can_be_scored(toy, toy_model):
    result = fairseq("generate", toy, "--path", toy_model, "--score-reference")
    assert result.lines("D") == result.lines("T") != []


def test_fairseqs_other_searches_still_work(toy, toy_model):
    def typed(text, *flags):
        return fairseq("interactive", toy, "--path", toy_model, *flags, stdin=text)

    samples = typed("abxcd", "--sampling", "--sampling-topk", 1, "--beam", 3, "--nbest", 3)
    assert fixed(samples.lines("D")) == ["abycd"] * 3
    assert "z" in typed("abxc\tz", "--constraints").lines("D")[0]
    assert len(typed("abxc", "--print-alignment").lines("A")[0].split()) == 4
