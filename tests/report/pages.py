"""Reads the questions and replies that an HTML page holds packed."""

import base64
import gzip
import re


def data_in(page):
    """As the text of their JSON."""
    (packed,) = re.findall(r'<script id="data".*?>(.*?)</script>', page)
    return gzip.decompress(base64.b64decode(packed)).decode()
