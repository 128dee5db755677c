"""The folder of one run: what is in it, whether it is this run's, and how it is brought to its finished state."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from vqax_baselines.checkpoint import (
    MODEL_FILE,
    Checkpoint,
    Recipe,
    load_checkpoint,
    load_tensors,
    make_header,
    not_a_checkpoint,
    save_tensors,
)
from vqax_baselines.hardware import Hardware
from vqax_baselines.training.curves import plot_curves
from vqax_baselines.training.log import LogEntry, Snapshot
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import write_file
from vqax_tools.io.permissions import is_read_only, require_writable

RESUME_FILE = "resume.safetensors"
LOG_FILE = "log.jsonl"
CURVES_FILE = "curves.svg"

_FILES = (MODEL_FILE, RESUME_FILE, LOG_FILE, CURVES_FILE)
_SCRATCH_FILE = re.compile(r"\.(?P<of>.+)\.[0-9a-f]{8}\.tmp")  # as `replacing_file` names them


class _EarlierRun(NamedTuple):
    checkpoint: Checkpoint
    log: list[LogEntry]
    is_finished: bool


class RunFolder:
    """All processes of a run make the same calls, and only the first touches the disk.

    Raises:
        VqaxError: The folder holds something other than a run with this recipe, or is read-only.
    """

    def __init__(self, path: Path, recipe: Recipe, hardware: Hardware) -> None:
        self.path = path
        self._recipe = recipe
        self._writes = hardware.is_first
        self._earlier = hardware.from_first(_read_earlier_run(path) if hardware.is_first else None)
        if self._earlier:
            self._require_same(self._earlier.checkpoint.recipe.settings, recipe.settings)
            self._require_same(msgspec.structs.asdict(self._earlier.checkpoint.recipe), msgspec.structs.asdict(recipe))
        if self.finished_log() is None:
            require_writable(path)

    def finished_log(self) -> list[LogEntry] | None:
        """The log, if the run was finished before."""
        if self._earlier and self._earlier.is_finished:
            return self._earlier.log
        return None

    def load_progress(self, state: Mapping[str, Any]) -> Snapshot | None:
        """Where an interrupted run stood. `state` is what its tensors depend on, and must be as it was then."""
        if self._earlier is None:
            return None
        self._require_same(self._earlier.checkpoint.state, msgspec.to_builtins(state))
        return Snapshot(self._earlier.log, self._earlier.checkpoint.tensors)

    def save_progress(self, state: Mapping[str, Any], snapshot: Snapshot) -> None:
        if self._writes:
            header = {"recipe": make_header(self._recipe, state), "log": snapshot.log}
            save_tensors(self.path / RESUME_FILE, snapshot.tensors, header)
            self._write_log(snapshot.log)

    def save_model(self, state: Mapping[str, Any], snapshot: Snapshot) -> None:
        """From here on, the run counts as finished."""
        if self._writes:
            save_tensors(self.path / MODEL_FILE, snapshot.tensors, make_header(self._recipe, state))
            if snapshot.log:
                self._write_log(snapshot.log)

    def close(self, log: Sequence[LogEntry]) -> list[str]:
        """Draw a finished run's curves, remove what it no longer needs, and return any notes.

        Repeating the command does this again, in case it was cut short.
        """
        if not self._writes or is_read_only(self.path):
            return []
        notes = []
        has_curves = (self.path / CURVES_FILE).exists() and not (self.path / RESUME_FILE).exists()
        if log and not has_curves:
            try:
                write_file(self.path / CURVES_FILE, plot_curves(log))
            except ImportError:
                notes.append(f"matplotlib is not installed, so {CURVES_FILE} was not drawn. {LOG_FILE} has its data.")

        (self.path / RESUME_FILE).unlink(missing_ok=True)
        for path in self.path.iterdir():
            scratch = _SCRATCH_FILE.fullmatch(path.name)
            if scratch and scratch["of"] in _FILES:
                path.unlink()
        return notes

    def _write_log(self, log: Sequence[LogEntry]) -> None:
        write_file(self.path / LOG_FILE, msgspec.json.Encoder().encode_lines(log))

    def _require_same(self, earlier: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
        for name, value in wanted.items():
            if earlier.get(name) != value:
                raise VqaxError(
                    f"{self.path} holds a run with another {name} ({str(earlier.get(name))[:64]}). "
                    "Repeat its options to resume, or choose another --out."
                )


def _read_earlier_run(folder: Path) -> _EarlierRun | None:
    if (folder / MODEL_FILE).exists():
        return _EarlierRun(load_checkpoint(folder), _read_log(folder / LOG_FILE), is_finished=True)

    path = folder / RESUME_FILE
    if path.exists():
        tensors, header = load_tensors(path)
        try:
            log = msgspec.convert(header.get("log"), list[LogEntry])
        except msgspec.ValidationError as error:
            raise not_a_checkpoint(path, error) from None
        return _EarlierRun(Checkpoint.from_header(path, header.get("recipe"), tensors), log, is_finished=False)

    if folder.exists() and not _has_only_hidden_files(folder):
        raise VqaxError(f"{folder} exists and is not a run, so it is left alone. Choose another --out.")
    return None


def _has_only_hidden_files(folder: Path) -> bool:
    return folder.is_dir() and all(path.name.startswith(".") for path in folder.iterdir())


def _read_log(path: Path) -> list[LogEntry]:
    if not path.exists():
        return []
    try:
        return msgspec.json.Decoder(LogEntry).decode_lines(path.read_bytes())
    except msgspec.DecodeError as error:
        raise VqaxError(f"{path} is damaged: {error}. Remove it; the model does not need it.") from None
