"""Taking over a project's order of tasks, and giving it back."""

from morelike.studio.api import Studio, StudioError
from morelike.studio.journal import Journal, Sampling
from morelike.studio.projects import Project, change_project
from morelike.studio.records import Records
from morelike.studio.remedies import apply_modes
from morelike.studio.settings import Settings
from morelike.studio.tasks import MODEL_VERSION

BY_SCORE = "Uncertainty sampling"


def our_sampling(settings: Settings) -> Sampling:
    # With predictions hidden, deleting ours cannot break anyone's submit.
    return Sampling(sampling=BY_SCORE, model_version=MODEL_VERSION, show_collab_predictions=settings.preselect)


def sampling_of(project: Project) -> Sampling:
    return Sampling(**{name: getattr(project, name) for name in Sampling.model_fields})


def obstacle(project: Project, settings: Settings, journal: Journal) -> str | None:
    """Why the stream must leave this project's order alone: a choice of the manager's, which we do not fight."""
    steering = journal.steering == settings.attachment
    # Label Studio selects a newly connected model by its title, ours too.
    own = settings.connection.title if settings.connection else ""
    if project.model_version not in ("", MODEL_VERSION, own, "" if steering else settings.replaces):
        return (
            f"The project takes its predictions from {project.model_version!r}, so morelike does not order its tasks. "
            f"To replace that model, {apply_modes(project.id, '--stream --replace-model')}"
        )
    if steering and project.sampling != BY_SCORE:
        return (
            f"Someone set the project to {project.sampling}, so morelike does not order its tasks. "
            f"To go on, {apply_modes(project.id, '--stream')}"
        )
    return None


def journal_of(records: Records, project_id: int) -> Journal:
    return records.get(Journal, project_id) or Journal()


def steer(studio: Studio, records: Records, project: Project, settings: Settings) -> Project:
    """Needs one prediction of ours to exist. Also mends the version, which saving Settings > Annotation clears."""
    journal, wanted = journal_of(records, project.id), our_sampling(settings)
    taking_over = journal.steering != settings.attachment
    if taking_over:
        records.put(project.id, journal := journal.model_copy(update={"restore": _to_restore(project, journal)}))
    if taking_over or project.model_version != MODEL_VERSION or (settings.preselect > project.show_collab_predictions):
        project = change_project(studio, project.id, **wanted.model_dump())
    if taking_over:
        records.put(project.id, journal.model_copy(update={"steering": settings.attachment}))
    return project


def release(studio: Studio, records: Records, project: Project) -> Project:
    """Put back each value that is still as we set it. Safe to repeat after a crash at any step."""
    journal = journal_of(records, project.id)
    if journal.restore is None:
        return project
    records.put(project.id, journal.model_copy(update={"steering": None}))
    values = _to_restore(project, journal).model_dump()
    try:
        project = change_project(studio, project.id, **values)
    except StudioError as error:
        if error.status != 400:
            raise
        # The old model has been removed since.
        project = change_project(studio, project.id, **{**values, "model_version": ""})
    records.put(project.id, journal.model_copy(update={"steering": None, "restore": None}))
    return project


def _to_restore(project: Project, journal: Journal) -> Sampling:
    now, before = sampling_of(project), journal.restore
    if before is None:
        # With the journal lost, our own values must not pass for the project's.
        ours = project.model_version == MODEL_VERSION
        return Sampling(sampling="Sequential sampling", model_version="", show_collab_predictions=True) if ours else now
    theirs = now.model_version not in ("", MODEL_VERSION)
    return (now if theirs else before).model_copy(
        update={"sampling": before.sampling if now.sampling == BY_SCORE else now.sampling}
    )
