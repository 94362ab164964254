"""The characters that count as punctuation."""

import string

# The list that Chinese GEC's tools share, which lacks 。 and 《. ChERRANT looks up substrings, so order matters.
WIDE_PUNCTUATION = (
    "！？｡＂＃＄％＆＇（）＊＋，－／：；＜＝＞＠［＼］＾＿｀｛｜｝～｟｠｢｣､、〃》「」『』【】〔〕〖〗〘〙〚〛〜〝〞〟"
)
PUNCTUATION = WIDE_PUNCTUATION + "〰〾〿–—‘'‛“”„‟…‧﹏" + string.punctuation
