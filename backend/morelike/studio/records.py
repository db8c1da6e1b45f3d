"""The project "morelike settings", where each record of an attached project is one task."""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from morelike.errors import InputError, MorelikeError
from morelike.studio.api import Json, NotFoundError, Studio
from morelike.studio.formats import check_format
from morelike.studio.journal import Lease
from morelike.studio.projects import create_project, project_titles
from morelike.studio.settings import Model, Record, Settings, validated
from morelike.studio.tasks import walk_tasks
from morelike.studio.templates import read_template

TITLE = "morelike settings"
DESCRIPTION = "morelike keeps its settings here. There is nothing to label; please leave this project as it is."


@dataclass
class _Stored:
    task_id: int | None
    data: dict[str, Json]
    record: Record | None = None


class Records:
    """`get` answers from the last `read`. A task's PATCH replaces all its data, so each record has one writer."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._home: int | None = None
        self._stored: dict[tuple[str, int], _Stored] = {}
        self._lock = threading.RLock()

    def read(self, guarded: Collection[int] = ()) -> None:
        """Read every record. Those of the `guarded` projects are written again if someone has deleted them."""
        with self._lock:
            found: dict[tuple[str, int], _Stored] = {}
            for raw in self._list():
                data = raw["data"]
                if isinstance(data.get("kind"), str) and isinstance(data.get("project"), int):
                    key = (data["kind"], data["project"])
                    known = self._stored.get(key)
                    found.setdefault(
                        key, _Stored(raw["id"], data, known.record if known and known.data == data else None)
                    )
            for key, known in self._stored.items():
                if key not in found and key[1] in guarded:
                    found[key] = _Stored(None, known.data)
            self._stored = found
            for stored in found.values():
                stored.task_id = stored.task_id or self._create(stored.data)

    def projects(self) -> list[int]:
        return sorted(project for kind, project in list(self._stored) if kind == _kind(Settings))

    def attached(self) -> list[int]:
        """Also those whose settings cannot be read, since they need attention."""
        attached = []
        for project in self.projects():
            with suppress(MorelikeError):
                if not (self.get(Settings, project) or Settings()).attached:
                    continue
            attached.append(project)
        return attached

    def get(self, model: type[Model], project: int) -> Model | None:
        if (stored := self._stored.get((_kind(model), project))) is None:
            return None
        if not isinstance(record := stored.record, model):
            what = f"The {_kind(model)} of project {project} (task {stored.task_id} in {TITLE!r})"
            check_format(stored.data.get("format"), what, model.NEWEST_FORMAT)
            record = stored.record = validated(model, stored.data.get("record"), f"{what} must be mended")
        return record

    def lease(self, project: int) -> Lease | None:
        """A damaged lease is no lease: the next backend writes a new one."""
        with suppress(InputError):
            return self.get(Lease, project)
        return None

    def put(self, project: int, record: Record) -> None:
        kind = _kind(type(record))
        data = {
            "about": f"The {kind} of project {project}",
            "format": record.format,
            "kind": kind,
            "project": project,
            "record": record.model_dump(mode="json", exclude_defaults=True),
        }
        with self._lock:
            stored = self._stored.get((kind, project))
            if stored and stored.task_id:
                try:
                    self._studio.send("PATCH", f"tasks/{stored.task_id}/", {"data": data})
                    self._stored[kind, project] = _Stored(stored.task_id, data, record)
                    return
                except NotFoundError:
                    self._home = None
            self._stored[kind, project] = _Stored(self._create(data), data, record)

    def change_settings(self, project: int, change: Callable[[Settings], Settings]) -> Settings:
        """Apply a change to the settings as they stand in Label Studio now."""
        with self._lock:
            self.read(guarded={project for _, project in self._stored})
            settings = change(self.get(Settings, project) or Settings())
            self.put(project, settings)
            return settings

    def forget(self, project: int) -> None:
        with self._lock:
            for key in [key for key in self._stored if key[1] == project]:
                with suppress(NotFoundError):
                    self._studio.send("DELETE", f"tasks/{self._stored[key].task_id}/")
                del self._stored[key]

    def _list(self) -> list[Json]:
        if self._home is not None:
            with suppress(NotFoundError):
                return [raw for batch, _ in walk_tasks(self._studio, self._home, [], "id,data") for raw in batch]
        return [] if self._find_home() is None else self._list()

    def _find_home(self) -> int | None:
        self._home = next((id_ for id_, title in project_titles(self._studio).items() if title == TITLE), None)
        return self._home

    def _create(self, data: dict[str, Json]) -> int:
        if self._home is None and self._find_home() is None:
            create_project(self._studio, TITLE, read_template("records.xml"), description=DESCRIPTION)
            self._find_home()  # of two made at once, everyone takes the older
        return self._studio.send("POST", "tasks/", {"project": self._home, "data": data})["id"]


def _kind(model: type[Record]) -> str:
    return model.__name__.lower()
