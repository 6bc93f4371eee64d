"""The poses that a mechanism's limits allow."""

from mechanisms.workspace.result import Workspace, workspace_of

__all__ = ["Workspace", "workspace_of"]
