"""SPICE (Anderson et al. 2016), only ever through the reference scorer. Nothing is downloaded."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from vqax_tools.errors import VqaxError
from vqax_tools.metrics.reference_files import reference_file
from vqax_tools.metrics.score import Score
from vqax_tools.metrics.text import tokenize_all

CORENLP_JARS = ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar")
_NEWEST_JAVA = 14  # later ones lack the JavaScript engine that the scorer formats its output with


def _java() -> str | None:
    return shutil.which(os.environ.get("VQAX_JAVA", "java"))


def why_unavailable() -> str | None:
    if not (folder := os.environ.get("VQAX_CORENLP")):
        return "it needs CoreNLP 3.6.0, named by VQAX_CORENLP"
    if missing := [jar for jar in CORENLP_JARS if not Path(folder, jar).is_file()]:
        return f"VQAX_CORENLP has no {missing[0]}"
    if not (java := _java()):
        return "it needs Java, on the PATH or named by VQAX_JAVA"
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    if (version := re.search(r'version "(?:1\.)?(\d+)', banner)) and int(version[1]) > _NEWEST_JAVA:
        return f"it needs Java {_NEWEST_JAVA} or older, named by VQAX_JAVA, and found {version[1]}"
    return None


def spice(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Score:
    if reason := why_unavailable():
        raise VqaxError(f"SPICE is not available: {reason}.")
    tokens = zip(*tokenize_all(hypotheses, references), strict=True)
    items = [{"image_id": n, "test": text, "refs": texts} for n, (text, texts) in enumerate(tokens)]
    jars = [reference_file("spice/spice-1.0.jar"), *(Path(os.environ["VQAX_CORENLP"], jar) for jar in CORENLP_JARS)]
    with tempfile.TemporaryDirectory() as scratch:
        (given := Path(scratch, "in.json")).write_text(json.dumps(items))
        scorer = [str(_java()), "-Xmx8G", "-cp", os.pathsep.join(map(str, jars)), "edu.anu.spice.SpiceScorer"]
        options = [str(given), "-out", str(out := Path(scratch, "out.json")), "-subset", "-silent"]
        done = subprocess.run([*scorer, *options], capture_output=True, text=True)
        if done.returncode or not out.exists():
            raise VqaxError(f"The SPICE scorer failed. Unset VQAX_CORENLP to go without it.\n{done.stderr[-600:]}")
        by_item = {int(entry["image_id"]): entry["scores"]["All"]["f"] for entry in json.loads(out.read_text())}
    return Score.mean_of([by_item[n] for n in range(len(items))])
