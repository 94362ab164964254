"""ChERRANT's data files. They are its authors' to distribute, so they are downloaded and not shipped."""

import hashlib
import os
from functools import cache
from pathlib import Path

import platformdirs

from ...errors import InputError

BASE_URL = (
    "https://raw.githubusercontent.com/HillZhang1999/MuCGEC/"
    "39221934ee4ccf07801879136a75dd7e11319977/scorers/ChERRANT/data/"
)
HASHES = {
    "cilin.txt": "d4c707f5d895e00f2223547582f1c2cd8f5888a7cc0d0f687fc28a510b77a6bb",
    "confusion_dict.txt": "aafa202dc451fb79a0a2cfc77b965009daa39d0cedd03e25074c1a35b7ac67b2",
    "chinese_vocab.txt": "c77f4cf5141b1b224f7cbd9b4f152beed487a8846e0c7997d17effe44bdd177f",
}


def table_lines(name: str, encoding: str = "utf-8") -> list[str]:
    """A table's lines, from the folder that MULTIREF_DATA names, or else from the user's cache, after one download."""
    data_folder = os.environ.get("MULTIREF_DATA")
    path = Path(data_folder or platformdirs.user_cache_dir("fairseq-multiref"), name)
    advice = f"Save {BASE_URL}{name} as {path}, or set MULTIREF_DATA to a folder that holds it"
    if not path.exists():
        if data_folder:
            raise InputError(f"ChERRANT's table {name} is not in MULTIREF_DATA. {advice}")
        import pooch

        try:
            pooch.retrieve(BASE_URL + name, HASHES[name], name, path.parent)
        except (OSError, ValueError) as error:
            raise InputError(f"can't download ChERRANT's table {name} ({type(error).__name__}). {advice}") from None
    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != HASHES[name]:
        raise InputError(f"{path} is not ChERRANT's table: its checksum differs. {advice}")
    return data.decode(encoding).replace("\r\n", "\n").strip().split("\n")


@cache
def thesaurus() -> dict[str, str]:
    """Each word's code in the Cilin thesaurus. For a word with several, the last counts."""
    rows = (line.split(" ") for line in table_lines("cilin.txt", "gbk"))
    return {word: row[0] for row in rows for word in row[1:]}


@cache
def confusions() -> dict[str, str]:
    """For each character, those that it is mistaken for, with spaces between them."""
    rows = (line.partition(" ") for line in table_lines("confusion_dict.txt"))
    return {character: others for character, _, others in rows}
