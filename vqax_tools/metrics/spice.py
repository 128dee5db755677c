"""SPICE (Anderson et al. 2016): the F-score of the objects, attributes and relations that sentences name.

It runs only through the reference scorer, which is a Java program that needs Stanford CoreNLP. Nothing is downloaded.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from vqax_tools.errors import VqaxError
from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.reference_files import reference_file
from vqax_tools.metrics.score import Score

CORENLP_JARS = ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar")
_NEWEST_JAVA = 14  # later ones lack the JavaScript engine that the scorer formats its output with


def why_unavailable() -> str | None:
    """What this machine lacks for SPICE, or None."""
    folder = os.environ.get("VQAX_CORENLP")
    if not folder:
        return "it needs CoreNLP 3.6.0, named by VQAX_CORENLP"
    for jar in CORENLP_JARS:
        if not Path(folder, jar).is_file():
            return f"VQAX_CORENLP has no {jar}"
    java = _find_java()
    if not java:
        return "it needs Java, on the PATH or named by VQAX_JAVA"
    version = _major_version(java)
    if version and version > _NEWEST_JAVA:
        return f"it needs Java {_NEWEST_JAVA} or older, named by VQAX_JAVA, and found {version}"
    return None


def spice(texts: Texts) -> Score:
    """The mean F-score. Raises a `VqaxError` if the scorer is not available or fails."""
    reason = why_unavailable()
    if reason:
        raise VqaxError(f"SPICE is not available: {reason}.")
    items = []
    for number, hypothesis in enumerate(texts.tokenized_hypotheses):
        items.append({"image_id": number, "test": hypothesis, "refs": texts.tokenized_references[number]})
    f_score_of_item = {int(result["image_id"]): result["scores"]["All"]["f"] for result in _run_scorer(items)}
    return Score.mean_of([f_score_of_item[number] for number in range(len(items))])


def _find_java() -> str | None:
    return shutil.which(os.environ.get("VQAX_JAVA", "java"))


def _major_version(java: str) -> int | None:
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    match = re.search(r'version "(?:1\.)?(\d+)', banner)  # Java 8 calls itself 1.8
    return int(match[1]) if match else None


def _run_scorer(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    corenlp_jars = [Path(os.environ["VQAX_CORENLP"], jar) for jar in CORENLP_JARS]
    class_path = os.pathsep.join(str(jar) for jar in [reference_file("spice/spice-1.0.jar"), *corenlp_jars])
    scorer = [str(_find_java()), "-Xmx8G", "-cp", class_path, "edu.anu.spice.SpiceScorer"]
    with tempfile.TemporaryDirectory() as scratch:
        input_file = Path(scratch, "in.json")
        output_file = Path(scratch, "out.json")
        input_file.write_text(json.dumps(items))
        arguments = [str(input_file), "-out", str(output_file), "-subset", "-silent"]
        process = subprocess.run([*scorer, *arguments], capture_output=True, text=True)
        if process.returncode or not output_file.exists():
            raise VqaxError(f"The SPICE scorer failed. Unset VQAX_CORENLP to go without it.\n{process.stderr[-600:]}")
        return json.loads(output_file.read_text())


SPICE = Metric(
    titles={"spice": "SPICE"},
    needs=Texts,
    compute=lambda texts: {"spice": spice(texts)},
    higher_is_better=True,
    why_unavailable=why_unavailable,
)
