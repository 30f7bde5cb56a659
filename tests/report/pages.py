"""Reads the questions and replies of an HTML page."""

import base64
import gzip
import re

MARKUP = "</script><!--<script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\">"


def data_in(page):
    """Those that it holds packed, as the text of their JSON."""
    (packed,) = re.findall(r'<script id="data".*?>(.*?)</script>', page)
    return gzip.decompress(base64.b64decode(packed)).decode()


def shown_ids(page):
    return set(page.locator("article .id").all_inner_texts())
