"""Remedies that a manager applies in the console and an operator by a command. One message must serve both."""


def apply_modes(project_id: int, flags: str) -> str:
    """Completes "To go on, ..."."""
    return f"apply the modes again in the console's Settings, or run: morelike attach {project_id} {flags}"


def turn_on_write_back(project_id: int) -> str:
    return f"Turn write-back on in the console's Settings, or run: morelike attach {project_id} --write-back"
