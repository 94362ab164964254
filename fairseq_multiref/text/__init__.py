"""Text by itself: edits, languages, sentences and tokenizers. Nothing here imports torch."""
