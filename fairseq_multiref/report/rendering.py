"""Filling in the page templates. They all extend base.html, and all text that goes into them is escaped."""

import base64
import hashlib

import jinja2


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _sha256(text: str) -> str:
    return _base64(hashlib.sha256(text.encode()).digest())


def render(template: str, **variables: object) -> str:
    """The HTML of a template in this package."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"base64": _base64, "sha256": _sha256}
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.get_template(template).render(variables)
    return page.encode(errors="replace").decode()  # a file's name need not be valid Unicode
