"""Reading the data that index.html embeds for its scripts."""

import json
import re


def read_script_data(results_directory):
    html = (results_directory / "index.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'id="data">(.*?)</script>', html, re.DOTALL)[1])
