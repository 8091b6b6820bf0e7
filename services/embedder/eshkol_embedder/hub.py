"""Finds a hub's model in the hub's cache, and uses the network only if it is not all there."""

import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import constants, hf_hub_download, model_info, try_to_load_from_cache
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils.tqdm import tqdm

from eshkol_common.models import ALIASES
from eshkol_serving.launch import report_progress

_SETTINGS = re.compile(r"(\d+_\w+/)?[^/]+\.(json|txt|model|codes)")
_WEIGHTS = [
    re.compile(r"(\d+_\w+/)?model(-\d+-of-\d+)?\.safetensors"),
    re.compile(r"(\d+_\w+/)?pytorch_model(-\d+-of-\d+)?\.bin"),
]
_log = logging.getLogger("eshkol")


class _Progress(tqdm):
    """The hub's own bar, which also tells a supervising parent."""

    def __init__(self, *, total: int | None = None, initial: int = 0, **options: Any) -> None:
        super().__init__(total=total, initial=initial, **options)  # type: ignore[no-untyped-call]
        self._bytes = [initial, total or 0]

    def update(self, n: Any = 1) -> None:
        super().update(n)
        self._bytes[0] += int(n)
        report_progress(*self._bytes)


def snapshot(name: str) -> Path:
    """The folder of the model's files, which is named after their commit."""
    config = try_to_load_from_cache(name, "config.json")
    folder = Path(config).parent if isinstance(config, str) else None
    usable = folder if folder and _has_network_and_vocabulary(folder) else None
    if usable and _has_its_pooling(name, usable):
        return usable
    try:
        return _download(name)
    except Exception as error:  # the hub and its HTTP library share no base class
        if not usable:
            raise
        _log.warning("cannot ask the hub whether %s has more files: %s", name, type(error).__name__)
        return usable


def _has_network_and_vocabulary(folder: Path) -> bool:
    shards = [path.stem for path in folder.glob("*model-*-of-*")]
    whole = shards and len(shards) >= int(shards[0].rpartition("-")[2])
    weights = whole or any(
        (folder / n).exists() for n in ("model.safetensors", "pytorch_model.bin")
    )
    patterns = ("tokenizer.json", "vocab.*", "*.model")
    return bool(weights) and any(any(folder.glob(pattern)) for pattern in patterns)


def _has_its_pooling(name: str, folder: Path) -> bool:
    """Another program may have fetched the network alone, which would give other vectors."""
    if (folder / "modules.json").exists():
        return any(folder.glob("*_Pooling/config.json"))
    return name == ALIASES["alephbert"] or _absence(folder).exists()


def _absence(folder: Path) -> Path:
    """How the hub's cache records that this commit has no modules.json."""
    return folder.parents[1] / ".no_exist" / folder.name / "modules.json"


def _remove_partial_files(name: str) -> None:
    """A download that was killed leaves its file, which the hub neither resumes nor removes."""
    cache, own = Path(constants.HF_HUB_CACHE), repo_folder_name(repo_id=name, repo_type="model")
    for partial in (cache / own / "blobs").glob("*.incomplete"):
        # A download that is still going holds its file's lock.
        lock = cache / ".locks" / own / f"{partial.name.partition('.')[0]}.lock"
        with suppress(OSError), FileLock(lock, timeout=0):
            partial.unlink()


def _download(name: str) -> Path:
    _remove_partial_files(name)
    files = [file.rfilename for file in model_info(name, timeout=10).siblings or ()]
    folder = Path(hf_hub_download(name, "config.json")).parent
    for file in filter(_SETTINGS.fullmatch, files):
        hf_hub_download(name, file, revision=folder.name)
    # Each folder's weights in one form; and the network's last, so that they show it all arrived.
    for part in sorted({file.rpartition("/")[0] for file in files}, reverse=True):
        here = [file for file in files if file.rpartition("/")[0] == part]
        safe, pickled = (list(filter(form.fullmatch, here)) for form in _WEIGHTS)
        for file in safe or pickled:
            hf_hub_download(name, file, revision=folder.name, tqdm_class=_Progress)
    if "modules.json" not in files:
        with suppress(OSError):
            _absence(folder).parent.mkdir(parents=True, exist_ok=True)
            _absence(folder).touch()
    return folder
