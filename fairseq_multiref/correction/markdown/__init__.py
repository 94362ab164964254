"""Finding the prose in Markdown and in mail, with markdown-it-py."""

from .reader import MarkdownReader

__all__ = ["MarkdownReader"]
