"""The model that the user chose with `dejatui embed`. That it is on record is what turns the tier on."""

import json
import os
from typing import NamedTuple

from dejatui.atomic import replace_file
from dejatui.config import Folders
from dejatui.errors import DejatuiError
from dejatui.index.library import choice_path
from dejatui.semantic.address import completed, is_loopback, server_of
from dejatui.text.sanitise import one_line

FORMAT = 1
LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
ENDPOINT_MODEL = "nomic-embed-text"


class Source(NamedTuple):
    """Where vectors come from."""

    model: str
    url: str = ""
    """Empty for a model that runs in our own process."""
    folder: str = ""
    """Where such a model's files are, once that is known."""
    query_prefix: str = ""
    passage_prefix: str = ""

    @property
    def is_remote(self) -> bool:
        return bool(self.url) and not is_loopback(self.url)

    @property
    def label(self) -> str:
        return one_line(f"{self.model} at {server_of(self.url)}" if self.url else self.model)


class Choice(NamedTuple):
    source: Source
    space: str
    """Names the vectors that can be compared with one another."""
    floor: float
    """The least cosine of a hit."""
    sample: tuple[float, ...]
    """The vector of a fixed sentence, by which the model is recognised."""

    @property
    def dimensions(self) -> int:
        return len(self.sample)


class DamagedChoice(DejatuiError):
    pass


def load_choice(folders: Folders) -> Choice | None:
    path = choice_path(folders)
    try:
        with open(path, encoding="utf-8-sig") as file:
            stored = json.load(file)
        if stored["format"] > FORMAT:
            raise DejatuiError(
                f"{path} was written by a newer dejatui. It was left as it is. Upgrade dejatui to use it."
            )
        source = Source(**{name: str(value) for name, value in stored["source"].items()})
        sample = tuple(map(float, stored["sample"]))
        return Choice(source, str(stored["space"]), float(stored["floor"]), sample)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DamagedChoice(f"{path} is damaged. `dejatui embed` starts afresh.") from None


def save_choice(folders: Folders, choice: Choice) -> None:
    fields = {"format": FORMAT, **choice._asdict(), "source": choice.source._asdict()}
    replace_file(choice_path(folders), json.dumps(fields).encode())


def wanted_source(url: str | None, model: str | None, earlier: Source | None) -> Source:
    """What `embed` should use: by its arguments, then the variables, then the earlier choice."""
    runs_here = model and (model == LOCAL_MODEL or os.path.isdir(os.path.expanduser(model)))
    url, model = url or ("" if runs_here else _variable("URL")), model or _variable("MODEL")
    if not url and (model.startswith(("/", "./", "../", "~")) or os.path.isdir(model)):
        model = os.path.abspath(os.path.expanduser(model))
    elif url:
        url = completed(url)
        model = model or (earlier.model if earlier and earlier.url else ENDPOINT_MODEL)
    elif earlier and earlier.url and model != LOCAL_MODEL:
        url, model = earlier.url, model or earlier.model
    else:
        model = model or (earlier.model if earlier else LOCAL_MODEL)
    same = earlier and (earlier.model, bool(earlier.url)) == (model, bool(url))
    source = earlier._replace(url=url) if earlier and same else Source(model, url)
    return source._replace(
        query_prefix=os.environ.get("DEJA_EMBED_QUERY_PREFIX", source.query_prefix),
        passage_prefix=os.environ.get("DEJA_EMBED_PASSAGE_PREFIX", source.passage_prefix),
    )


def choice_in_force(folders: Folders) -> Choice | None:
    """Outside `embed`, a variable can move an endpoint to another loopback address, and no more."""
    choice = load_choice(folders)
    if choice is None or not choice.source.url:
        return choice
    chosen = choice.source
    named = chosen._replace(
        url=completed(_variable("URL") or chosen.url), model=_variable("MODEL") or chosen.model
    )
    if named.model != chosen.model or (named.is_remote and named.url != chosen.url):
        raise DejatuiError(
            f"The variables name {named.label}, but the vectors are from {chosen.label}. "
            "`dejatui embed` changes over."
        )
    return choice._replace(source=named)


def _variable(name: str) -> str:
    return os.environ.get(f"DEJA_EMBED_{name}", "").strip()
