"""What the operator gives the backend, and opening a project's state with it."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_dir

from morelike.errors import InputError
from morelike.search.opening import open_pool
from morelike.search.servers import SearchServer
from morelike.studio.api import Studio
from morelike.studio.mirror import Mirror, Progress
from morelike.studio.projects import Project, read_project
from morelike.studio.records import Records
from morelike.studio.settings import Settings
from morelike.studio.state import ProjectState
from morelike.studio.steering import journal_of
from morelike.studio.task_cache import TaskCache
from morelike.studio.written import Written


@dataclass(frozen=True)
class Workspace:
    """These are flags and not settings, since a setting that any member can edit must not name a path or an address."""

    data_dir: Path
    encoder: str = "auto"
    search_server: SearchServer | None = None

    @classmethod
    def from_environment(
        cls, data_dir: Path | None = None, encoder: str | None = None, search_url: str | None = None
    ) -> "Workspace":
        """The arguments override the environment."""
        variable = os.environ.get
        server = None
        if search_url := search_url or variable("MORELIKE_SEARCH_URL"):
            ca_file = variable("MORELIKE_SEARCH_CA")
            server = SearchServer(
                search_url, variable("MORELIKE_SEARCH_API_KEY") or None, Path(ca_file) if ca_file else None
            )
        folder = data_dir or Path(variable("MORELIKE_DATA_DIR") or user_data_dir("morelike"))
        return cls(folder, encoder or variable("MORELIKE_ENCODER") or "auto", server)

    @property
    def has_encoder(self) -> bool:
        return self.encoder.lower() != "none"

    def open_state(
        self, studio: Studio, records: Records, project: Project, settings: Settings, cache: TaskCache
    ) -> ProjectState:
        if settings.pool_index:
            self._check_pool_index(studio, project, settings)
        pool = open_pool(
            encoder=self.encoder if self.has_encoder else None,
            cache_dir=Path(os.environ.get("MORELIKE_CACHE_DIR") or self.data_dir / "vectors"),
            server=self.search_server,
            own_index=f"morelike-{cache.path.stem}" if self.search_server and not settings.pool_index else None,
            pool_index=settings.pool_index,
            text_field=settings.text_field,
        )
        state = ProjectState(pool, Mirror(studio, project.id, cache), project, settings)
        state.written = Written(journal_of(records, project.id))
        return state

    def _check_pool_index(self, studio: Studio, project: Project, settings: Settings) -> None:
        pool = f"The pool of project {project.id} is the index {settings.pool_index!r}"
        if not self.search_server:
            raise InputError(f"{pool}, but no search server is set. Give --search-url or MORELIKE_SEARCH_URL.")
        if settings.pool_signature != studio.sign([project.id, settings.pool_index, settings.text_field]):
            raise InputError(
                f"{pool}, but it was not chosen with this token. If the team may see its texts, "
                f"run with this token: morelike attach {project.id} --pool-index NAME --text-field FIELD"
            )

    def read_state(
        self, studio: Studio, records: Records, project: Project, progress: Progress | None = None
    ) -> ProjectState:
        """A project as it stands now, attached or not, changing nothing in Label Studio."""
        settings = records.get(Settings, project.id) or Settings()
        cache = TaskCache(self.data_dir, studio.url, project, read_only=True)
        state = self.open_state(studio, records, project, settings, cache)
        state.configure(project, settings)
        if settings.companion and read_project(studio, settings.companion):
            state.follow(companion := Mirror(studio, settings.companion))
            companion.poll()
        state.source.poll(progress)
        state.source.audit()
        state.apply()
        return state
