"""Reading the page of `multiref score --html`."""

import html
import json
import re


def table(page, name):
    """The body of a table, as text."""
    body = page.split(f'<table id="{name}">')[1].split("</table>")[0].split("</thead>")[1]
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in body.split("<tr>")[1:]]
    return [[html.unescape(re.sub("<[^>]*>", "", cell)) for cell in row] for row in rows]


def data_of(page):
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', page)[1])
